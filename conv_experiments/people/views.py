"""The pairwise game as recorded people saw it, for a learner that takes their places."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conv_agents import Learner, as_learner
from conv_agents.protocol.lifecycle import begin_run
from conv_agents.protocol.probabilities import has_probabilities, only_draws
from conv_envs.engine.observation import Observation
from conv_envs.pairwise import PairwiseGameEnv
from conv_envs.pairwise.spec import PAIRWISE
from conv_envs.validation import InputError, require_memory
from conv_experiments.people.plays import SILENCE, RecordedPlays
from conv_experiments.planning.registry import find_learner

UNKNOWN = -1
RATES = "lapse_rate", "invention_rate"  # at which a person strays from the learner


def learner_class(learner: str | type) -> type[Learner]:
    """Return the class of a learner that can take a person's place, or raise."""
    if not isinstance(learner, str | type):
        raise InputError(f"learner should be a class or a name (got a {type(learner).__name__})")
    found = find_learner(learner).cls if isinstance(learner, str) else as_learner(learner)
    kind = found.for_game(PAIRWISE)
    if not kind.suits(PAIRWISE):
        raise InputError(f"{kind.__name__} doesn't play the pairwise game")
    if {*kind.needs} - {"partner"} or kind.passes_messages or kind.shares_a_policy:
        raise InputError(
            f"{kind.__name__} learns from more than its own meetings, which is all that people saw"
        )
    if not has_probabilities(kind):
        raise InputError(f"{kind.__name__} has no probabilities(), which a score rests on")
    if taken := [name for name in RATES if name in kind.defaults(PAIRWISE)]:
        raise InputError(f"{kind.__name__}'s {taken[0]} needs another name: every fit has that")
    return kind


def game_for(plays: RecordedPlays, most_names: int) -> PairwiseGameEnv:
    """Return a game with an agent for each person, none of whom meets more than so many names."""
    actions: dict[str, Any] = {"action_names": plays.action_names}
    if plays.action_names is None:
        actions = {"n_actions": max(most_names, 1) + 1}
    return PairwiseGameEnv(network=plays.network, **actions)


def new_learner(
    kind: type[Learner], env: PairwiseGameEnv, parameters: Mapping[str, Any], seed: int = 0
) -> Learner:
    """Build a learner whose agents have learned nothing yet."""
    learner = kind(env, **parameters)
    begin_run(learner, env.settings.network, replace(learner.run_context, seed=seed))
    return learner


def teach(
    learner: Learner,
    seen: Observation,
    actions: np.ndarray,
    rewards: np.ndarray,
    after: Observation,
) -> None:
    """Let a learner learn from a step. Unless it hears its partners, it needs both to answer."""
    if not only_draws(type(learner)):
        learner.act(seen)  # not for its answer, but since `learn` may rest on what it keeps
    if "partner" not in learner.needs:
        after = after._replace(played=rewards != 0)
    learner.learn(seen, actions.copy(), rewards.copy(), after)


class Views:
    """Follows what each person knows, and shows it as the game would.

    With `action_names`, those are everybody's actions. Otherwise a person's actions are the names
    that they have met, in that order, and then one spare action for any new name. So nothing that
    a learner sees depends on names that the person hasn't met.

    Attributes:
        action_of: (people, names): the action for each name of their group, or `UNKNOWN`.
        name_of: (people, actions): the reverse.
    """

    def __init__(self, plays: RecordedPlays, n_actions: int) -> None:
        people, n_names = plays.n_people, max(1, *map(len, plays.names))
        require_memory(4 * people * (n_names + n_actions), f"{people:,} people's {n_names:,} names")
        self.plays, self.is_open = plays, plays.action_names is None
        self.action_of = np.full((people, n_names), UNKNOWN, np.int32)
        self.name_of = np.full((people, n_actions), UNKNOWN, np.int32)
        self.n_known = np.zeros(people, np.int32)
        self._mask = np.ones((people, n_actions), np.int8)
        self._mask[:, 1:] = not self.is_open
        self._played, self._heard = np.zeros(people, bool), np.full(people, SILENCE, np.int32)

    def observe(self, rows: np.ndarray) -> Observation:
        """Return what everybody sees, where the plays of these rows come next."""
        plays, people = self.plays, self.plays.person[rows]
        meets, partners = (
            np.full(plays.n_people, -1, np.int32),
            plays.of_partner(plays.person, rows),
        )
        meets[people] = np.where(partners < 0, people, partners)
        committed, initiates = np.zeros((2, plays.n_people), bool)
        committed[people], initiates[people] = plays.committed[rows], rows < plays.other[rows]
        return Observation(
            concept=np.zeros(plays.n_people, np.int32),
            mask=self._mask.copy(),
            played=self._played,
            committed=committed,
            offsets=plays.network.offsets,
            partner_action=self._heard.copy(),
            meets=meets,
            initiates=initiates,
        )

    def play(self, rows: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play these rows with `answers`, which is like `said`. Returns actions and rewards."""
        people, said = self.plays.person[rows], answers[rows]
        heard = self.plays.of_partner(answers, rows)
        self._played = np.zeros_like(self._played)
        actions, rewards = np.zeros_like(self._heard), np.zeros(len(self._heard), np.float32)
        actions[people] = self._meet(people, said)
        self._heard[people] = self._meet(people, heard)
        self._played[people] = np.maximum(said, heard) != SILENCE
        rewards[people] = np.where(np.minimum(said, heard) == SILENCE, 0, 2 * (said == heard) - 1)
        return actions, rewards

    def _meet(self, people: np.ndarray, names: np.ndarray) -> np.ndarray:
        """Let each of these people know a name. Returns its action, or `SILENCE`."""
        is_new = (names != SILENCE) & (self.action_of[people, names] == UNKNOWN)
        learners, new = people[is_new], names[is_new]
        actions = self.n_known[learners] if self.is_open else new
        self.action_of[learners, new], self.name_of[learners, actions] = actions, new
        self.n_known[learners] += 1
        if self.is_open:
            self._mask[learners, actions + 1] = 1
        return np.where(names == SILENCE, SILENCE, self.action_of[people, names])
