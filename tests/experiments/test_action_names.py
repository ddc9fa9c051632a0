"""Names for actions, from the game's settings to what is printed, reported and exported."""

import json
from dataclasses import replace

import networkx as nx
import polars as pl
import pytest
from click.testing import CliRunner

from baselines.q_learning import QLearning
from conv_agents import train
from conv_envs import InputError, NetworkCoordinationEnv, PairwiseGameEnv
from conv_experiments import export_agents, load
from conv_experiments.cli import main
from conv_experiments.planning.cell import with_later_settings
from conv_experiments.planning.trial import Trial

SMALL = {"n_agents": 12, "network": "complete"}


@pytest.mark.parametrize("game", [NetworkCoordinationEnv, PairwiseGameEnv])
@pytest.mark.parametrize("given", [("Q", "M", "a, b"), ["Q", "M", "a, b"], 'Q, M,"a, b"'])
def test_the_names_give_the_number_of_actions(game, given):
    settings = game(**SMALL, action_names=given).settings
    assert (settings.action_names, settings.n_actions) == (("Q", "M", "a, b"), 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"action_names": "QM"}, "two or more names"),
        ({"action_names": ("Q", "M", "Q")}, "'Q' repeats"),
        ({"action_names": ("Q", "")}, "1 to 60 printable characters"),
        ({"action_names": ("Q", "M\n")}, "1 to 60 printable characters"),
        ({"action_names": ("Q", " M")}, "no space at either end"),
        ({"action_names": ("Q", "M" * 61)}, "1 to 60"),
        ({"action_names": (1, 2)}, "action_names should be a valid string"),
        ({"action_names": {"Q", "M"}}, "in order"),
        ({"action_names": "Q,M", "n_actions": 3}, "has 2 names, and n_actions is 3"),
        ({"action_names": "Q,M", "committed_choice": "X"}, "committed_choice 'X'. Allowed: M, Q"),
    ],
)
def test_bad_names(settings, message):
    with pytest.raises(InputError, match=message):
        PairwiseGameEnv(**SMALL, **settings)


def test_names_change_no_run_and_results_and_exports_use_them(tmp_path):
    def run(**settings):
        env = PairwiseGameEnv(**SMALL, committed_share=0.5, **settings)
        return train(env, QLearning(env), seed=0, limit=100)

    plain, named = run(committed_choice=1), run(committed_choice="=M", action_names="Q,=M")
    assert (named.history.adoption == plain.history.adoption).all()
    assert named.convention == plain.convention == (1,)
    assert (named.convention_name, plain.convention_name) == ("=M", "1")
    assert {*named.agents()["choice"]} == {"=M"}
    export_agents(named, tmp_path / "agents.csv")
    assert {*pl.read_csv(tmp_path / "agents.csv")["choice"]} == {"'=M"}  # and no formula
    export_agents(named, tmp_path / "agents.graphml")
    assert {x for _, x in nx.read_graphml(tmp_path / "agents.graphml").nodes("choice")} == {"=M"}


def test_a_start_and_a_target_may_be_given_by_name():
    env = PairwiseGameEnv(**SMALL, action_names="Q,M")

    def run(name, **options):
        start = dict.fromkeys(range(12), name) | {0: "M"}
        return train(env, QLearning(env, epsilon=0), seed=0, limit=5, start=start, **options)

    assert run("M").convention == (1,)  # though it is the first in sorted order
    assert run("M", target="Q").target == (0,)
    with pytest.raises(InputError, match="unknown action in start: 'm'"):
        run("m")
    with pytest.raises(InputError, match="unknown target 'X'"):
        run("M", target="X")


def test_a_stored_cell_from_before_the_names_keeps_its_key():
    cell = Trial.resolve("pairwise", SMALL).cell(0, 1)
    old = replace(cell, settings={k: x for k, x in cell.settings.items() if k != "action_names"})
    assert with_later_settings(old).settings == cell.settings
    assert with_later_settings(old).key == old.key == cell.key


def convzoo(*arguments):
    done = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_command_line_prints_them():
    run = "run pairwise --n-agents 12 --network complete --limit 80 --play-on --start 0,1"
    arguments = [*run.split(), "--action-names", "she,[he]", "--target", "[he]"]
    text = convzoo(*arguments)
    assert "Share of action [he]" in text
    assert text.count("action [he]") == 3  # also as the target and the convention
    printed = json.loads(convzoo(*arguments, "--json"))
    assert printed["summary"]["conventions"] == {"[he]": 1}
    assert printed["runs"][0]["convention_name"] == "[he]"


@pytest.mark.slow
def test_a_study_reports_them_as_text(tmp_path):
    (tmp_path / "study.toml").write_text(
        'game = "pairwise"\nruns = 2\n'
        '[settings]\nn_agents = 12\nnetwork = "complete"\nlimit = 80\nplay_on = true\n'
        'action_names = ["she", "<b>He"]\nstart = [0.0, 1.0]\ntarget = "<b>He"\n'
        "[grid]\nepsilon = [0.0, 0.01]\n"
    )
    convzoo("sweep", tmp_path / "study.toml", "--out", tmp_path / "out", "--jobs", 1)
    convzoo("report", tmp_path / "out")
    assert load(tmp_path / "out").runs["convention"].to_list() == ["<b>He"] * 4
    page = next((tmp_path / "out").rglob("*.html")).read_text()
    for words in "action &lt;b&gt;He: 2 runs", "Share of action she", "until action &lt;b&gt;He":
        assert words in page
    assert "<b>He" not in page
