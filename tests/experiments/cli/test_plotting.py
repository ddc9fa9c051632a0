import matplotlib
import numpy as np
import pytest

import conv_agents
from conv_agents import train
from conv_experiments import Trial, load
from conv_experiments.report.figures import drawing

RUN = "run coordination --n-agents 30 --mean-degree 6"


def test_a_plot_shows_as_much_noise_late_as_early_and_changes_nothing_stored(convzoo, monkeypatch):
    drawn = []
    monkeypatch.setattr(drawing, "draw", lambda panels, *_: drawn.append(panels[0].lines[0]))
    line = f"{RUN} --limit 3000 --play-on"
    convzoo(f"{line} --out plotted --plot a.png")
    late = drawn[0].y[drawn[0].x > 1500]
    assert np.count_nonzero(np.diff(late)) > 200

    convzoo(f"{line} --out plain")
    assert load("plotted").series().equals(load("plain").series())
    assert "noise seems to fade" in convzoo(f"{line} --out plain --plot a.png").stderr


def test_live_shows_the_run_that_the_same_flags_would_play(convzoo, monkeypatch):
    calls = []
    monkeypatch.setattr(
        conv_agents, "explore", lambda *given, **named: calls.append((given, named))
    )
    convzoo(f"{RUN} --live --seed 5 --limit 9 --start 0.7,0.3 --slider alpha=0.1,0.9")
    (((env, learner, sliders), options),) = calls
    assert sliders == {"alpha": ["0.1", "0.9"]}
    values = {"n_agents": 30, "mean_degree": 6, "limit": 9, "start": [0.7, 0.3], "play_on": True}
    expected = Trial.resolve("coordination", values).run(5).history
    np.testing.assert_array_equal(train(env, learner, **options).history.shares, expected.shares)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--live", "no screen"),
        ("--live --runs 2", "can't go with --runs"),
        ("--live --slider epsilon", "NAME=LOW,HIGH"),
        ("--slider epsilon=0,1", "needs --live"),
    ],
)
def test_live_refuses_clearly(convzoo, flags, message):
    matplotlib.use("agg")
    assert message in convzoo(f"{RUN} {flags}", status=2).stderr
