"""Score a learner on recorded choices, and fit its parameters to them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from conv_agents import Learner
from conv_envs.validation import InputError
from conv_experiments.people.free_parameters import MARGIN, free_parameters
from conv_experiments.people.plays import RecordedPlays
from conv_experiments.people.replay import ChoiceReplay
from conv_experiments.people.search import Search, Unknown
from conv_experiments.people.views import RATES, learner_class
from conv_experiments.statistics import Estimate, student_mean

MAX_FOLDS = 30
CACHED_CHANCES = 2**23  # numbers
_RATE = Unknown(0.05, bounds=(MARGIN, 1 - MARGIN), likely=(0, 1), is_cheap=True)


@dataclass(frozen=True)
class ChoiceScore:
    """Says how well a learner foretells recorded choices. A lower log-loss is better.

    Attributes:
        log_loss: the mean of -ln P, where P is the chance that the model gave to what was said.
        uniform: the log-loss of choosing uniformly among the names known.
        repeat_last: the log-loss of repeating one's last name.
        n_choices: how many choices were scored.
        held_out: whether each group was scored with values fitted on other groups. With one
            group it can't be.
        parameters: the learner's that were given, or fitted on all groups.
        lapse_rate: the fitted chance of any known name, in place of the learner's choice.
        invention_rate: the fitted chance of a new name, in place of either.
        estimates: the log-loss and each fitted value, with a 95% interval over the groups if there
            are six or more.
        by_group: `group`, `n_choices`, `log_loss`, `uniform` and `repeat_last`.
    """

    log_loss: float
    uniform: float
    repeat_last: float
    n_choices: int
    held_out: bool
    parameters: dict[str, Any]
    lapse_rate: float
    invention_rate: float
    estimates: dict[str, Estimate] = field(repr=False)
    by_group: pl.DataFrame = field(repr=False)


def score(
    learner: str | type,
    choices: Any,
    *,
    action_names: Sequence[str] | None = None,
    **parameters: Any,
) -> ChoiceScore:
    """Replay each person's plays to a learner, and score its probabilities on their choices.

    Only the lapse and invention rates are fitted. Each group is scored with those of the others.

    Args:
        learner: a class with `probabilities`, or a name such as "best-response".
        choices: what `read_choices` gives or takes.
        action_names: the list that people chose from, if they had one. These are then the
            learner's actions. Otherwise it sees the names that a person has met, and a new one.
        parameters: the learner's.
    """
    return fit(learner, choices, free=(), action_names=action_names, **parameters)


def fit(
    learner: str | type,
    choices: Any,
    free: str | Sequence[str] | None = None,
    *,
    action_names: Sequence[str] | None = None,
    **parameters: Any,
) -> ChoiceScore:
    """Fit a learner's parameters by maximum likelihood, and score it as `score` does.

    Each group is scored with values fitted on all the others. More than 30 groups are held out in
    30 parts. The search descends from four starts, and scans each parameter for steps, such as
    those of a whole number. It keeps to the bounds in the parameter's annotation.

    Args:
        learner: a class with `probabilities`, or a name such as "recency-logit".
        choices: what `read_choices` gives or takes.
        free: the parameters to fit. By default, all that are numbers and are not given.
        action_names: as for `score`.
        parameters: the learner's. For a free one, this is the first start.
    """
    kind, plays = learner_class(learner), RecordedPlays(choices, action_names)
    return fitted(kind, plays, free, parameters, Counter())


def fitted(
    kind: type[Learner],
    plays: RecordedPlays,
    free: str | Sequence[str] | None,
    given: Mapping[str, Any],
    done: Counter[str],
) -> ChoiceScore:
    """Do the work of `fit`, and count the replays and folds that are `done`."""
    replay = ChoiceReplay(plays)
    unknowns = free_parameters(kind(replay.env, **given), free, given)
    at_start = replay.chances(kind, given)  # an error here is the user's to see

    def named(values: Sequence[float]) -> dict[str, Any]:
        pairs = zip(unknowns.items(), values, strict=True)
        return {name: int(x) if each.is_whole else float(x) for (name, each), x in pairs}

    @lru_cache(maxsize=2 * len(unknowns) + CACHED_CHANCES // len(at_start) + 1)
    def chances(*values: float) -> np.ndarray:
        done["replay"] += 1
        try:
            with np.errstate(all="ignore"):
                return replay.chances(kind, {**given, **named(values)}) if values else at_start
        except (InputError, ArithmeticError):  # the search has strayed to where the learner fails
            return np.zeros_like(at_start)

    own = _cross_validated(replay, chances, [*unknowns.values()], done)
    losses = {
        "log_loss": own.losses,
        "uniform": _cross_validated(replay, lambda: replay.uniform, [], Counter()).losses,
        "repeat_last": _cross_validated(replay, lambda: replay.repeat_last, [], Counter()).losses,
    }
    groups, place, counts = np.unique(replay.group, return_inverse=True, return_counts=True)
    means = {name: np.bincount(place, each) / counts for name, each in losses.items()}
    by_group = pl.DataFrame(
        {"group": pl.Series(plays.groups)[groups], "n_choices": counts, **means}
    )
    estimates = {"log_loss": mean_over_groups(by_group["log_loss"], by_group["n_choices"])}
    for k, (name, each) in enumerate([*unknowns.items(), *((x, _RATE) for x in RATES)]):
        estimates[name] = _jackknife(own.values[k], own.by_fold[:, k], each.bounds)
    *values, lapse_rate, invention_rate = own.values.tolist()
    return ChoiceScore(
        log_loss=float(losses["log_loss"].mean()),
        uniform=float(losses["uniform"].mean()),
        repeat_last=float(losses["repeat_last"].mean()),
        n_choices=len(at_start),
        held_out=len(by_group) > 1,
        parameters={**given, **named(values)},
        lapse_rate=lapse_rate,
        invention_rate=invention_rate,
        estimates=estimates,
        by_group=by_group,
    )


def mean_over_groups(means: pl.Series, counts: pl.Series) -> Estimate:
    """Estimate the mean over all choices from the groups' means. Only groups are independent."""
    values, weights = means.to_numpy(), counts.to_numpy() / counts.to_numpy().mean()
    pooled = np.average(values, weights=weights)
    return student_mean(pooled + weights * (values - pooled))


class _CrossValidated(NamedTuple):
    values: np.ndarray  # on all groups, with the two rates last
    by_fold: np.ndarray  # the same without each fold
    losses: np.ndarray  # each choice's, with the values of the other folds


def _cross_validated(
    replay: ChoiceReplay,
    chances: Callable[..., np.ndarray],
    unknowns: list[Unknown],
    done: Counter[str],
) -> _CrossValidated:
    def losses(values: np.ndarray) -> np.ndarray:
        return replay.losses(chances(*values[:-2]), *values[-2:])

    fold = np.unique(replay.group, return_inverse=True)[1] % MAX_FOLDS
    search = Search(losses, [*unknowns, _RATE, _RATE], fold)
    by_fold, held_out = [], np.empty(len(fold))
    for each in range(fold.max() + 1):
        by_fold.append(search.without(each) if fold.any() else search.best.values)
        held_out[fold == each] = losses(by_fold[-1])[fold == each]
        done["fold"] += 1
    return _CrossValidated(search.best.values, np.array(by_fold), held_out)


def _jackknife(value: float, by_fold: np.ndarray, bounds: tuple[float, float]) -> Estimate:
    """A value that no fold moves gets no interval, since the folds tell nothing of its spread."""
    _, low, high = student_mean(value + (len(by_fold) - 1) * (by_fold - by_fold.mean()))
    if low is None or high is None or np.ptp(by_fold) < MARGIN:
        return Estimate(float(value))
    return Estimate(float(value), max(low, bounds[0]), min(high, bounds[1]))
