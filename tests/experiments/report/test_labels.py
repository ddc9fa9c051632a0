"""Figures name things in words, and in the user's own if there are any."""

import itertools

import pytest
from reference.support import refused

from conv_experiments.report import write_report


@pytest.fixture
def grid(folder):
    for learner, share in itertools.product(("q", "gist-q=0.25+q=0.75"), (0.05, 1 / 3)):
        folder.add([5], learner=learner, initiator_share=share)
    return folder


def texts(panels):
    return [panel.title for panel in panels], [line.label for line in panels[0].lines]


def test_settings_and_mixes_are_put_in_words(grid, drawn):
    write_report(grid.path)
    assert texts(drawn["coordination-adoption"]) == (
        ["initiator share: 0.05", "initiator share: 0.333"],
        ["q", "25% gist-q + 75% q"],
    )


def test_the_command_takes_a_users_labels(grid, drawn, convzoo):
    labels = "--label q <Q> --label initiator_share p --label initiator_share=0.05 rare"
    convzoo(f"report {grid.path} {labels}")
    assert texts(drawn["coordination-adoption"]) == (
        ["rare", "p: 0.333"],
        ["<Q>", "25% gist-q + 75% q"],
    )
    assert drawn["coordination-time-by-initiator_share"][0].x_label == "p"


def test_labels_that_name_nothing_or_two_things_are_refused(grid):
    for labels, words in [
        ({"initiator-share": "p"}, "Did you mean 'initiator_share'"),
        ({"gist-q=0.25+q=0.75": "q"}, "a text of its own"),
        ({"q": ""}, "a text for each name"),
        (["Q-learning"], "a text for each name"),
    ]:
        with refused(words):
            write_report(grid.path, labels=labels)
    assert not (grid.path / "report.html").exists()


@pytest.mark.parametrize("typed", ["4.0,0.5;3.0,3.0", "4,0.5;3,3", "[[4, 0.5], [3, 3]]"])
def test_a_matrix_is_shown_briefly_and_labelled_in_any_spelling(folder, drawn, typed):
    for prize in 4.0, 40.05:
        folder.add([5], payoffs=[[prize, 0.5], [3.0, 3.0]])
    write_report(folder.path, labels={f"payoffs={typed}": "small"})
    (panel, *_) = drawn["coordination-adoption"]
    assert [line.label for line in panel.lines] == ["small", "payoffs: 40.05, 0.5; 3, 3"]
