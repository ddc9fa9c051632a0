"""The adapters over batches, held to their libraries' checkers and to the PettingZoo route."""

import pickle

import gymnasium
import networkx as nx
import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper, parallel_to_aec
from reference.support import refused

from conv_agents import Recorder
from conv_envs import GameEnv, LexiconGameEnv
from conv_envs.game.registry import find_game, game_names
from conv_envs.rng import Purpose, generator

pytestmark = [
    pytest.mark.trainers,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested"),
]

AGENTS, ROUNDS = 9, 8
GAMES = [(name, {}) for name in game_names()]
GAMES += [("pairwise", {"schedule": "sequential", "roles": True})]  # few agents play in a step
# Committed agents make a batch play world by world, so that each world has a seed of its own.
WORLDS = [(1, {}), (3, {"committed_agents": [2]})]


def make(name, **settings):
    small = {"n_agents": AGENTS, "mean_degree": 4, "labels": "private", "max_cycles": ROUNDS}
    return GameEnv(name, **small | dict(find_game(name).test_settings) | settings)


def seeds_of_worlds(seed, n_worlds):
    return generator(seed, Purpose.WORLDS).integers(2**53, size=n_worlds).tolist()


@pytest.fixture
def torchrl_env():
    from conv_envs.adapters.torchrl import BatchEnv

    return BatchEnv


@pytest.fixture
def sb3_env():
    from conv_envs.adapters.sb3 import BatchVecEnv

    return BatchVecEnv


@pytest.fixture(params=["torchrl_env", "sb3_env"])
def adapt(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("name", "settings"), GAMES)
@pytest.mark.parametrize("n_worlds", [1, 3])
def test_torchrls_checker(torchrl_env, name, settings, n_worlds):
    from torchrl.envs import check_env_specs

    every_block = {"observe": find_game(name).blocks, "max_cycles": 2}
    env = torchrl_env(
        make(name, **settings, **every_block), n_worlds, return_state=True, max_edges=72
    )
    check_env_specs(env, break_when_any_done="both")


@pytest.mark.parametrize(("name", "settings"), GAMES)
@pytest.mark.parametrize(("n_worlds", "more"), WORLDS)
def test_each_torchrl_world_is_pettingzoo_wrappers(torchrl_env, name, settings, n_worlds, more):
    import torch
    from torchrl.envs import PettingZooWrapper

    native = torchrl_env(make(name, **settings, **more), n_worlds, seed=4, return_state=True)
    played = native.rollout(2 * ROUNDS)
    assert played.shape == (n_worlds, ROUNDS)
    for world, seed in zip(played, seeds_of_worlds(4, n_worlds), strict=True):
        wrapper = PettingZooWrapper(make(name, **settings, **more), return_state=True)
        seen, steps = wrapper.reset(seed=seed), []
        for actions in world.select(("agent", "action")):
            steps.append(wrapper.step(seen.update(actions)))
            seen = wrapper.step_mdp(steps[-1])
        expected = torch.stack(steps)
        # The wrapper drops the masks of agents whose episode has ended. We keep the game's.
        world["next", "agent", "action_mask"][-1] = True
        assert set(world.keys(True, True)) == set(expected.keys(True, True))
        for key, value in expected.items(True, True):
            torch.testing.assert_close(world[key].to(value.dtype), value, msg=str(key))


def test_random_actions_obey_masks_only_where_the_guide_says(torchrl_env):
    from torchrl.collectors import Collector
    from torchrl.envs import ActionMask, StepCounter

    def obeys(steps):
        played = steps["agent"]
        assert not played["action_mask"].all()
        return played["action_mask"].gather(-1, played["action"][..., None]).all()

    def collected(env, policy=None):
        return next(iter(Collector(env, policy, frames_per_batch=32, total_frames=32)))

    def worlds():
        return torchrl_env(make("lexicon"), 2, seed=0)

    assert obeys(worlds().rollout(ROUNDS))
    # Both of these draw from a copy of the action spec, whose mask nobody renews.
    assert not obeys(collected(worlds()))
    assert not obeys(worlds().append_transform(StepCounter()).rollout(ROUNDS))
    masked = worlds().append_transform(ActionMask(("agent", "action"), ("agent", "action_mask")))
    assert obeys(masked.rollout(ROUNDS))
    assert obeys(collected(masked, masked.rand_action))


@pytest.mark.parametrize("settings", [{}, {"relink": 0.5}])
def test_edge_index_follows_the_networks_and_stored_steps_keep_theirs(torchrl_env, settings):
    import torch

    from conv_envs.adapters.torchrl import joined_edge_index

    def pairs(networks):
        graph = nx.DiGraph()
        for world, network in enumerate(networks):
            edges = (network.edges() + world * AGENTS).tolist()
            graph.add_edges_from(edges + [edge[::-1] for edge in edges])
        return sorted(map(list, graph.edges))

    env = torchrl_env(make("coordination", **settings), 3, seed=0, max_edges=60)
    steps, networks = [], []
    for _ in range(2):
        step = env.reset()
        for _ in range(3):
            assert sorted(env.edge_index.T.tolist()) == pairs(env.batch.networks)
            assert joined_edge_index(step).equal(env.edge_index)
            steps.append(step.select("edge_index", ("agent", "observation")))
            networks += env.batch.networks
            step = env.step_mdp(env.rand_step(step))
    assert pairs(networks[:3]) != pairs(networks[-3:])
    assert (pairs(networks[:3]) != pairs(networks[6:9])) == bool(settings)
    stored, some = torch.stack(steps), [17, 2, 9]
    assert sorted(joined_edge_index(stored).T.tolist()) == pairs(networks)
    minibatch = stored.flatten()[some]
    assert sorted(joined_edge_index(minibatch).T.tolist()) == pairs(networks[i] for i in some)


def test_edges_need_room(torchrl_env):
    from conv_envs.adapters.torchrl import joined_edge_index

    ring = GameEnv("coordination", network=nx.cycle_graph(AGENTS))
    assert (torchrl_env(ring, 2, max_edges=18).reset()["edge_index"] >= 0).all()
    with refused("max_edges=17, but a world has 18"):
        torchrl_env(ring, 2, max_edges=17)
    with refused("max_edges"):
        torchrl_env(ring, 2, max_edges=0)
    with refused("give BatchEnv max_edges"):
        joined_edge_index(torchrl_env(ring, 2).reset())


def test_a_torchrl_collector_resets_at_truncation(torchrl_env):
    from torchrl.collectors import Collector
    from torchrl.envs import RewardSum, TransformedEnv

    env = torchrl_env(make("lexicon"), 2, seed=0)
    summed = TransformedEnv(env, RewardSum([("agent", "reward")], reset_keys=["_reset"]))
    (after,) = (each["next"] for each in Collector(summed, frames_per_batch=32, total_frames=32))
    assert after["truncated"][..., 0].tolist() == [2 * ([False] * 7 + [True])] * 2
    assert not after["terminated"].any()
    second = after[:, ROUNDS:]["agent"]
    assert second["episode_reward"][:, -1].allclose(second["reward"].sum(1), atol=1e-5)


def test_a_torchrl_seed_replays_all_later_episodes(torchrl_env):
    env = torchrl_env(make("lexicon"), 2)

    def concepts(seed):
        env.set_seed(seed)
        return [env.reset()["agent", "observation"].tolist() for _ in range(2)]

    first, second = concepts(0)
    assert [first, second] == concepts(0) != concepts(1)
    assert first != second
    assert pickle.loads(pickle.dumps(env)).reset(seed=0)["agent", "observation"].tolist() == first


def test_torchrl_may_not_reset_or_step_some_worlds_only(torchrl_env):
    import torch

    env, some = torchrl_env(make("lexicon"), 2), torch.tensor([[True], [False]])
    with refused("'_reset' should mark them all"):
        env.reset(env.reset().set("_reset", some))
    with refused("'_step' should mark them all"):
        env.step(env.rand_action(env.reset()).set("_step", some[:, 0]))
    with refused("takes no network"):
        env.reset(options={"network": nx.cycle_graph(AGENTS)})


class LastAgent(gymnasium.Env):
    """SB3's checker takes only a single environment, so this is the last of a vector's."""

    def __init__(self, vector):
        self.vector = vector
        self.observation_space, self.action_space = vector.observation_space, vector.action_space

    def reset(self, seed=None, options=None):
        self.vector.seed(seed)
        return last_of(self.vector.reset()), self.vector.reset_infos[-1]

    def step(self, action):
        seen, rewards, dones, infos = self.vector.step(np.full(self.vector.num_envs, action))
        return last_of(seen), rewards[-1].item(), False, dones[-1].item(), infos[-1]


def last_of(observations):
    if isinstance(observations, dict):
        return {key: rows[-1] for key, rows in observations.items()}
    return observations[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "settings"), GAMES)
@pytest.mark.parametrize("masks", ["info", "observation"])
def test_sb3s_checker(sb3_env, name, settings, masks):
    from stable_baselines3.common.env_checker import check_env
    from stable_baselines3.common.vec_env import VecCheckNan

    env = make(name, **settings, masks=masks, observe=find_game(name).blocks)
    check_env(LastAgent(VecCheckNan(sb3_env(env, 3), raise_exception=True)))


@pytest.mark.parametrize(("name", "settings"), GAMES)
@pytest.mark.parametrize(("n_worlds", "more"), WORLDS)
@pytest.mark.parametrize("masks", ["info", "observation", "off"])
def test_each_sb3_world_is_pettingzoos(sb3_env, name, settings, n_worlds, more, masks):
    from sb3_contrib.common.maskable.utils import get_action_masks

    from conv_envs.adapters.sb3 import AgentsVecEnv

    def episode(vector, seed, actions, own=slice(None)):
        """All that the agents in `own` are given, but for the next episode's first observation."""

        def of_own(seen):
            return {key: seen[key][own] for key in seen} if masks == "observation" else seen[own]

        vector.seed(seed)
        given = [of_own(vector.reset()), vector.reset_infos[own]]
        for chosen in actions:
            given.append(get_action_masks(vector)[own])
            seen, rewards, dones, infos = vector.step(chosen)
            given += [None if dones.all() else of_own(seen), rewards[own], dones[own], infos[own]]
        assert all(info["TimeLimit.truncated"] for info in infos)
        return given

    env = make(name, **settings, **more, masks=masks)
    vector, alone = sb3_env(env, n_worlds), AgentsVecEnv(env)
    assert vector.observation_space == alone.observation_space
    assert vector.action_space == alone.action_space
    actions = np.random.default_rng(0).integers(env.core.n_actions, size=(ROUNDS, vector.num_envs))
    for world, seed in enumerate(seeds_of_worlds(4, n_worlds)):
        own = slice(world * AGENTS, (world + 1) * AGENTS)
        expected = episode(alone, seed, actions[:, own])
        np.testing.assert_equal(episode(vector, 4, actions, own), expected)


def test_an_sb3_model_seeds_the_worlds_and_each_episode_has_new_networks(sb3_env):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecMonitor

    def networks(seed, episodes):
        vector = VecMonitor(sb3_env(make("lexicon"), 2))
        model = MaskablePPO("MlpPolicy", vector, n_steps=ROUNDS, batch_size=72, seed=seed)
        model.learn(episodes * ROUNDS * vector.num_envs)
        assert {episode["l"] for episode in model.ep_info_buffer} == {ROUNDS}
        return [network.edges().tolist() for network in vector.batch.networks]

    first = networks(0, 1)
    assert networks(0, 1) == first
    assert first not in (networks(0, 2), networks(1, 1))


def test_sb3_reaches_the_batch(sb3_env):
    env = make("lexicon")
    env.max_cycles = 2
    vector, nothing = sb3_env(env, 2), np.zeros(2 * AGENTS, int)
    vector.reset()
    assert [vector.step(nothing)[2].all() for _ in range(4)] == [False, True] * 2
    vector.set_attr("max_cycles", 1)
    assert vector.step(nothing)[2].all()
    assert vector.get_attr("n_worlds", [0, 5]) == [2, 2]
    assert vector.env_method("scores", indices=0)[0]["efficacy"].shape == (2,)
    assert not vector.has_attr("nonsense")
    with refused("one for each of 18"):
        vector.step(nothing[:AGENTS])
    vector.set_options({"network": nx.cycle_graph(AGENTS)})
    with refused("takes no network"):
        vector.reset()


def test_a_recorder_stands_in_for_a_batch(torchrl_env, sb3_env):
    for_torchrl, for_sb3 = (Recorder(make("coordination").batched(2), hold=2) for _ in range(2))
    torchrl_env(for_torchrl).rollout(2 * ROUNDS, break_when_any_done=False)
    vector = sb3_env(for_sb3)
    vector.reset()
    for _ in range(2 * ROUNDS):
        vector.step(np.zeros(2 * AGENTS, int))
    for recorder in for_torchrl, for_sb3:
        recorder.finish()  # labels are private, so each episode of each world is a run
        assert [result.plays for result in recorder.results] == [ROUNDS * AGENTS] * 4


def test_what_is_no_game_or_batch_is_refused(adapt):
    env = LexiconGameEnv(n_agents=AGENTS, mean_degree=4)
    with refused("would skip this wrapper"):
        adapt(BaseParallelWrapper(env), 2)
    with refused("parallel API, or a batch"):
        adapt(parallel_to_aec(env), 2)
    with refused("the batch has 3"):
        adapt(env.batched(3), 2)
    with refused("n_worlds"):
        adapt(env, 0)
