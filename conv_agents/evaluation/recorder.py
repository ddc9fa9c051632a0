"""A PettingZoo wrapper that measures somebody else's training loop."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from conv_agents.evaluation.array_recorder import ArrayRecorder
from conv_agents.evaluation.policy_function import CheckedPolicy, PolicyFunction, rows_of
from conv_agents.evaluation.recording import Recording, Recordings, played_outside
from conv_agents.measurement.measurement import Adoption
from conv_agents.protocol.declarations import game_of
from conv_agents.training.result import Result
from conv_envs.engine.batch import Batch
from conv_envs.engine.world import World
from conv_envs.env.parallel_env import ByAgent, is_unchanged
from conv_envs.game.metrics import THRESHOLD
from conv_envs.rng import Seed
from conv_envs.validation import InputError


class Recorder(BaseParallelWrapper):
    """Records adoption and efficacy after each unit of time, and changes nothing in the game.

    A trainer keeps its policy over many short PettingZoo episodes, so one run goes on across resets
    until `finish()`. `results` holds the finished runs. It never stops your loop. SuperSuit's
    `concat_vec_envs_v1` plays copies of it, which are `vector.vec_envs[i].par_env`.

    Args:
        env: the game. Given `env.core` or a batch, the recorder stands in for that, on arrays.
        policy: a function as for `evaluate`, through which policies are measured. One that has
            `reset` or `forget` is taken to have a memory, and only copies of it are asked. Without
            it the lexicon game measures spoken lexicons, and the result is marked `spoken`.
        limit: crossings after it don't count.
        hold: as in `train`, like `threshold` and `adoption`.
        across_resets: False makes each episode a run. That is the default under private labels,
            which each reset draws anew.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **options: Any) -> Any:
        if isinstance(env, World | Batch):
            return ArrayRecorder(env, *arguments, **options)
        return super().__new__(cls)

    def __init__(
        self,
        env: ParallelEnv,
        policy: PolicyFunction | None = None,
        *,
        limit: int | None = None,
        hold: int = 50,
        threshold: float = THRESHOLD,
        adoption: Adoption | None = None,
        across_resets: bool | None = None,
    ) -> None:
        self._game = game_of(env)
        super().__init__(env)
        settings = self._game.settings
        if self._game.max_cycles < (rounds := settings.rounds_per_unit):
            raise InputError(
                f"max_cycles should allow one {self._game.core.time_unit}: {rounds} rounds"
            )
        given = {"limit": limit, "hold": hold, "adoption": adoption, "across_resets": across_resets}
        options = given | {"threshold": threshold}
        self._recordings = Recordings(self._game.game, settings, policy, options)
        self.results = self._recordings.results
        self._policy = None if policy is None else CheckedPolicy(policy)
        self._observations: ByAgent = {}
        self._round = 0  # the game's, when the trainer last saw it

    def reset(self, seed: Seed = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self._recordings.before_reset()
        self._observations, infos = self.env.reset(seed=seed, options=options)
        self._round = self._game.core.round
        self._recordings.after_reset(lambda: [self._game.core])
        return self._observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        core, recordings = self._game.core, self._recordings
        self._game.require_running("step")
        if not self._observations or core.round != self._round:
            raise played_outside()
        run, plays = recordings.runs[0] if recordings.runs else self._begun(actions), core.plays
        outcome = self.env.step(actions)
        recordings.runs, self._observations, self._round = [run], outcome[0], core.round
        run.add_step(core.plays - plays, core.last_round.rewards, core.last_round.played)
        if core.between_units:
            run.read_unit(core, perf_counter())
            run.go_on()
        if not (self._game.agents or recordings.across_resets):
            recordings.end()
        return outcome

    def result(self) -> Result:
        """Return the run so far or, between runs, the last one that finished."""
        return self._recordings.latest()[0]

    def finish(self) -> Result:
        """End the run, add it to `results` and return it. The next step begins another."""
        return self._recordings.finish()[0]

    def _begun(self, actions: ByAgent) -> Recording:
        by_agent = actions if isinstance(actions, Mapping) else {}  # the game refuses the rest
        in_order = [*map(by_agent.get, self._game.possible_agents)]
        ask = None if self._policy is None else self._lexicons
        return self._recordings.new_run(self._game.core, ask, in_order)

    def _lexicons(self) -> np.ndarray:
        """Return every agent's action for every concept, with none barred: (agents, concepts)."""
        assert self._policy is not None
        world = self._game.core
        if world.n_concepts == 1:  # it is the one on show
            views = [rows_of(self._observations, self._game.possible_agents)]
        else:
            self._require_unchanged_observations()
            views = [world.layout.flatten(world.probe(s)) for s in range(world.n_concepts)]
        allowed = np.ones((world.n_agents, world.n_actions), bool)
        return np.column_stack([self._policy.for_measuring().actions(x, allowed) for x in views])

    def _require_unchanged_observations(self) -> None:
        if is_unchanged(self.env):
            return
        world, shown = self._game.core, rows_of(self._observations, self._game.possible_agents)
        own = world.layout.flatten(world.observation)
        if shown.shape != own.shape or not np.allclose(shown, own, atol=1e-5):
            raise InputError(
                "a wrapper changes the observations, so the policy can't be asked for its "
                "lexicons: make that change inside the policy function"
            )
