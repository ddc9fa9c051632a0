"""Batched worlds as a native TorchRL environment. Needs the `torchrl` extra."""

from typing import Any

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from conv_envs.adapters.episodes import Episodes, Shown
from conv_envs.rng import Seed, check_seed
from conv_envs.validation import Checked, Count, InputError, check

ACTION = "agent", "action"


class _Room(Checked):
    max_edges: Count | None


class BatchEnv(EnvBase):
    """Plays a batch as a TorchRL environment, with the keys of its `PettingZooWrapper`.

    The worlds are the batch dimension. Under "agent" are `observation`, `action_mask`, `action`,
    `reward`, `info` and the flags `done`, `truncated` and `terminated`, which are also at the
    root. `batch` is the batch that is played.

    Args:
        env: a game, or a batch.
        n_worlds: how many worlds of a game to play; by default one.
        seed: for the first reset. Later, `set_seed` seeds the next one.
        return_state: add a "state", for a central critic.
        max_edges: add an "edge_index" of (worlds, 2, max_edges), so that stored steps keep their
            networks. It has both directions of each edge, numbers agents within their world, and
            is padded with -1. `joined_edge_index` prepares it for a graph network.
        device: where the tensors go. The games run on the CPU.
    """

    def __init__(
        self,
        env: Any,
        n_worlds: int | None = None,
        *,
        seed: Seed = None,
        return_state: bool = False,
        max_edges: int | None = None,
        device: torch.device | str = "cpu",
    ) -> None:
        max_edges = check(_Room, {"max_edges": max_edges}).max_edges
        episodes = Episodes(env, n_worlds)
        super().__init__(device=torch.device(device), batch_size=torch.Size(episodes.shape[:1]))
        self._episodes, self.batch, self._return_state = episodes, episodes.batch, return_state
        self._max_edges = max_edges
        self.group_map = {"agent": [f"agent_{i}" for i in range(self.batch.n_agents)]}
        self._make_specs(episodes.reset(seed, None))
        self._set_seed(seed)

    @property
    def edge_index(self) -> torch.Tensor:
        """Both directions of every edge of the worlds as they are now: int64 (2, edges).

        Agent i of world w is `w * n_agents + i`, as PyTorch Geometric numbers a batch of graphs.
        """
        return torch.tensor(self.batch.edge_index, device=self.device)

    def _make_specs(self, shown: Shown) -> None:
        worlds, agents = self.batch_size, torch.Size(self._episodes.shape)

        def for_agents(**specs: Any) -> Composite:
            return Composite(agent=Composite(specs, shape=agents), shape=worlds)

        def flags(*shape: int) -> Categorical:
            return Categorical(2, torch.Size(shape), dtype=torch.bool)

        def ends(shape: torch.Size) -> dict[str, Any]:
            return {name: flags(*shape, 1) for name in ("done", "terminated", "truncated")}

        box = self.batch.layout.space()
        low, high = (self._tensor(np.tile(bound, (*agents, 1))) for bound in (box.low, box.high))
        infos = {
            name: flags(*agents) if info.dtype == bool else Unbounded(agents, dtype=_dtype(info))
            for name, info in shown.infos.items()
        }
        observed = for_agents(
            observation=Bounded(low, high, low.shape),
            action_mask=flags(*shown.masks.shape),
            info=Composite(infos, shape=agents),
        )
        if self._return_state:
            observed["state"] = Bounded(0, 1, self.batch.state().shape)
        if self._max_edges is not None:
            shape = self._edges_by_world(self._max_edges).shape
            observed["edge_index"] = Bounded(-1, agents[1] - 1, shape, dtype=torch.int64)
        self.full_observation_spec = observed
        self.full_action_spec = for_agents(action=Categorical(self.batch.n_actions, agents))
        self.full_reward_spec = for_agents(reward=Unbounded(torch.Size([*agents, 1])))
        self.full_done_spec = for_agents(**ends(agents)).update(ends(worlds))

    def _set_seed(self, seed: Seed) -> None:
        self._next_seed = check_seed(seed)

    def _reset(self, tensordict: TensorDictBase | None = None, **kwargs: Any) -> TensorDictBase:
        _require_all_worlds(tensordict, "_reset")
        shown = self._episodes.reset(kwargs.get("seed", self._next_seed), kwargs.get("options"))
        self._next_seed = None
        return self._as_tensordict(shown)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        _require_all_worlds(tensordict, "_step")
        shown, rewards = self._episodes.step(tensordict.get(ACTION).numpy(force=True))
        return self._as_tensordict(shown, reward=self._tensor(rewards[..., None]))

    def _as_tensordict(self, shown: Shown, **more: torch.Tensor) -> TensorDictBase:
        mask = self._tensor(shown.masks != 0)
        self.full_action_spec[ACTION].update_mask(mask.clone())  # for `rand_action`
        by_agent = {
            "observation": self._tensor(shown.observations),
            "action_mask": mask,
            "info": {name: self._tensor(info) for name, info in shown.infos.items()},
            **self._ends(self._episodes.shape),
            **more,
        }
        by_world = self._ends(self.batch_size)
        by_world["agent"] = TensorDict(by_agent, self._episodes.shape, self.device)
        if self._return_state:
            by_world["state"] = self._tensor(self.batch.state())
        if self._max_edges is not None:
            by_world["edge_index"] = self._tensor(self._edges_by_world(self._max_edges))
        return TensorDict(by_world, self.batch_size, self.device)

    def _edges_by_world(self, room: int) -> np.ndarray:
        edges, (n_worlds, n_agents) = self.batch.edge_index, self._episodes.shape
        worlds = np.split(edges, edges[0].searchsorted(n_agents * np.arange(1, n_worlds)), axis=1)
        if (most := max(own.shape[1] for own in worlds)) > room:
            raise InputError(
                f"max_edges={room}, but a world has {most} edges, counting both directions: "
                "raise it, with room for the networks of later resets"
            )
        padded = np.full((n_worlds, 2, room), -1)
        for world, own in enumerate(worlds):
            padded[world, :, : own.shape[1]] = own - world * n_agents
        return padded

    def _ends(self, shape: tuple[int, ...]) -> dict[str, Any]:
        truncated = self._episodes.truncated
        ends = {"done": truncated, "terminated": False, "truncated": truncated}
        return {name: self._tensor(np.full((*shape, 1), end)) for name, end in ends.items()}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=_dtype(array), device=self.device)


def joined_edge_index(steps: TensorDictBase) -> torch.Tensor:
    """Join the networks of stored steps into one graph, as PyTorch Geometric takes it.

    Args:
        steps: any part of what a `BatchEnv` with `max_edges` gave, such as a shuffled minibatch.

    Returns:
        int64 (2, edges), which numbers the rows of `steps["agent"].flatten()`.
    """
    if "edge_index" not in steps:
        raise InputError("these steps have no 'edge_index': give BatchEnv max_edges")
    padded = steps["edge_index"].reshape(-1, *steps["edge_index"].shape[-2:]).transpose(0, 1)
    firsts = steps["agent"].shape[-1] * torch.arange(padded.shape[1], device=padded.device)
    return (padded + firsts[:, None])[:, padded[0] >= 0]


def _dtype(array: np.ndarray) -> torch.dtype:
    return {"b": torch.bool, "i": torch.int64, "f": torch.float32}[array.dtype.kind]


def _require_all_worlds(tensordict: TensorDictBase | None, key: str) -> None:
    chosen = None if tensordict is None else tensordict.get(key, None)
    if chosen is not None and not chosen.all():
        raise InputError(f"the worlds of a batch keep in step, so {key!r} should mark them all")
