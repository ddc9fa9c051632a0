"""A study's own tables, from the command line and from a study file."""

from dataclasses import replace
from pathlib import Path

import networkx as nx
import polars as pl
import pytest

from baselines.voter import Voter
from conv_agents import train
from conv_envs import PairwiseGameEnv
from conv_experiments import Study
from conv_experiments.planning.cell import with_later_settings
from conv_experiments.planning.inputs import Inputs
from conv_experiments.planning.trial import Trial
from conv_experiments.store.saved_cell import common_cell

STUDY = """
game = "pairwise"
[settings]
network = "calls.csv"
nodes = "people.csv"
encoding = "cp1252"
schedule = "contacts"
time_column = ["date", "time"]
time_format = "%d/%m/%Y"
[grid]
start = ["vote", { Ann = 0, Bo = 0, "Zoë" = 1 }]
"""


@pytest.fixture
def folder(here):
    (folder := Path("data")).mkdir()
    calls = "date,time,from,to\n01/03/2024,9:00,Ann,Bo\n02/02/2024,17:30,Bo,Zoë\n"
    (folder / "calls.csv").write_text(calls, "cp1252")
    (folder / "people.csv").write_text("id,vote\nZoë,1\nAnn,2\nBo,1\n", "cp1252")
    (folder / "study.toml").write_text(STUDY, "utf-8")
    return folder


def test_a_study_finds_its_tables_beside_it_and_carries_them(folder):
    by_vote, by_label = (each.trial for each in Study.load(folder / "study.toml").plan())
    (folder / "people.csv").unlink()
    assert by_vote.environment().network.pairs_in_order.tolist() == [[1, 2], [0, 1]]
    assert (by_vote.start.choices.tolist(), by_label.start.choices.tolist()) == (
        [1, 0, 0],
        [0, 0, 1],
    )
    assert (by_vote.settings["nodes"], by_vote.settings["time_column"]) == (
        "people.csv",
        "date,time",
    )


def test_a_start_by_label_in_a_studys_settings():
    settings = {"network": nx.path_graph("ab"), "start": {"b": 0, "a": 1}}
    (planned,) = Study("pairwise", settings=settings).plan()
    assert planned.trial.start.choices.tolist() == [1, 0]


def test_the_commands(folder, convzoo):
    flags = "--nodes data/people.csv --encoding cp1252 --time-column date,time"
    flags += " --time-format %d/%m/%Y"
    shown = convzoo(f"network data/calls.csv {flags} --json")
    assert shown["notes"][-1] == "from people.csv: node attributes 'vote'"
    flags += " --network data/calls.csv --schedule contacts --start vote --limit 2"
    assert "1 is action 0, 2 is action 1" in convzoo(f"run pairwise {flags}").stderr


def test_a_result_is_described_without_its_table_of_nodes(folder):
    tables = {"network": folder / "calls.csv", "nodes": folder / "people.csv"}
    env = PairwiseGameEnv(**tables, encoding="cp1252", weight="repeats")
    result = train(env, Voter(env), 0, limit=2, start="vote")
    (folder / "people.csv").unlink()
    assert common_cell("mine", [result], {}).settings["start"] == "vote"


def test_frames_and_directed_graphs_get_a_note():
    notes = []
    for network in pl.DataFrame({"from": [1], "to": [2]}), nx.DiGraph([(1, 2)]):
        Trial.resolve("pairwise", {"network": network}, Inputs(note=notes.append))
    assert ["ignored direction" in note for note in notes] == [True, True]


def test_a_cell_from_before_these_settings_keeps_its_key():
    graph = nx.Graph([(0, 1, {"time": 1})])
    cell = Trial.resolve("pairwise", {"network": graph, "schedule": "contacts"}).cell(0, 1)
    new = ["nodes", "time_format", "encoding", "action_names"]
    new += ["target", "burn_in", "record", "every", "events"]
    older = replace(cell, settings={k: x for k, x in cell.settings.items() if k not in new})
    assert with_later_settings(older).key == cell.key
    assert cell.settings["time_column"] == "time"
