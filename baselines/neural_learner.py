"""What `dqn` and `ppo` share: a perceptron for each agent, which reads the flat observation."""

from itertools import pairwise
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv
from pydantic import Field
from torch import Tensor

from baselines.messages import Messages
from baselines.mlp import MLPs, Rows
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.rng import Seed
from conv_envs.validation import Count, Index, InputError, Real, require_memory

Coefficient = Annotated[Real, Field(ge=0, le=1e6)]


class NeuralLearner(TypedLearner):
    """The first `n_actions` outputs score the actions. Only the perceptrons live on `device`."""

    needs = ("gist",)  # what the command line turns on by default; any other blocks will do
    not_saved = (
        *("needs", "passes_words", "translates_words", "passes_messages", "shares_a_policy"),
        *("layout", "_acted_on"),
    )
    same_for_all: ClassVar[tuple[str, ...]] = ("learning_rate", "hidden_size", "hidden_layers")
    _extra_outputs = 0

    learning_rate: Annotated[Coefficient, "Adam's learning rate; 0 leaves it untrained"] = 0.005
    hidden_size: Annotated[Count, "units in each hidden layer"] = 32
    hidden_layers: Annotated[Index, Field(le=100), "tanh layers; 0 is a linear model"] = 1
    shared: Annotated[bool, "one network for all agents"] = False
    messages: Annotated[bool, "agents hear their neighbours' scores for each action"] = False
    device: Annotated[str, "where the networks live, such as 'cuda'"] = "cpu"

    def __init__(
        self,
        env: ParallelEnv,
        seed: Seed = None,
        agents: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        own: Any = self  # elsewhere these are declared on the class
        own.needs, self.layout = (), game_of(env).core.layout
        super().__init__(env, seed, agents, **parameters)
        private = game_of(env).settings.labels == "private"
        own.passes_words = own.translates_words = self.messages
        # Under common labels, shared weights tell every agent at once which action has paid.
        own.passes_messages = self.messages or (self.shared and not private)
        own.shares_a_policy = self.shared
        self.n_inputs = self.layout.size + self.messages * self.n_actions
        try:
            torch.zeros(1, device=self.device).cpu()
        except Exception as error:  # each backend has its own kind
            reason = str(error).partition("\n")[0]
            raise InputError(f"torch can't use device={self.device!r} here: {reason}") from None

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if (layout := game_of(env).core.layout).slices != self.layout.slices:
            raise InputError(
                f"{type(self).__name__} was built for {self.layout.size} inputs from "
                f"{', '.join(self.layout.slices)}, and this environment has {layout.size} from "
                f"{', '.join(layout.slices)}: give it the same observe and max_neighbours"
            )

    def reset(self, network: Network) -> None:
        super().reset(network)
        hidden = [self.hidden_size] * self.hidden_layers
        sizes = [self.n_inputs, *hidden, self.n_actions + self._extra_outputs]
        count = 1 if self.shared else self.n_agents
        # At the peak of an update: about 10 copies of the weights, and 4 of the activations.
        weights = count * sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes))
        activations = self.n_agents * self.samples_per_update() * sum(sizes)
        cause = f"{type(self).__name__} with n_agents={self.n_agents} and layers of {sizes}"
        require_memory(4 * (10 * weights + 4 * activations), cause)
        self.mlps = MLPs(count, sizes, self.rng, self.device)
        self._begin_in_silence()

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self._begin_in_silence()  # or the last run's messages would bring its convention along

    def forget(self, agents: np.ndarray) -> None:
        """A shared perceptron belongs to nobody, so it stays."""
        super().forget(agents)
        if not self.shared:
            self.mlps.renew(self.tensor(agents), self.rng)
        if self.channel is not None:
            self.channel.forget(agents, self.labels)

    def _begin_in_silence(self) -> None:
        self.channel = Messages(self.shape, self.labels) if self.messages else None

    def samples_per_update(self) -> int:
        """Of each agent."""
        raise NotImplementedError

    def policy(self, observation: Observation) -> np.ndarray:
        scores = self.outputs(self.inputs(observation))[:, : self.n_actions]
        return any_highest(scores, self.policy_rng)

    def inputs(self, observation: Observation) -> np.ndarray:
        flat = self.layout.flatten(observation)
        if self.channel is None:
            return flat
        return np.hstack([flat, self.channel.heard(observation, self.network)])

    def outputs(self, inputs: np.ndarray, rows: Rows = slice(None)) -> np.ndarray:
        """Without gradients. A shared perceptron takes the inputs of any number of agents."""
        outputs = self.mlps(self.tensor(inputs), self.mlps.weights[rows]).cpu().numpy()
        if not np.isfinite(outputs).all():  # argmax would make all agents seem to agree
            raise InputError(
                f"{type(self).__name__}'s outputs hold NaN or infinity: lower learning_rate, "
                "or scale the payoffs down"
            )
        return outputs

    def tell_neighbours(self, observation: Observation, scores: np.ndarray) -> None:
        if self.channel is not None:
            silent = self.run_context.not_its_own(observation.committed)
            self.channel.send(observation, np.tanh(scores), silent)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def rows(self, agents: np.ndarray) -> Rows:
        """These agents' perceptrons. A slice spares copying them all."""
        return slice(None) if self.shared or len(agents) == self.n_agents else self.tensor(agents)

    def descend(self, rows: Rows, weights: Tensor, losses: Tensor) -> None:
        """One step on each agent's own loss or, for a shared perceptron, on their mean."""
        (gradient,) = torch.autograd.grad(losses.mean() if self.shared else losses.sum(), weights)
        self.mlps.adam(rows, gradient, self.learning_rate)
        self.log(loss=losses.detach().mean())


def who_learns(observation: Observation, next_observation: Observation) -> np.ndarray:
    """Those who played, unless the game chose their action for them."""
    return np.flatnonzero(next_observation.played & ~observation.committed)


def any_highest(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's argmax, with ties broken at random."""
    highest = scores == scores.max(axis=1, keepdims=True)
    return np.where(highest, rng.random(scores.shape), -1).argmax(axis=1)
