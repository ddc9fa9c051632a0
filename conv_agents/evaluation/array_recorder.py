"""`Recorder` for a training loop on arrays: on `env.core`, or on a batch of worlds."""

from collections.abc import Iterator, Sequence
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from conv_agents.evaluation.policy_function import CheckedPolicy, PolicyFunction
from conv_agents.evaluation.recording import Recording, Recordings, played_outside
from conv_agents.training.result import Result
from conv_envs.engine.batch import Batch
from conv_envs.engine.observation import Observation
from conv_envs.engine.world import World


class ArrayRecorder:
    """Stands in for the core or the batch. A batch's `result()` is a list, with one for each world.

    `policy` gets arrays that begin as the game's do, with (agents,) or (worlds, agents).
    """

    def __init__(
        self, played: World | Batch, policy: PolicyFunction | None = None, **options: Any
    ) -> None:
        self._played, self._policy = played, None if policy is None else CheckedPolicy(policy)
        self._recordings = Recordings(played.game, played.settings, policy, options)
        self._cores = played.cores if isinstance(played, Batch) else [played]
        self.results = self._recordings.results
        self._round: int | None = None  # the game's, when the trainer last saw it
        self._answers: list[np.ndarray] = []  # of the policy since the last step, for all worlds
        self._answers_read: dict[int, int] = {}  # by world

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._played, name)

    def reset(self, *arguments: Any, **keywords: Any) -> Observation:
        """Reset the core or the batch, and return its observation."""
        self._recordings.before_reset()
        seen = self._played.reset(*arguments, **keywords)
        self._round, self._answers, self._answers_read = 0, [], {}
        self._recordings.after_reset(self._worlds)
        return seen

    def step(self, actions: Any) -> tuple[Observation, np.ndarray]:
        """Step the core or the batch, and return its observation and rewards."""
        if self._round != self._played.round:
            raise played_outside()
        runs = self._recordings.runs or self._begun(actions)
        before = self._plays()
        outcome = self._played.step(actions)
        self._recordings.runs, self._round = runs, self._played.round
        began, self._answers, self._answers_read = perf_counter(), [], {}
        ended = []
        in_each = zip(runs, (self._plays() - before).tolist(), self._outcomes(), strict=True)
        for run, plays, (rewards, played) in in_each:
            run.add_step(plays, rewards, played)
        if any(core.between_units for core in self._cores):
            for run, world in zip(runs, self._worlds(), strict=True):
                if world.between_units:
                    run.read_unit(world, began)
                    ended.append(run)
        for run in ended:
            run.go_on()
        return outcome

    def result(self) -> Result | list[Result]:
        """Return the run so far or, between runs, the last one that finished."""
        return self._one_or_all(self._recordings.latest())

    def finish(self) -> Result | list[Result]:
        """End the run, add it to `results` and return it. The next step begins another."""
        return self._one_or_all(self._recordings.finish())

    def _begun(self, actions: Any) -> list[Recording]:
        worlds, runs = self._worlds(), []
        shape = len(worlds), worlds[0].n_agents
        # The game itself refuses any other size, and these runs are then thrown away.
        fits = np.size(actions) == np.prod(shape)
        by_world = np.reshape(actions, shape) if fits else np.zeros(shape, int)
        for w, world in enumerate(worlds):
            ask = None if self._policy is None else partial(self._lexicons, w)
            runs.append(self._recordings.new_run(world, ask, by_world[w]))
        return runs

    def _worlds(self) -> Sequence[Any]:
        return self._played.worlds() if isinstance(self._played, Batch) else self._cores

    def _plays(self) -> np.ndarray:
        """Return the plays so far in each world."""
        worlds_in_each = self._cores[0].network.n_worlds
        return np.repeat([core.plays // worlds_in_each for core in self._cores], worlds_in_each)

    def _outcomes(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the rewards of the last round in each world, and who played in it."""
        for core in self._cores:
            last, shape = core.last_round, (core.network.n_worlds, -1)
            yield from zip(last.rewards.reshape(shape), last.played.reshape(shape), strict=True)

    def _one_or_all(self, results: list[Result]) -> Result | list[Result]:
        return results if isinstance(self._played, Batch) else results[0]

    def _lexicons(self, w: int) -> np.ndarray:
        """One call of the policy serves all the worlds. One that asks again gets a new draw."""
        place = self._answers_read[w] = self._answers_read.get(w, -1) + 1
        if place == len(self._answers):
            played, concepts = self._played, range(self._played.n_concepts)
            actions = np.stack([self._actions_for(played.probe(s)) for s in concepts], axis=-1)
            self._answers.append(actions.reshape(-1, played.n_agents, played.n_concepts))
        return self._answers[place][w]

    def _actions_for(self, seen: Observation) -> np.ndarray:
        assert self._policy is not None
        played = self._played
        flat = played.flatten(seen) if isinstance(played, Batch) else played.layout.flatten(seen)
        return self._policy.for_measuring().actions(flat, seen.mask)
