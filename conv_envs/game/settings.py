"""The keywords that all games share: each with its default, its range and its line of help."""

import csv
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from conv_envs.frames import FrameText, unframed
from conv_envs.game.action_names import checked_names, numbered
from conv_envs.game.events import as_events, settle_events
from conv_envs.read_options import ReadOptions, joined_names
from conv_envs.validation import Checked, Count, Index, InputError, Real, Several, Share

GENERATORS = (
    "random",
    "small-world",
    "scale-free",
    "ring",
    "complete",
    "lattice",
    "regular",
    "blocks",
)
N_BLOCKS, MIXING = 2, 0.1


def items_of(value: Any) -> Any:
    """Take "a,b" with CSV's quoting, as a command line gives it, or a lone item, for a sequence."""
    if isinstance(value, str):
        rows = csv.reader(value.splitlines(), skipinitialspace=True)
        return [item.strip() for row in rows for item in row if item.strip()]
    return [value] if isinstance(value, int | np.integer) else value


def _rows(value: Any) -> Any:
    """Take "4,0;3,3" for a matrix."""
    return [items_of(row) for row in value.split(";")] if isinstance(value, str) else value


Listed, Rows = BeforeValidator(items_of), BeforeValidator(_rows)
Payoff = Annotated[Real, Field(ge=-1e9, le=1e9)]
Weight = Annotated[Real, Field(ge=0, le=1e18)]
Block = Literal["gist", "values", "neighbour_values", "neighbour_payoffs", "partner"]


def is_graph(value: Any) -> bool:
    """Return whether a value is a `Network` or a networkx graph. Both are slow to import."""
    from conv_envs.network import Network

    if isinstance(value, Network):
        return True
    import networkx

    return isinstance(value, networkx.Graph)


def setting(default: Any, description: str, **limits: Any) -> Any:
    """Declare a game's keyword, which is also a flag and a study's key.

    Args:
        default: its value unless one is given.
        description: its line of help.
        limits: pydantic's, such as `ge=0`.

    Returns:
        The field, to assign in a subclass of `GameSettings`.
    """
    return Field(default, description=description, **limits)


class GameSettings(Checked):
    """Holds the settings that all games share. A subclass adds its own, and gives `shape`.

    A setting can't take a name that every run has, such as `limit`. A subclass may override the
    properties below, and two class variables: `takes_weights` says that its rules treat edge
    weights as meeting rates, and `payoff_settings` names the settings that an event may change.
    """

    takes_weights: ClassVar[bool] = False  # its rules treat `weight=` as meeting rates
    payoff_settings: ClassVar[tuple[str, ...]] = ()  # those that an event may change

    network: Any = setting("random", f"{', '.join(GENERATORS)}, a file or a function")
    columns: Annotated[tuple[str | int, ...], Listed] | None = setting(
        None, "the two id columns of a network file, by name or counted from 1"
    )
    nodes: Any = setting(None, "a table with a row for each node, joined to the network by id")
    weight: str | int | None = setting(
        None,
        "the column or edge attribute whose weights are the rates at which neighbours meet, "
        "or 'repeats' for each pair's number of rows",
    )
    time_column: str | int | tuple[str | int, ...] | None = setting(
        None, "the column or edge attribute that holds times, or two, as in date,time"
    )
    time_format: str | None = setting(None, "how dates are written, as in %d/%m/%Y")
    encoding: str | None = setting(None, "the encoding of files that aren't UTF-8, such as cp1252")
    n_agents: Several = setting(500, "size of a generated network")
    mean_degree: Count = setting(20, "mean degree of a generated network")
    rewire: Share = setting(0.5, "share of a small world's edges that are rewired")
    n_blocks: Several = setting(N_BLOCKS, "groups in a network of blocks")
    mixing: Share = setting(MIXING, "share of all edges that lie between two blocks")
    redraw_network: bool = setting(False, "draw a new network at every reset, also without a seed")
    labels: Literal["common", "private"] = setting(
        "common", "agents number the actions alike, or each in a random order of its own"
    )
    measure: Literal["auto", "largest", "all"] = setting(
        "auto", "measure adoption in all but small fragments, in the largest component, or in all"
    )
    observe: Annotated[tuple[Block, ...], Listed] = setting((), "observation blocks")
    max_neighbours: Count | None = setting(
        None, "how many neighbours an observation has room for, where it lists them one by one"
    )
    masks: Literal["info", "observation", "off"] = setting(
        "info",
        "put the action mask in the info, in a dict observation beside the key 'observation', "
        "or nowhere",
    )
    max_cycles: Count = setting(5000, "rounds until truncation")
    render_mode: Literal["ansi", "rgb_array", "human"] | None = setting(
        None, "render as text, as an image, or in a window"
    )
    turnover: Share = setting(0.0, "share of agents that newcomers replace in each unit of time")
    relink: Share = setting(
        0.0, "chance that after a failed game an agent drops that neighbour, and links to another"
    )
    committed_share: Share = setting(0.0, "share of agents that are committed")
    committed_agents: Annotated[tuple[Any, ...], Listed] = setting(
        (), "labels of the committed agents, in place of a share"
    )
    committed_placement: Literal["random", "degree", "betweenness"] = setting(
        "random", "place a committed share at random, or on the most central agents"
    )
    committed_from: Index | Literal["convention"] = setting(
        0, "the time at which they commit, or 'convention': once one has formed"
    )
    committed_threshold: Share = setting(0.9, "the adoption that committed_from=convention awaits")
    committed_hold: Index = setting(50, "how long that convention must have held")
    committed_choice: Annotated[tuple[Index, ...], Listed] | None = setting(
        None, "their action, or their word for each concept; by default a rival of the leader"
    )
    events: Annotated[Any, BeforeValidator(as_events)] = setting(
        None, 'new payoffs, or the release of committed agents, as in {"at": 500, "release": true}'
    )

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name, own in vars(cls).items():
            if isinstance(vars(GameSettings).get(name), property) and callable(own):
                raise InputError(f"{cls.__name__}.{name} should be a @property")

    @property
    def shape(self) -> tuple[int, int]:
        """(concepts, actions): the shape of one agent's table."""
        raise NotImplementedError

    @property
    def rounds_per_unit(self) -> int:
        """Rounds in the game's unit of time."""
        return 1

    @property
    def sizes(self) -> str:
        """The settings behind `shape`, for messages."""
        return f"(concepts, actions)={self.shape}"

    @property
    def names_of_actions(self) -> tuple[str, ...]:
        """The user's name for each action, if they have any."""
        return ()

    @property
    def shows_concept(self) -> bool:
        """Whether an agent's observation begins with its concept."""
        return self.shape[0] > 1

    @property
    def bars_actions(self) -> bool:
        """Whether the mask ever bars an action."""
        return False

    @property
    def keeps_worlds_apart(self) -> bool:
        """Whether a batch has to play its worlds one by one, even where the game plays unions."""
        # Committed agents wait for their own world's convention, and pick their own rival to it.
        # An agent that relinks picks among the strangers of its own world.
        return self.has_committed or bool(self.relink)

    @property
    def has_committed(self) -> bool:
        """Whether any agents are to be committed."""
        return bool(self.committed_share or self.committed_agents)

    @property
    def places_by_betweenness(self) -> bool:
        """Whether a committed share goes to the agents of highest betweenness."""
        return bool(self.committed_share) and self.committed_placement == "betweenness"

    @property
    def is_generated(self) -> bool:
        """Whether `network` names one of our generators."""
        return isinstance(self.network, str) and self.network in GENERATORS

    @property
    def plays_contacts(self) -> bool:
        """Whether the times of the network's contacts decide who meets."""
        return False

    @property
    def read_options(self) -> ReadOptions:
        """How the user's own network is read."""
        return ReadOptions.checked(
            self.columns,
            weight=self.weight,
            time_column=self.time_column,
            time_format=self.time_format if self.plays_contacts else None,
            encoding=self.encoding,
            plays_contacts=self.plays_contacts,
        )

    @property
    def walks_edges(self) -> bool:
        """Whether the game needs the edges of a complete network to be stored."""
        return True

    @property
    def keeps_action_rows(self) -> bool:
        """Whether the game keeps a number for each agent and action."""
        return True

    def idle(self) -> dict[str, str]:
        """Return the settings that do nothing beside the others, each with what it would need."""
        network, generated = self.network, self.is_generated
        committed = self.has_committed
        minority = "committed_share or committed_agents"
        rules = [
            (["n_agents"], generated, "a generated network"),
            (["redraw_network"], generated or callable(network), "a generated network"),
            (
                ["mean_degree"],
                generated and network != "complete",
                "a generated, incomplete network",
            ),
            (["rewire"], network == "small-world", "network=small-world"),
            (["n_blocks", "mixing"], network == "blocks", "network=blocks"),
            (["columns", "encoding"], not (generated or callable(network)), "a network file"),
            (["nodes"], not (generated or callable(network)), "a network file or a graph"),
            (["weight"], not generated, "a network file, a graph or a function"),
            (
                ["time_column", "time_format"],
                self.plays_contacts,
                "the pairwise game's schedule=contacts",
            ),
            (["committed_placement"], self.committed_share, "committed_share"),
            (["committed_from", "committed_choice"], committed, minority),
            (
                ["committed_threshold", "committed_hold"],
                committed and self.committed_from == "convention",
                f"committed_from=convention, and {minority}",
            ),
            (
                ["max_neighbours"],
                {"neighbour_values", "neighbour_payoffs"} & set(self.observe),
                "the block neighbour_values or neighbour_payoffs",
            ),
        ]
        return {name: needs for names, applies, needs in rules if not applies for name in names}

    def meeting_payoffs(self) -> np.ndarray | None:
        """Return [role, my action, yours] for two who meet, or None for +1 on a match, else -1."""
        return None

    def chance_of_winning(self) -> float | None:
        """Return how often a given convention would emerge with nobody committed, if known."""
        return None

    @field_validator("network")
    @classmethod
    def _network_kind(cls, network: Any) -> Any:
        is_table = isinstance(network := unframed(network), str | PurePath | FrameText)
        if not (is_table or callable(network) or is_graph(network)):
            raise ValueError(
                f"should be {', '.join(GENERATORS)}, a path or a networkx graph, a data frame, or "
                "a function that returns a graph"
            )
        return network

    @field_validator("nodes")
    @classmethod
    def _nodes_kind(cls, nodes: Any) -> Any:
        if not isinstance(nodes := unframed(nodes), str | PurePath | FrameText | None):
            raise ValueError("should be a path or a data frame")
        return nodes

    @field_validator("time_column")
    @classmethod
    def _time_columns_as_typed(cls, names: Any) -> Any:
        """So that a flag, a study and a keyword describe one cell alike."""
        return joined_names(names)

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

    @model_validator(mode="after")
    def _events_fit(self) -> Self:
        settle_events(self)
        return self


class ActionSettings(GameSettings):
    """Holds the settings of a game with one concept, such as one on `ActionRules`."""

    observe: Annotated[tuple[Block, ...], Listed] = setting(("gist",), "observation blocks")
    n_actions: Several = setting(2, "actions to choose from")

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.n_actions

    @property
    def sizes(self) -> str:
        return f"n_actions={self.n_actions}"


class NamedActionSettings(ActionSettings):
    """Holds the settings of such a game whose actions the user may name."""

    action_names: Annotated[tuple[str, ...], Listed, AfterValidator(checked_names)] | None = (
        setting(None, "a name for each action, as in Q,M; this sets n_actions")
    )

    @property
    def names_of_actions(self) -> tuple[str, ...]:
        return self.action_names or ()

    @model_validator(mode="before")
    @classmethod
    def _follow_the_names(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Let the names give `n_actions`, and stand for a `committed_choice`."""
        names = items_of(values.get("action_names"))
        if names is None:
            return values
        if not isinstance(names, list | tuple | np.ndarray) or len(names) < 2:
            raise ValueError(
                "action_names should be two or more names in order, as in Q,M "
                f"(got {values['action_names']!r:.60})"
            )
        if (choice := values.get("committed_choice")) is not None:
            values = values | {"committed_choice": numbered(choice, [*names], "committed_choice")}
        return {"n_actions": len(names)} | values

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        if self.action_names is not None and len(self.action_names) != self.n_actions:
            raise ValueError(
                f"action_names has {len(self.action_names):,} names, and n_actions is "
                f"{self.n_actions:,}: leave n_actions out"
            )
        return self


def require_square(name: str, rows: tuple[tuple[float, ...], ...], side: str, size: int) -> None:
    """Raise unless the matrix `name` has `size` rows and columns, as the setting `side` asks."""
    if len(rows) != size or any(len(row) != size for row in rows):
        raise ValueError(f"{name} should have {side}={size} rows of {size} numbers")


def treats_actions_alike(payoffs: ArrayLike) -> bool:
    """Return whether a square matrix pays one amount for every match, and one for every miss."""
    matrix = np.asarray(payoffs)
    is_match = np.eye(len(matrix), dtype=bool)
    return not (np.ptp(matrix[is_match]) or np.ptp(matrix[~is_match]))
