# Written by tools/write_stubs.py from the game's settings. Don't edit.
from collections.abc import Iterable
from typing import Any, Literal

from conv_envs.env.parallel_env import GameEnv, aec_env

class LexiconGameEnv(GameEnv):
    """Each round, every agent says a word for its concept to a random neighbour.

    Agents that use the same word are paid, and a convention is one word for each concept.

    Keyword Args:
        network: random, small-world, scale-free, ring, complete, lattice, regular, blocks, a
            file or a function. Default: `'random'`.
        columns: the two id columns of a network file, by name or counted from 1.
            Default: `None`.
        nodes: a table with a row for each node, joined to the network by id. Default: `None`.
        weight: the column or edge attribute whose weights are the rates at which neighbours
            meet, or 'repeats' for each pair's number of rows. Default: `None`.
        time_column: the column or edge attribute that holds times, or two, as in date,time.
            Default: `None`.
        time_format: how dates are written, as in %d/%m/%Y. Default: `None`.
        encoding: the encoding of files that aren't UTF-8, such as cp1252. Default: `None`.
        n_agents: size of a generated network. Default: `1000`.
        mean_degree: mean degree of a generated network. Default: `20`.
        rewire: share of a small world's edges that are rewired. Default: `0.5`.
        n_blocks: groups in a network of blocks. Default: `2`.
        mixing: share of all edges that lie between two blocks. Default: `0.1`.
        redraw_network: draw a new network at every reset, also without a seed.
            Default: `False`.
        labels: agents number the actions alike, or each in a random order of its own.
            Default: `'common'`.
        measure: measure adoption in all but small fragments, in the largest component, or in
            all. Default: `'auto'`.
        observe: observation blocks. Default: `('values',)`.
        max_neighbours: how many neighbours an observation has room for, where it lists them one
            by one. Default: `None`.
        masks: put the action mask in the info, in a dict observation beside the key
            'observation', or nowhere. Default: `'info'`.
        max_cycles: rounds until truncation. Default: `1200000`.
        render_mode: render as text, as an image, or in a window. Default: `None`.
        turnover: share of agents that newcomers replace in each unit of time. Default: `0.0`.
        relink: chance that after a failed game an agent drops that neighbour, and links to
            another. Default: `0.0`.
        committed_share: share of agents that are committed. Default: `0.0`.
        committed_agents: labels of the committed agents, in place of a share. Default: `()`.
        committed_placement: place a committed share at random, or on the most central agents.
            Default: `'random'`.
        committed_from: the time at which they commit, or 'convention': once one has formed.
            Default: `0`.
        committed_threshold: the spoken adoption that committed_from=convention awaits.
            Default: `0.8`.
        committed_hold: how long that convention must have held. Default: `50`.
        committed_choice: their action, or their word for each concept; by default a rival of
            the leader. Default: `None`.
        events: new payoffs, or the release of committed agents, as in {"at": 500, "release":
            true}. Default: `None`.
        n_concepts: concepts to name. Default: `10`.
        n_words: words to choose from. Default: `10`.
        rounds_per_episode: rounds in one of the paper's episodes. Default: `20`.
        noise: standard deviation of the reward's Gaussian noise. Default: `0.5`.
        homonyms: let one word serve several concepts: no word is barred. Default: `False`.
        concept_frequencies: draw concepts independently with these weights, in place of random
            orderings. Default: `None`.
        concept_transitions: draw the first concept uniformly, and each next by the weights in
            the current one's row. Default: `None`.
    """

    def __init__(
        self,
        *,
        network: Any = "random",
        columns: Iterable[str | int] | str | int | None = None,
        nodes: Any = None,
        weight: str | int | None = None,
        time_column: str | int | tuple[str | int, ...] | None = None,
        time_format: str | None = None,
        encoding: str | None = None,
        n_agents: int = 1000,
        mean_degree: int = 20,
        rewire: float = 0.5,
        n_blocks: int = 2,
        mixing: float = 0.1,
        redraw_network: bool = False,
        labels: Literal["common", "private"] = "common",
        measure: Literal["auto", "largest", "all"] = "auto",
        observe: Iterable[
            Literal["gist", "values", "neighbour_values", "neighbour_payoffs", "partner"]
        ]
        | str = ("values",),
        max_neighbours: int | None = None,
        masks: Literal["info", "observation", "off"] = "info",
        max_cycles: int = 1200000,
        render_mode: Literal["ansi", "rgb_array", "human"] | None = None,
        turnover: float = 0.0,
        relink: float = 0.0,
        committed_share: float = 0.0,
        committed_agents: Iterable[Any] | str | int = (),
        committed_placement: Literal["random", "degree", "betweenness"] = "random",
        committed_from: int | Literal["convention"] = 0,
        committed_threshold: float = 0.8,
        committed_hold: int = 50,
        committed_choice: Iterable[int] | str | int | None = None,
        events: Any = None,
        n_concepts: int = 10,
        n_words: int = 10,
        rounds_per_episode: int = 20,
        noise: float = 0.5,
        homonyms: bool = False,
        concept_frequencies: Iterable[float] | str | int | None = None,
        concept_transitions: Iterable[Iterable[float]] | str | None = None,
    ) -> None: ...

parallel_env = LexiconGameEnv
env = aec_env(parallel_env)
