"""Every keyword of the two games: its default, its range and its line of help."""

import csv
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from conv_envs.validation import Checked, Count, Index, Real, Several, Share

GENERATORS = ("random", "small-world", "scale-free", "ring", "complete")


def _items(value: Any) -> Any:
    """Take "a,b" with CSV's quoting, as a command line gives it, or a lone item, for a sequence."""
    if isinstance(value, str):
        rows = csv.reader(value.splitlines(), skipinitialspace=True)
        return [item.strip() for row in rows for item in row if item.strip()]
    return [value] if isinstance(value, int | np.integer) else value


def _rows(value: Any) -> Any:
    """Take "4,0;3,3" for a matrix."""
    return [_items(row) for row in value.split(";")] if isinstance(value, str) else value


Listed = BeforeValidator(_items)
Payoff = Annotated[Real, Field(ge=-1e9, le=1e9)]
Weight = Annotated[Real, Field(ge=0, le=1e18)]
Block = Literal["gist", "values", "neighbour_values", "neighbour_payoffs"]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class GameSettings(Checked):
    """What the two games share."""

    game: ClassVar[str]
    time_unit: ClassVar[str]
    measures: ClassVar[tuple[Literal["actions", "policy"], ...]]  # of adoption; the default first
    has_specificity: ClassVar[bool] = False

    network: Any = _setting("random", f"{', '.join(GENERATORS)}, or a network file")
    columns: Annotated[tuple[str | int, ...], Listed] | None = _setting(
        None, "the two id columns of a network file, by name or counted from 1"
    )
    n_agents: Several = _setting(500, "size of a generated network")
    mean_degree: Count = _setting(20, "mean degree of a generated network")
    rewire: Share = _setting(0.5, "share of a small world's edges that are rewired")
    measure: Literal["largest", "all"] = _setting(
        "largest", "measure adoption in the largest component, or among all agents"
    )
    observe: Annotated[tuple[Block, ...], Listed] = _setting((), "observation blocks")
    max_neighbours: Count | None = _setting(None, "slots in the per-neighbour blocks")
    masks: Literal["info", "observation", "off"] = _setting("info", "where the action mask travels")
    max_cycles: Count = _setting(5000, "rounds until truncation")
    render_mode: Literal["ansi", "rgb_array", "human"] | None = _setting(None, "how to render")
    committed_share: Share = _setting(0.0, "share of agents that are committed")
    committed_agents: Annotated[tuple[Any, ...], Listed] = _setting(
        (), "labels of the committed agents, in place of a share"
    )
    committed_placement: Literal["random", "degree"] = _setting(
        "random", "place a committed share at random, or on the highest degrees"
    )
    committed_from: Index | Literal["convention"] = _setting(
        0, "the time at which they commit, or 'convention': once one has formed"
    )
    committed_threshold: Share = _setting(0.9, "the adoption at which 'convention' has formed")
    committed_hold: Index = _setting(50, "how long that convention must have held")
    committed_choice: Annotated[tuple[Index, ...], Listed] | None = _setting(
        None, "their action, or their word for each concept; by default a rival of the leader"
    )

    @property
    def shape(self) -> tuple[int, int]:
        """(concepts, actions): the shape of one agent's table."""
        raise NotImplementedError

    @property
    def rounds_per_unit(self) -> int:
        """Rounds in the game's unit of time."""
        return 1

    @field_validator("network")
    @classmethod
    def _network_kind(cls, network: Any) -> Any:
        if isinstance(network, str | PurePath):
            return network
        from conv_envs.network import Network

        if not isinstance(network, Network):
            import networkx

            if not isinstance(network, networkx.Graph):
                raise ValueError(f"should be {', '.join(GENERATORS)}, a path or a networkx graph")
        return network

    @field_validator("observe")
    @classmethod
    def _blocks_once(cls, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        return tuple(sorted(set(blocks)))

    @model_validator(mode="after")
    def _commitment_fits(self) -> Self:
        if self.committed_share and self.committed_agents:
            raise ValueError("give committed_share or committed_agents, not both")
        concepts, actions = self.shape
        choice = self.committed_choice
        if choice is not None and (len(choice) != concepts or max(choice) >= actions):
            raise ValueError(
                f"committed_choice should be {concepts} number(s) from 0 to {actions - 1} "
                f"(got {list(choice)})"
            )
        return self


class CoordinationSettings(GameSettings):
    game: ClassVar[str] = "coordination"
    time_unit: ClassVar[str] = "step"
    measures = ("actions", "policy")

    observe: Annotated[tuple[Block, ...], Listed] = _setting(("gist",), "observation blocks")
    n_actions: Several = _setting(2, "actions to choose from")
    mode: Literal["bilateral", "multilateral"] = _setting(
        "bilateral", "an initiator plays each neighbour, or all of them at once"
    )
    initiator_share: Share = _setting(0.2, "share of agents that start games in a step")
    quorum: Real = _setting(0.75, "multilateral: the share that earns +0.5", gt=0.5, le=1)
    minority_payoff: Payoff = _setting(-1.0, "multilateral: the payoff outside the quorum")
    payoffs: Annotated[tuple[tuple[Payoff, ...], ...], BeforeValidator(_rows)] | None = _setting(
        None, "bilateral: my payoff by my action (row) and yours (column), as in '4,0;3,3'"
    )

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.n_actions

    @model_validator(mode="after")
    def _payoffs_fit(self) -> Self:
        if self.payoffs is not None:
            if self.mode != "bilateral":
                raise ValueError("payoffs needs mode='bilateral'")
            _require_square("payoffs", self.payoffs, "n_actions", self.n_actions)
        return self


class LexiconSettings(GameSettings):
    game: ClassVar[str] = "lexicon"
    time_unit: ClassVar[str] = "episode"
    measures = ("policy",)
    has_specificity = True

    n_agents: Several = _setting(1000, "size of a generated network")
    observe: Annotated[tuple[Block, ...], Listed] = _setting(("values",), "observation blocks")
    max_cycles: Count = _setting(1_200_000, "rounds until truncation")
    committed_threshold: Share = _setting(0.8, "spoken adoption at which 'convention' has formed")
    n_concepts: Count = _setting(10, "concepts to name")
    n_words: Several = _setting(10, "words to choose from")
    rounds_per_episode: Count = _setting(20, "rounds in one of the paper's episodes")
    noise: Weight = _setting(0.5, "standard deviation of the reward's Gaussian noise")
    homonyms: bool = _setting(False, "let one word serve several concepts: no word is barred")
    concept_frequencies: Annotated[tuple[Weight, ...], Listed] | None = _setting(
        None, "draw concepts independently with these weights, in place of random orderings"
    )
    concept_transitions: (
        Annotated[tuple[tuple[Weight, ...], ...], BeforeValidator(_rows)] | None
    ) = _setting(None, "draw the next concept with the weights in the current concept's row")

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_concepts, self.n_words

    @property
    def rounds_per_unit(self) -> int:
        return self.rounds_per_episode

    @model_validator(mode="after")
    def _concepts_fit(self) -> Self:
        frequencies, transitions = self.concept_frequencies, self.concept_transitions
        if "neighbour_payoffs" in self.observe:
            raise ValueError("observe: the neighbour_payoffs block is for the coordination game")
        if frequencies is not None and transitions is not None:
            raise ValueError("give concept_frequencies or concept_transitions, not both")
        if frequencies is not None and (
            len(frequencies) != self.n_concepts or not any(frequencies)
        ):
            raise ValueError(
                f"concept_frequencies should be n_concepts={self.n_concepts} weights, not all 0"
            )
        if transitions is not None:
            _require_square("concept_transitions", transitions, "n_concepts", self.n_concepts)
            if not all(any(row) for row in transitions):
                raise ValueError("concept_transitions should have a weight above 0 in every row")
        return self


def _require_square(name: str, rows: tuple[tuple[float, ...], ...], side: str, size: int) -> None:
    if len(rows) != size or any(len(row) != size for row in rows):
        raise ValueError(f"{name} should have {side}={size} rows of {size} numbers")


SETTINGS: dict[str, type[GameSettings]] = {
    "coordination": CoordinationSettings,
    "lexicon": LexiconSettings,
}
