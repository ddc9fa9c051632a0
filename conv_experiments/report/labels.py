"""Cells and settings in words, as figures name them. The user's own labels come first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from conv_envs.validation import InputError, counted, unknown
from conv_experiments.naming import SHARED, SHARED_IN_WORDS, sharing
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import NAME_JOINER, Value, describe, value_text
from conv_experiments.report.analysis.values import share_by_number
from conv_experiments.report.wording import setting_in_words

_FLAGS = {"true": "yes", "false": "no"}
_SHARE_OF_A_MIX = re.compile(r"([^+=]+)=(0\.\d+)(\+|$)")
_NUMBERS = re.compile(r"[-+.\de]+([,;][-+.\de]+)+")  # a list or a matrix, as `as_text` gives it


def with_labels(
    samples: Sequence[Sample], labels: Mapping[str, str] | None, values: Iterable[str] = ()
) -> list[Sample]:
    """Return the samples with the user's labels, or raise an `InputError` if one names nothing.

    `values` are the stored values that are drawn, which may have labels too.
    """
    if labels is None:
        return list(samples)
    if not isinstance(labels, Mapping) or not all(
        isinstance(text, str) and text.strip() for pair in labels.items() for text in pair
    ):
        raise InputError('labels should give a text for each name, as in {"q": "Q-learning"}')
    known = {share_by_number(name, samples) for name in values}
    for sample in samples:
        known |= {sample.cell.label} - {""}
        for name, value in sample.traits.items():
            known |= {*name.split(NAME_JOINER), *_keys(name, value)}
    by_spelling = {_spelling(name): name for name in sorted(known)}
    labels = {
        x if x in known else by_spelling.get(_spelling(share_by_number(x, samples)), x): text
        for x, text in labels.items()
    }
    if missing := [name for name in labels if name not in known]:
        raise unknown("name to label", missing[0], known)
    labelled = [replace(sample, labels=labels) for sample in samples]
    before, after = ({(x.kind, name_in_words(x.name, x)) for x in s} for s in (samples, labelled))
    if len(after) < len(before):
        raise InputError("each label needs a text of its own, or two lines would have one name")
    return labelled


def name_in_words(name: str, sample: Sample) -> str:
    """Return a name such as "q, n_agents=50", which is made of a cell's settings, in words."""
    label = sample.cell.label
    settings = sample.values | sample.traits
    words = {describe({x: value}): _trait(x, value, sample) for x, value in settings.items()}
    words |= {SHARED: SHARED_IN_WORDS, label: sample.labels.get(label, label)}
    parts = sorted((part for part in words if part and part in name), key=len, reverse=True)
    pattern = rf"(?:^|(?<=, ))(?:{'|'.join(map(re.escape, parts))})(?=, |$)"
    return re.sub(pattern, lambda part: words[part[0]], name) if parts else name


def axis_in_words(name: str, sample: Sample) -> str:
    """Return a setting's name as the label of an axis, or as the title of a legend."""
    words = setting_in_words(name, sample.labels)
    return words if name.split(NAME_JOINER)[0] in sample.labels else words[0].upper() + words[1:]


def value_in_words(name: str, value: Value, sample: Sample) -> str:
    """Return a setting's value alone. A long fraction, as from linspace, is cut short."""
    for key in _keys(name, value):
        if key in sample.labels:
            return sample.labels[key]
    text = value_text(value)
    if name == "learner":
        return _SHARE_OF_A_MIX.sub(_mixed, text)
    if _NUMBERS.fullmatch(text):
        return re.sub("([,;])", r"\1 ", _spelling(text))
    if isinstance(value, str):
        return _FLAGS.get(value, value)
    others = sample.numbers.get(name, [])
    is_long = value % 1 and len(text) > 8
    return f"{value:.3g}" if is_long and len({f"{x:.3g}" for x in others}) == len(others) else text


def _keys(name: str, value: Value) -> list[str]:
    """The names under which a user may label this value: with its setting, or if a word, alone."""
    keys = [f"{setting}={value_text(value)}" for setting in name.split(NAME_JOINER)]
    return [*keys, value] if isinstance(value, str) else keys


def _spelling(text: str) -> str:
    """Return one spelling for the ways to type numbers: [[4, 0], [3, 3.0]] gives 4,0;3,3."""
    rows = re.sub(r"\]\s*,\s*\[", ";", text)
    return re.sub(r"[][\s]|(?<=\d)\.0\b", "", rows)


def _mixed(share: re.Match[str]) -> str:
    return f"{100 * float(share[2]):.10g}% {share[1]}{' + ' if share[3] else ''}"


def _trait(name: str, value: Value, sample: Sample) -> str:
    text = value_in_words(name, value, sample)
    if name in ("learner", "label") or any(key in sample.labels for key in _keys(name, value)):
        return text
    if sharing({name: value}):
        owner = name.rpartition(".")[0]
        return SHARED_IN_WORDS + (f" of {owner}" if owner not in ("", "policy") else "")
    if isinstance(value, int) and re.fullmatch("n_[a-z]+s", name) and name not in sample.labels:
        return counted(value, name[2:-1])
    return f"{setting_in_words(name, sample.labels)}: {text}"
