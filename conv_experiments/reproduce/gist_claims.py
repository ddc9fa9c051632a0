"""The gist paper's claims, each put to our runs."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import polars as pl

from conv_experiments.report.analysis.samples import Sample
from conv_experiments.reproduce.criteria import faster, mean_above, mostly_fails, sooner_than
from conv_experiments.reproduce.side_by_side import Parts, find
from conv_experiments.reproduce.verdicts import Claim, Finding

MODES = BILATERAL, MULTILATERAL = "bilateral", "multilateral"
SHARES = (0.05, 0.2, 0.5, 1.0)
RIVALS = ("q", "collective", "multiple-q")
LEARNERS = (*RIVALS, "gist-q")
VARIANTS = ("unanimity", "four actions")
OBSERVED, RANDOM_PLAY, INTERVENTION = "observed", "random play", "intervention"  # in gist-sign.toml


def claims(parts: Parts) -> list[Claim]:
    """Return the gist paper's claims, each with what these parts say of it."""
    return [
        *_stated_times(parts["table1"]),
        *_patterns_of_table_1(parts["table1"]),
        *_sign_of_c(parts["sign"]),
        _harder_games(parts["variants"]),
    ]


def cell(table: list[Sample], mode: str, share: float, learner: str) -> Sample | None:
    """Return the cell of Table 1 with this mode, initiator share and learner, if it has runs."""
    return find(table, mode=mode, initiator_share=share, learner=learner)


def all_c_negative(sample: Sample) -> np.ndarray:
    """Return, for each run, the share of agents in which every entry of c ends negative."""
    shares = sample.runs.get_column("learned.all_c_negative", default=pl.Series(dtype=pl.Float64))
    return shares.to_numpy()


def _against(
    table: list[Sample], mode: str, learner: str, rivals: Iterable[str], **bounds: float
) -> dict[str, Finding]:
    return {
        f"against {rival}, share {share:g}": faster(
            cell(table, mode, share, learner), cell(table, mode, share, rival), **bounds
        )
        for share, rival in product(SHARES, rivals)
    }


def _stated_times(table: list[Sample]) -> Iterator[Claim]:
    yield Claim(
        "Bilateral conventions form in about ten steps, whatever the learner",
        "median below 20 steps",
        {
            f"{learner}, share {share:g}": sooner_than(
                cell(table, BILATERAL, share, learner), time=20
            )
            for share, learner in product(SHARES, LEARNERS)
        },
    )
    yield Claim(
        "In bilateral games gist-Q is comparable to the others",
        "speed-up between 0.5 and 2",
        _against(table, BILATERAL, "gist-q", RIVALS, least=0.5, most=2),
    )
    yield Claim(
        "In multilateral games gist-Q is faster than the others",
        "speed-up above 1",
        _against(table, MULTILATERAL, "gist-q", RIVALS),
    )
    yield Claim(
        "In multilateral games gist-Q is much faster than the others",
        "speed-up above 2",
        _against(table, MULTILATERAL, "gist-q", RIVALS, least=2),
    )
    yield Claim(
        "Q and collective learning generally fail in multilateral games at share 0.05",
        "share of runs that converge below 0.5",
        {name: mostly_fails(cell(table, MULTILATERAL, 0.05, name)) for name in ("q", "collective")},
    )


def _patterns_of_table_1(table: list[Sample]) -> Iterator[Claim]:
    """Yield the claims that the paper's table shows, and its text does not state."""
    yield Claim(
        "In Table 1, multiple-Q beats Q and collective learning in multilateral games",
        "speed-up above 1",
        _against(table, MULTILATERAL, "multiple-q", ("q", "collective")),
    )
    yield Claim(
        "In Table 1, bilateral conventions form far sooner than multilateral ones",
        "speed-up above 10",
        {
            f"{learner}, share {share:g}": faster(
                *(cell(table, mode, share, learner) for mode in MODES), least=10
            )
            for share, learner in product(SHARES, LEARNERS)
        },
    )
    yield Claim(
        "In Table 1, more initiators make conventions form sooner",
        "speed-up of share 1 over share 0.05 above 1",
        {
            f"{learner}, {mode}": faster(*(cell(table, mode, x, learner) for x in (1.0, 0.05)))
            for mode, learner in product(MODES, LEARNERS)
        },
    )


def _sign_of_c(samples: list[Sample]) -> Iterator[Claim]:
    def kept(keep_c: str, share: float) -> Sample | None:
        return find(samples, label=INTERVENTION, keep_c=keep_c, initiator_share=share)

    yield Claim(
        "Gist-Q's agents develop negative c for every action",
        "share of such agents above 0.5, 500 steps after the crossing",
        {
            mode: mean_above(
                find(samples, label=OBSERVED, mode=mode, hold=500),
                measure=all_c_negative,
                least=0.5,
            )
            for mode in MODES
        },
    )
    # Random play makes c negative too, so only an intervention can show what the sign causes.
    yield Claim(
        "Conjecture: negative c contributes to gist-Q's speed in multilateral games",
        "speed-up over gist-Q with c kept at 0 or more above 1",
        {f"share {x:g}": faster(kept("free", x), kept("at least 0", x)) for x in SHARES},
    )


def _harder_games(samples: list[Sample]) -> Claim:
    return Claim(
        "Ours, not the paper's: gist-Q is much faster in two harder games",
        "speed-up above 2",
        {
            f"against {rival}, {label}": faster(
                *(find(samples, label=label, learner=name) for name in ("gist-q", rival)), least=2
            )
            for label, rival in product(VARIANTS, ("q", "multiple-q"))
        },
    )
