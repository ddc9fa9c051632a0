"""The shipped benchmark, and adding a learner to a study."""

import json
from pathlib import Path

import networkx as nx
import polars as pl
from experiments.support import SMALL
from reference.support import refused

from baselines.sra import SRA
from conv_experiments import Study, load
from conv_experiments.planning.inputs import Inputs
from conv_experiments.report import rank

TASKS = Path(__file__).with_name("benchmark_tasks.json")


def test_a_task_never_changes_without_its_version():
    """A new setting may join a task at a default that changes nothing."""
    pinned, cells = json.loads(TASKS.read_text()), [x.cell for x in Study.load("benchmark").plan()]
    assert {cell.label for cell in cells} == pinned.keys()
    for cell in cells:
        assert (cell.settings | {"game": cell.game}).items() >= pinned[cell.label].items()


def test_an_added_learner_plays_wherever_it_can():
    class Untranslated(SRA):
        translates_words = False

    notes, study = [], Study.load("benchmark").with_learners(Untranslated, "q")
    cells = [each.cell for each in study.plan(Inputs(note=notes.append))]
    assert len(cells) == len(Study.load("benchmark").plan()) + 2
    played = [cell.label for cell in cells if cell.settings["learner"] == "Untranslated"]
    assert played == ["small-lexicon-v1", "lexicon-v1"]
    assert len(notes) == 12
    assert "doesn't play the pairwise game" in notes[2]
    assert "private labels" in notes[5]
    with refused("sra can play no part"):
        Study("coordination").with_learners("sra").plan()


def test_an_added_learner_sits_out_where_it_cannot_read_the_payoffs():
    hidden = {"label": "hidden", "labels": "private", "payoffs": [[4, 0], [3, 3]]}
    variants = [{"label": "plain"}, {"label": "groups", "mode": "multilateral"}, hidden]
    notes, study = [], Study("coordination", variants=variants).with_learners("logit")
    cells = [each.cell for each in study.plan(Inputs(note=notes.append))]
    assert [x.label for x in cells if x.settings["learner"] == "logit"] == ["plain"]
    assert ["reads the payoffs" in note for note in notes] == [True, True]
    with refused("logit can play no part"):
        Study("coordination", variants=variants[1:]).with_learners("logit").plan()
    with refused("reads the payoffs"):
        Study("coordination", settings={"learner": "logit", "mode": "multilateral"}).plan()


def test_an_added_learner_joins_a_lone_or_a_default_one():
    variants = [{"label": "default"}, {"label": "own", "learner": "q"}]
    study = Study("coordination", variants=variants).with_learners("hcr")
    assert [each.cell.settings["learner"] for each in study.plan()] == ["gist-q", "hcr", "q", "hcr"]


def test_a_users_module_is_found_where_they_are_and_ranked(here, convzoo):
    settings = "\n".join(f"{name} = {value}" for name, value in SMALL.items())
    (here / "elsewhere").mkdir()
    (here / "elsewhere/tasks.toml").write_text(
        f'game = "coordination"\n[settings]\n{settings}\n[grid]\nlearner = ["q", "gist-q"]\n'
        '[[variants]]\nlabel = "one"\n[[variants]]\nlabel = "two"\ngame = "pairwise"\n'
    )
    command = "sweep elsewhere/tasks.toml --learner mine:Copier --out out --jobs 1 --runs 2"
    assert "Median time to 90%" in convzoo(command).stdout
    assert len(load("out").runs) == 10
    classes = rank("out").filter(task="one").group_by("observes").agg("name")["name"]
    assert sorted(map(sorted, classes.to_list())) == [["gist-q", "mine:Copier"], ["q"]]


def test_a_sweep_of_some_tasks_leaves_the_others_as_they_are(here, convzoo):
    settings = "\n".join(f"{name} = {value}" for name, value in SMALL.items())
    (here / "tasks.toml").write_text(
        f'game = "coordination"\n[settings]\n{settings}\n[grid]\nlearner = ["q", "gist-q"]\n'
        '[[variants]]\nlabel = "one"\n[[variants]]\nlabel = "two"\ntested_among = "explorers"\n'
    )
    command = "sweep tasks.toml --out out --jobs 1 --task "
    convzoo(command + "one")
    assert set(load("out").runs["label"]) == {"one"}
    assert "Own reward" in convzoo(command + "two").stdout
    assert rank("out").group_by("task").agg(ranked=pl.count("rank")).sort("task").rows() == [
        ("one", 2),
        ("two", 0),
    ]
    assert "unknown task" in convzoo(command + "three", status=2).stderr


def test_an_added_learner_sits_out_where_it_would_lose_the_weights():
    weighted = {"label": "weighted", "network": nx.karate_club_graph(), "weight": "weight"}
    study = Study("coordination", variants=[{"label": "plain"}, weighted])
    cells = [each.cell for each in study.with_learners("collective").plan()]
    assert [x.label for x in cells if x.settings["learner"] == "collective"] == ["plain"]
