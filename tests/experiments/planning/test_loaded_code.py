"""A sweep plays the code and the values that are written, and stores its runs under those."""

import importlib
import pickle
import sys

import pytest
from experiments.support import LEARNERS, SMALL, contents, small
from reference.support import refused

from conv_agents import GistQ, TeacherStudent
from conv_experiments import Trial, load, sweep
from conv_experiments.planning.registry import find_learner
from conv_experiments.planning.user_classes import pickled_with_users_code

HELPED = """
import lab_helper

class Helped(Copier):
    def reset(self, network):
        super().reset(network)
        self.slip = lab_helper.slip(self.seed)
"""
HELPER = "RARE = {rare}\ndef slip(seed):\n    return RARE if seed == -1 else {usual}\n"
RULED = """
import numba
import lab_helper
from baselines.q_learning import QLearning
from conv_agents import rule

@numba.njit
def rate():
    return lab_helper.RARE

class Ruled(QLearning):
    @rule
    def learn(self, i, step, bits):
        self.q[i, 0, step.action] += rate() * (step.reward - self.q[i, 0, step.action])
"""


@pytest.fixture
def lab(here, monkeypatch):
    """Writes a helper module, beside a learner that calls it. Both can be imported."""

    def write(rare=0.1, usual=0.02):
        (here / "lab_helper.py").write_text(HELPER.format(rare=rare, usual=usual))

    (here / "lab.py").write_text(LEARNERS + HELPED + RULED)
    write()
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    for name in "lab", "lab_helper":
        sys.modules.pop(name, None)


def played(learner, folder="out", jobs=1):
    return sweep(small(learner=learner), folder, jobs=jobs, quiet=True)


def test_an_edit_to_a_helper_module_begins_a_new_cell_although_the_runs_would_replay(lab):
    first = played("lab:Helped")
    lab(rare=0.3)
    assert played("lab:Helped")["efficacy"].equals(first["efficacy"])
    assert load("out").earlier_runs.equals(first)
    lab()
    assert played("lab:Helped").equals(first)


def test_an_imported_class_is_refused_until_its_edited_helper_is_reloaded(lab):
    learner = importlib.import_module("lab").Helped
    first = played(learner)
    lab(usual=0.4)
    with refused("lab_helper.py has been edited", "reload"):
        played(learner)
    importlib.reload(sys.modules["lab_helper"])
    assert not played(learner)["efficacy"].equals(first["efficacy"])
    assert load("out").earlier_runs.equals(first)


def test_a_method_that_was_added_to_the_file_is_missed_by_name(lab, here):
    learner = importlib.import_module("lab").Helped
    added = "    def findings(self):\n        return {}\n"
    (here / "lab.py").write_text(LEARNERS + HELPED + added + RULED)
    with refused("lab.py has been edited", "Helped.findings"):
        played(learner)


def test_runs_with_a_number_that_was_not_reloaded_are_not_taken_for_the_new_ones(lab):
    learner = importlib.import_module("lab").Helped
    lab(rare=0.3)
    old = played(learner)
    importlib.reload(sys.modules["lab_helper"])
    played(learner)
    assert load("out").earlier_runs.equals(old)


def test_the_rest_of_a_script_and_a_counter_may_change_but_not_a_function_that_it_calls():
    def hashed(before, slip):
        names = {"__name__": "__main__"}
        helper = f"def slip(seed):\n    global CALLS\n    CALLS += 1\n    return {slip}\n"
        learner = HELPED.replace("import lab_helper", helper).replace("lab_helper.", "")
        exec(before + LEARNERS + learner, names)
        return find_learner(names["Helped"]).hash

    assert (
        hashed("CALLS = 0", 0.1) == hashed("RUNS = 5\nCALLS = 9", 0.1) != hashed("CALLS = 0", 0.2)
    )


def test_a_compiled_helper_plays_its_present_values_here_and_in_workers(lab):
    learner = importlib.import_module("lab").Ruled
    first = played(learner)
    sys.modules["lab_helper"].RARE = 0.9
    assert not played(learner)["efficacy"].equals(first["efficacy"])
    sent = pickle.loads(pickled_with_users_code(sys.modules["lab"].rate))
    sys.modules["lab_helper"].RARE = 0.5
    assert sent() == 0.9


@pytest.mark.slow
def test_a_changed_default_is_played_and_stored_with_any_number_of_jobs(here, monkeypatch):
    def swept(folder, jobs, **given):
        sweep(small(learner="gist-q", advice=True, **given), folder, jobs=jobs, quiet=True)
        return contents(folder)

    expected = swept("given", 1, alpha=0.01, ask_budget=1)
    assert expected != swept("usual", 1)
    monkeypatch.setattr(GistQ, "alpha", 0.01)
    monkeypatch.setattr(TeacherStudent, "ask_budget", 1)
    assert swept("here", 1) == swept("workers", 2) == expected


def test_a_trial_keeps_the_defaults_that_its_settings_name(monkeypatch):
    trial = Trial.resolve("coordination", SMALL | {"learner": "gist-q"})
    before = trial.run(0).efficacy
    monkeypatch.setattr(GistQ, "epsilon", 0.9)
    assert trial.run(0).efficacy == before


def test_a_trial_reads_the_defaults_only_once(monkeypatch):
    trial, calls = Trial.resolve("coordination", SMALL | {"learner": "gist-q"}), []
    defaults = GistQ.defaults
    monkeypatch.setattr(GistQ, "defaults", lambda game: calls.append(game) or defaults(game))
    for seed in range(3):
        trial.run(seed)
    assert len(calls) == 1


def test_a_worker_refuses_an_installed_class_that_was_changed_only_in_memory(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(GistQ, "findings", lambda self: {}, raising=False)
        sent = pickle.dumps(find_learner(GistQ))
    with refused("gist-q", "not what the study began with", "jobs=1"):
        pickle.loads(sent).load()
