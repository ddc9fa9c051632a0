from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from conv_agents import GistQ, train
from conv_envs import NetworkCoordinationEnv


def drawn(result):
    figure = Figure()
    assert result.plot(figure.add_subplot()) is figure
    return {line.get_label(): line.get_xydata().T for line in figure.axes[0].lines}


def test_every_entry_of_the_history_is_drawn():
    env = NetworkCoordinationEnv(n_agents=30, mean_degree=6)
    result = train(env, GistQ(env), seed=0, limit=1500, play_on=True)
    history, lines = result.history, drawn(result)
    np.testing.assert_array_equal(lines["action 1"], [history.time, history.shares[:, 1]])
    np.testing.assert_array_equal(lines["efficacy"][1], history.efficacy)
    assert lines["90% reached"][0][0] == result.t90

    lines = drawn(replace(result, history=replace(history, shares=None), t90=None))
    assert [*lines] == ["adoption", "efficacy"]
    np.testing.assert_array_equal(lines["adoption"][1], history.adoption)


def test_names_of_actions_stay_text():
    env = NetworkCoordinationEnv(n_agents=30, mean_degree=6, action_names=["$^^$", "_b"])
    figure = train(env, GistQ(env), seed=0, limit=5).plot(Figure().add_subplot())
    figure.draw_without_rendering()
    texts = [text.get_text() for text in figure.axes[0].get_legend().texts]
    assert texts[:2] == ["action $^^$", "action _b"]
