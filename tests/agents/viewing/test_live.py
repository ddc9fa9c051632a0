import io
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backend_bases import MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_webagg_core import FigureCanvasWebAggCore, FigureManagerWebAgg
from matplotlib.figure import Figure
from PIL import Image

from conv_agents import Agent, GistQ, LiveView, Mixed, as_learner, explore, train
from conv_agents.viewing.live_run import EFFICACY_COLUMN, Envelope, LiveRun
from conv_agents.viewing.screens import FRAMES_A_CHECK, Browser
from conv_agents.viewing.sliders import ranges_for
from conv_envs import InputError, NetworkCoordinationEnv
from conv_envs.rendering.picture import COLOURS


class Stubborn(Agent):
    choice: int = 0
    cost: float = 3.0

    def reset(self):
        pass

    def act(self, observation):
        return self.choice

    def learn(self, *experience):
        1 / self.cost


@pytest.fixture
def env():
    return NetworkCoordinationEnv(n_agents=60, mean_degree=8)


def view_of(env, learner, sliders=None, **options):
    figure = FigureCanvasAgg(Figure((10, 5.2), dpi=50)).figure
    return LiveView(figure, env, learner, sliders, 3, options)


def click(view, ax, along=0.5):
    for name in "button_press_event", "button_release_event":
        event = MouseEvent(name, view.figure.canvas, *ax.transAxes.transform((along, 0.5)), 1)
        view.figure.canvas.callbacks.process(name, event)


def pixels(view, colour):
    return int((np.asarray(view.figure.canvas.buffer_rgba())[..., :3] == colour).all(axis=2).sum())


def test_the_view_plays_the_run_of_train_and_its_buttons_steer_it(env):
    learner = GistQ(env)
    view = view_of(env, learner, {"epsilon": (0, 1)}, limit=40)
    history = train(env, learner, 3, limit=40, play_on=True).history  # which are both still free
    click(view, view.buttons["Step"].ax)
    assert view.run.moment.time == 1
    view.step(28)
    shares = view.run.shares.points()[1][::2]
    np.testing.assert_array_equal(shares[:, :2], history.shares[:30])
    np.testing.assert_array_equal(shares[:, EFFICACY_COLUMN], history.efficacy[:30])
    winner = history.shares[29].argmax()
    assert pixels(view, COLOURS[winner]) > 5 * pixels(view, COLOURS[1 - winner])
    assert history.adoption[30:40].min() > 0.85

    click(view, view.sliders["epsilon"].ax, along=0.99)
    view.step(10)
    assert view.run.moment.adoption < 0.7
    assert learner.epsilon == 0.05

    view.sliders["epsilon"].set_val(0.05)
    click(view, view.buttons["Reset"].ax)
    view.step(1000)
    assert view.run.has_ended
    np.testing.assert_array_equal(view.run.shares.points()[1][::2, :2], history.shares)


def test_sliders_reach_single_agents_in_a_mix_and_an_error_stops_the_view(env):
    stubborn = as_learner(Stubborn)
    learner = Mixed(env, [(stubborn(env), 0.5), (stubborn(env), 0.5)])
    view = view_of(env, learner, {"choice": (0, 1), "cost": (0, 5)})
    view.step(5)
    view.sliders["choice"].set_val(1)
    assert (view.run.moment.time, view.run.moment.shares.tolist()) == (0, [0, 1])
    view.sliders["cost"].set_val(0)
    with pytest.raises(ZeroDivisionError):
        view.step()
    view.step()
    assert view.run.moment.time == 0


def test_real_numbers_get_a_slider_by_default(env):
    assert {name: x[:2] for name, x in ranges_for(GistQ(env), None).items()} == {
        "epsilon": (0, 1),
        "alpha": (0, 1),
    }
    assert {name: x[:2] for name, x in ranges_for(as_learner(Stubborn)(env), None).items()} == {
        "cost": (0, 6)
    }


@pytest.mark.parametrize(
    ("sliders", "message"),
    [
        ({"epsilom": (0, 1)}, "Did you mean 'epsilon'"),
        ({"epsilon": (0, 2)}, "less than or equal to 1"),
        ({"epsilon": ["1", "0"]}, "lowest value first"),
        ({"epsilon": (0.5, 1)}, "should include its value, 0.05"),
        ({"epsilon": 1}, r"\(lowest, highest\)"),
        ({"alpha": (0, 1)}, "needs one number"),
        (["epsilon"], "should be a dict"),
    ],
)
def test_bad_sliders_are_refused(env, sliders, message):
    with pytest.raises(InputError, match=message):
        ranges_for(GistQ(env, alpha=np.full(60, 0.5)), sliders)


def test_a_colour_that_passes_to_another_convention_loses_its_past():
    env = NetworkCoordinationEnv(n_agents=60, mean_degree=8, n_actions=20)
    run = LiveRun(env, as_learner(Stubborn)(env, choice=17), 0, {})
    run.advance(3)
    assert run.names() == {0: "action 17"}
    for agent in run.learner.copies:
        agent.choice = 4
    run.advance(2)
    run.close()
    assert run.names() == {0: "action 4"}
    np.testing.assert_array_equal(run.shares.points()[1][::2, 0], [np.nan] * 3 + [1, 1])


def test_the_envelope_keeps_the_extremes_of_each_bin():
    values, envelope = np.random.default_rng(0).random((100, 2)), Envelope(2, n_bins=8)
    for row in values:
        envelope.append(row)
    places, bounds = envelope.points()
    assert places[::2].tolist() == [*range(0, 100, 16)]
    low, high = np.sort([bounds[::2], bounds[1::2]], axis=0)
    np.testing.assert_array_equal(low, np.minimum.reduceat(values, places[::2]))
    np.testing.assert_array_equal(high, np.maximum.reduceat(values, places[::2]))


def test_without_a_screen_it_says_so_and_leaves_no_figure(env):
    matplotlib.use("agg")
    figures = pyplot.get_fignums()
    with pytest.raises(InputError, match=r"no screen .*%matplotlib widget"):
        explore(env, GistQ(env))
    assert pyplot.get_fignums() == figures


def test_a_browser_gets_whole_frames_and_is_waited_for(env):
    figure, images, messages = Figure((10, 5.2), dpi=30), [], []
    manager = FigureManagerWebAgg(FigureCanvasWebAggCore(figure), 1)
    manager.web_sockets = [SimpleNamespace(send_binary=images.append, send_json=messages.append)]
    view = LiveView(figure, env, GistQ(env), seed=0)
    figure.canvas.draw()
    assert np.array(Image.open(io.BytesIO(images[-1])))[..., 3].min() > 250  # it has no holes

    browser = Browser(figure.canvas)
    figure.canvas.draw()
    for _ in range(2 * FRAMES_A_CHECK):
        assert not browser.is_behind
        browser.send_frame()
    assert browser.is_behind
    assert messages[-1] == {"type": "draw"}
    images.clear()
    figure.canvas.handle_event(messages[-1])
    assert not browser.is_behind
    assert not images  # a frame followed that message
    figure.canvas.handle_event(messages[-1])
    assert len(images) == 1  # but any other request is answered

    view.step()
    assert not figure.stale  # or each answer would draw all of it
    sent = np.array(Image.open(io.BytesIO(images[-1])), int)
    assert abs(sent - np.asarray(figure.canvas.buffer_rgba())[..., :3]).mean() < 3


def test_frames_slow_down_for_a_busy_browser_but_not_for_a_distant_one(monkeypatch):
    manager = FigureManagerWebAgg(FigureCanvasWebAggCore(Figure((1, 1), dpi=10)), 1)
    browser, clock = Browser(manager.canvas), SimpleNamespace(now=0)
    manager.canvas.draw()
    monkeypatch.setattr("conv_agents.viewing.screens.perf_counter", lambda: clock.now)

    def seconds_after(*delays):
        for delay in delays:
            for _ in range(FRAMES_A_CHECK):
                browser.send_frame()
            clock.now += delay
            manager.canvas.handle_event({"type": "draw"})
        return browser.frame_seconds

    assert seconds_after(0.2, 0.21, 0.2) == 0.04
    assert seconds_after(0.4, 0.4, 0.4) > 0.08
    assert seconds_after(*[0.2] * 10) == 0.04
