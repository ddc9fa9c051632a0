"""The logit rule of Blume (1993), which is a best reply with noise."""

import math
from typing import Annotated

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from pettingzoo import ParallelEnv
from pydantic import Field

from baselines.opening import OpensWithItsOwn
from baselines.replying import require_payoffs
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import any_allowed, best
from conv_agents.protocol.choice_probabilities import add_exploration, best_chances, softmax_chances
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.rule import Seen, learns_nothing, rule
from conv_agents.protocol.value_learner import ValueLearner
from conv_envs.jit import helper
from conv_envs.network import Network
from conv_envs.rng import Bits, next_bits, randint, uniform
from conv_envs.validation import InputError, Real, Share

# The gist is in float32, so a tie such as 1/3 x 2 against 2/3 x 1 is only this exact.
TIE = 3e-7


class Logit(OpensWithItsOwn, ValueLearner):
    """Plays action a with a chance in proportion to exp(u(a) / `temperature`).

    u is the mean payoff against the gist. `q` holds it as it was last seen for each concept, less
    a constant that is the same for all actions.
    """

    needs = ("gist",)
    reads_only_needs = True

    temperature: Annotated[Real, Field(ge=0), "the noise; 0 gives a best reply"] = 0.1
    epsilon: Annotated[Share, "chance of a random allowed action"] = 0.0

    q = AgentTable("n_concepts", "n_actions", dtype=np.float64)

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        name, game = type(self).__name__, game_of(env)
        stages = require_payoffs(name, game)
        if getattr(game.settings, "roles", False):
            raise InputError(
                f"{name} replies to the gist, which shows an agent's own role and not the other's: "
                "it needs roles=False"
            )
        if any(len(x) and not np.array_equal(*x) for x in stages):
            raise InputError(f"{name} needs the same payoffs for the initiator and the partner")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.payoffs_changed()

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self.payoffs_changed()

    def payoffs_changed(self) -> None:
        """Take up the payoffs of `run_context`."""
        payoffs = np.array(self.run_context.payoffs)
        # Taking off each column's best changes no choice, and leaves no large terms to cancel.
        self._payoffs = payoffs[0] - payoffs[0].max(axis=0) if len(payoffs) else np.empty((0, 0))

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        u, opening = self.q[i, seen.concept], self._opening[i]
        self._opening[i] = False
        if opening:
            return best(u, seen.mask, bits)
        _mean_payoffs(u, self._payoffs, seen.gist)
        if self.epsilon > 0:
            explores, bits = uniform(bits) < self.epsilon, next_bits(bits)
            if explores:
                return any_allowed(seen.mask, bits)
        if len(u) == 2 and seen.mask[0] and seen.mask[1]:
            return _one_of_two(u[1] - u[0], self.temperature, bits)
        return _one_of_many(u, seen.mask, self.temperature, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        if self._opening[i]:
            best_chances(chances, self.q[i, seen.concept], seen.mask)
        else:
            _mean_payoffs(chances, self._payoffs, seen.gist)
            softmax_chances(chances, chances, seen.mask, self.temperature)
            add_exploration(chances, seen.mask, self.epsilon)

    learn = learns_nothing

    @rule
    def policy(self, i: int, seen: Seen, bits: Bits) -> int:
        """Return a best reply to the gist. Unprompted, that is the gist last acted on."""
        if self._opening[i]:
            return best(self.q[i, seen.concept], None, bits)
        if not len(self._payoffs):
            return best(seen.gist, None, bits)
        return _best_reply(self._payoffs, seen.gist, bits)


@helper
def _mean_payoffs(u: np.ndarray, payoffs: np.ndarray, gist: np.ndarray) -> None:
    """Set each action's mean payoff, and make those that tie for the highest equal."""
    if not len(payoffs) and len(u) == 2:
        u[0], u[1] = 2.0 * gist[0], 2.0 * gist[1]
    elif not len(payoffs):  # only a match pays, and it pays 2 more
        for action in range(len(u)):
            u[action] = 2.0 * gist[action]
    elif len(u) == 2:  # as below, but twice as fast
        first = payoffs[0, 0] * gist[0] + payoffs[0, 1] * gist[1]
        second = payoffs[1, 0] * gist[0] + payoffs[1, 1] * gist[1]
        u[0], u[1] = first, first if abs(first - second) <= -TIE * first else second
    else:
        top = -math.inf
        for action in range(len(u)):
            u[action] = _mean_payoff(payoffs, action, gist)
            top = max(top, u[action])
        for action in range(len(u)):
            u[action] = top if _ties_with(u[action], top) else u[action]


@helper
def _mean_payoff(payoffs: np.ndarray, action: int, gist: np.ndarray) -> float:
    total = 0.0
    for other in range(len(gist)):
        total += payoffs[action, other] * gist[other]
    return total


@helper
def _ties_with(payoff: float, top: float) -> bool:
    return payoff >= top * (1 + TIE)  # neither is above 0


@helper
def _one_of_two(lead: float, temperature: float, bits: Bits) -> int:
    """Return action 1 with the chance 1 / (1 + exp(-lead / temperature)), and otherwise 0."""
    # A draw with k leading zeros is at least 2^-(k+1), which settles most without any exp.
    zeros = np.int64(leading_zeros(bits))  # type: ignore[call-arg]
    may_err = abs(lead) <= temperature * math.log(2) * (zeros + 1)
    errs = may_err and uniform(bits) * (1 + math.exp(abs(lead) / temperature if lead else 0.0)) < 1
    return int((lead > 0) != errs)


@helper
def _one_of_many(u: np.ndarray, mask: np.ndarray, temperature: float, bits: Bits) -> int:
    """Return an allowed action, drawn in proportion to exp(u / temperature)."""
    choice = best(u, mask, bits)
    if temperature == 0:
        return choice
    top, total = u[choice], 0.0
    for action in range(len(u)):
        total += math.exp((u[action] - top) / temperature) if mask[action] else 0.0
    point = uniform(next_bits(bits)) * total
    for action in range(len(u)):
        point -= math.exp((u[action] - top) / temperature) if mask[action] else 0.0
        if point < 0:
            return action
    return choice


@helper
def _best_reply(payoffs: np.ndarray, gist: np.ndarray, bits: Bits) -> int:
    """Return an action of the highest mean payoff, with ties at random. It writes nothing."""
    top = -math.inf
    for action in range(len(gist)):
        top = max(top, _mean_payoff(payoffs, action, gist))
    choice, ties = -1, 0
    for action in range(len(gist)):
        if _ties_with(_mean_payoff(payoffs, action, gist), top):
            ties, bits = ties + 1, next_bits(bits)
            choice = action if randint(bits, ties) == 0 else choice
    return choice
