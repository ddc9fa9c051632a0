import runpy
import sys

import pytest
from experiments.support import LEARNERS, SMALL_FLAGS, small, stored

from conv_envs import InputError
from conv_experiments.planning.registry import find_learner


def test_a_module_is_known_by_its_files_and_loaded_with_what_it_now_imports(here):
    (here / "mine.py").write_text(
        LEARNERS.replace("0.02\n", "knobs.SLIP\n").replace("import os", "import os, knobs")
    )
    hashes = set()
    for slip in (0.1, 0.2):
        (here / "knobs.py").write_text(f"SLIP = {slip}")
        found = find_learner("mine:Copier")
        assert found.cls.defaults("coordination")["slip"] == slip
        hashes.add(found.hash)
    assert len(hashes) == 2
    with (here / "mine.py").open("a") as file:
        file.write("x = 1\n")
    assert find_learner("mine:Copier").hash not in hashes


def test_a_module_may_be_in_a_package_or_given_by_path(here):
    (here / "lab").mkdir()
    (here / "mine.py").rename(here / "lab/base.py")
    (here / "lab/new.py").write_text("from .base import Copier\nclass New(Copier): pass")
    assert find_learner("lab.new:New").cls.needs == ("gist",)
    assert find_learner("lab/base.py:Copier").cls.needs == ("gist",)


def test_a_module_named_like_an_installed_one_hides_nothing(here):
    (here / "mine.py").rename(here / "random.py")
    assert find_learner("random:Copier").cls.__name__ == "Copier"
    assert hasattr(sys.modules["random"], "shuffle")
    assert sys.path.index(str(here)) == len(sys.path) - 1


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "absent:Thing", "No module named 'absent'"),
        ("", "absent.py:Thing", "no file"),
        ("class Copier: pass", "mine:Copyer", "Did you mean 'Copier'"),
        ("class Plain: pass", "mine:Plain", "should be a subclass"),
        ("\n1 / 0", "mine:Thing", "mine.py, line 2: ZeroDivisionError"),
        ("def (", "mine:Thing", "SyntaxError"),
    ],
)
def test_a_module_that_fails_is_explained(here, source, name, message):
    (here / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        _ = find_learner(name).cls


def test_a_scripts_class_is_known_by_its_methods(here):
    def hashed(name, runs=10, step="x + 1"):
        (here / name).write_text(f"runs = {runs}\nclass Mine:\n def act(self, x): return {step}")
        return find_learner(runpy.run_path(name, run_name="__main__")["Mine"]).hash

    assert hashed("a.py") == hashed("b.py", runs=100) != hashed("c.py", step="x - 1")


def test_keywords_of_an_own_init_are_typed_and_recorded(convzoo):
    line = f"run coordination {SMALL_FLAGS} --learner mine:Keywords --json"
    settings = convzoo(f"{line} --param flips=2 --param hold=0.25")["settings"]
    assert (settings["flips"], settings["learner.hold"], settings["hold"]) == (2, 0.25, 2)
    assert len(small(learner="mine:Keywords", grid={"flips": [0, 1]}).plan()) == 2


@pytest.mark.slow
def test_a_script_without_a_main_guard_sends_its_class_to_workers(here, start):
    ending = (
        "from conv_experiments import Study, sweep\nprint('begun')\n"
        "settings = {'learner': Copier, 'n_agents': 30, 'limit': 20}\n"
        "print(len(sweep(Study('coordination', 4, settings=settings), 'out', jobs=2)))"
    )
    (here / "script.py").write_text(LEARNERS + ending)
    output, notes = start("script.py").communicate()
    assert output.split() == ["begun", "4"], notes
    assert stored("out") == 4


def test_a_foreign_baselines_package_hides_only_our_baselines(here, start):
    (here / "baselines").mkdir()
    (here / "baselines/__init__.py").touch()
    script = (
        "import sys\nsys.path.insert(0, '')\nfrom conv_experiments.cli import main\n"
        "from conv_experiments.planning.registry import find_learner\n"
        "print(find_learner('gist-q').name)\n"
        "main('run coordination --learner q'.split())"
    )
    process = start("-c", script)
    output, notes = process.communicate()
    assert (process.returncode, output) == (2, "gist-q\n")
    assert "hides our baselines" in notes


def test_without_torch_a_neural_learner_names_its_extra(convzoo, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "baselines.dqn", raising=False)
    (line,) = convzoo("run coordination --learner dqn", status=2).stderr.splitlines()
    assert "dqn needs the [torch] extra of convention-zoo" in line
    assert "[torch]" in convzoo("list --extras --json")["learners"]["dqn"]["unavailable"]


def test_listing_and_help_never_ask_for_torch(convzoo, monkeypatch):
    """With torch barred, any try would show as an error or as an unavailable learner."""
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in "baselines.dqn", "baselines.ppo":
        monkeypatch.delitem(sys.modules, module, raising=False)
    learners = convzoo("list --json")["learners"]
    assert learners["dqn"] == learners["ppo"] == {"extra": "the [torch] extra of convention-zoo"}
    assert "needs the [torch] extra" in convzoo("list").stdout
    convzoo("run coordination --help")
