import pickle

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.spatial.distance import pdist

from conv_agents import Animation, Consensus, train
from conv_envs import InputError, LexiconGameEnv, Network, NetworkCoordinationEnv
from conv_envs.rendering.layout import layout
from conv_envs.rendering.picture import COLOURS, OTHER, Palette
from conv_experiments.cli import main


def pixels(frame, colour):
    return int((frame == colour).all(axis=-1).sum())


def test_agents_take_their_actions_colour_in_a_fixed_layout():
    env = NetworkCoordinationEnv(n_agents=40, mean_degree=4, render_mode="rgb_array")
    env.reset(seed=0)
    env.core.step(np.zeros(40, int))
    united = env.render()
    env.core.step(np.arange(40) // 30)
    split = env.render()
    assert pixels(united, COLOURS[1]) == 0
    assert pixels(split, COLOURS[0]) / pixels(split, COLOURS[1]) == pytest.approx(3, rel=0.1)
    np.testing.assert_array_equal((united == 255).all(axis=-1), (split == 255).all(axis=-1))


def test_committed_agents_have_a_black_rim():
    frames = []
    for share in (0, 0.1):
        env = LexiconGameEnv(n_agents=40, committed_share=share, render_mode="rgb_array")
        env.reset(seed=0)
        frames.append(env.render())
    assert pixels(frames[0], 0) == 0 < pixels(frames[1], 0)


def test_a_lexicon_keeps_its_colour_when_the_ranking_changes():
    palette = Palette(LexiconGameEnv(n_concepts=2).settings)
    a, b, lone = [0, 1], [1, 0], [2, 3]
    assert palette.slots(np.array([a, a, a, b, b, lone], np.int32)).tolist() == [
        0,
        0,
        0,
        1,
        1,
        OTHER,
    ]
    assert palette.slots(np.array([b, b, b, b, a, a], np.int32)).tolist() == [1, 1, 1, 1, 0, 0]


def test_the_layout_keeps_communities_apart():
    graph = nx.relabel_nodes(nx.barbell_graph(20, 0), lambda node: node * 7 % 40)
    network = Network(range(40), *np.array(graph.edges).T)
    points = layout(network, gap=0.02)
    one, other = (points[np.arange(first, first + 20) * 7 % 40] for first in (0, 20))
    assert np.linalg.norm(one.mean(axis=0) - other.mean(axis=0)) > 4 * one.std(axis=0).max()


@pytest.mark.parametrize(("n_agents", "shuffled"), [(30, False), (2500, False), (200, True)])
def test_a_ring_is_drawn_as_a_ring_in_which_no_agent_hides_another(n_agents, shuffled):
    order = np.random.default_rng(0).permutation(n_agents) if shuffled else np.arange(n_agents)
    network = Network(range(n_agents), order, np.roll(order, 1))
    points = (layout(network, gap=0.01)[order] - 0.5) @ [1, 1j]
    assert 0.4 < abs(points).min() <= abs(points).max() < 0.501
    turns = np.angle(points / np.roll(points, 1))
    np.testing.assert_allclose(turns, np.sign(turns[0]) * 2 * np.pi / n_agents)
    assert pdist(np.column_stack([points.real, points.imag])).min() > 0.008


def test_a_grid_from_networkx_is_drawn_as_a_grid():
    network = Network.from_networkx(nx.grid_2d_graph(4, 10))
    points = layout(network, gap=0.01)
    np.testing.assert_allclose(abs(np.diff(points[network.edges()], axis=1)).sum(axis=2), 0.1)
    assert 0 < points.min() < points.max() < 1


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.star_graph(9), nx.Graph({0: [1], 2: []})])
def test_awkward_networks_are_drawn(graph):
    env = NetworkCoordinationEnv(network=graph, render_mode="rgb_array")
    env.reset(seed=0)
    env.core.step(np.zeros(len(graph), int))
    assert pixels(env.render(), COLOURS[0]) > 300 * len(graph)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(env)).render(), env.render())


def test_text_names_the_leading_conventions():
    env = NetworkCoordinationEnv(network=nx.path_graph(4), render_mode="ansi")
    env.reset(seed=0)
    env.core.step([1, 1, 1, 0])
    assert env.render().splitlines() == [
        "round 1: adoption 0.75, efficacy 0.67",
        "       3 agents: 1",
        "       1 agents: 0",
    ]


def test_an_animation_is_thinned_ends_on_the_last_state_and_changes_nothing(tmp_path):
    env = LexiconGameEnv(n_agents=30, mean_degree=4, n_concepts=3, n_words=3)
    animation = Animation(env)
    watched = train(env, Consensus(env), seed=0, limit=230, play_on=True, watch=animation)
    animation.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert 50 <= gif.n_frames <= 101
        gif.seek(gif.n_frames - 1)
        last = np.array(gif.convert("RGB"))
    assert sum(pixels(last, colour) > 1000 for colour in COLOURS[:OTHER]) == 1
    alone = train(env, Consensus(env), seed=0, limit=230, play_on=True)
    np.testing.assert_array_equal(watched.history.efficacy, alone.history.efficacy)


def test_too_many_agents_to_draw_are_refused_before_the_run(tmp_path):
    with pytest.raises(InputError, match="at most 50,000 agents"):
        Animation(NetworkCoordinationEnv(n_agents=60_000))
    with pytest.raises(InputError, match="nothing to save"):
        Animation(NetworkCoordinationEnv()).save(tmp_path / "run.gif")


def test_the_command_line_refuses_a_crowded_animation_before_it_plays(tmp_path):
    flags = ["--n-agents", "60000", "--limit", "1", "--animate", str(tmp_path / "run.gif")]
    outcome = CliRunner().invoke(main, ["run", "coordination", *flags])
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "at most 50,000 agents" in outcome.stderr
