"""The game of docs/guides/your-own-game.md, installed from outside, gets everything."""

import json
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from pettingzoo.test import parallel_seed_test
from reference.support import refused

from baselines.majority import Majority
from baselines.q_learning import QLearning
from conv_agents import GistQ, check_learner, train
from conv_envs import GameEnv, check_game
from conv_envs.checks.game_checks import CHECKS
from conv_envs.game.registry import find_game
from conv_experiments import Study, load, sweep
from conv_experiments.cli import main
from conv_experiments.report import summarise

PAGE = (Path(__file__).parents[3] / "docs/guides/your-own-game.md").read_text("utf-8")
SMALL = {"n_agents": 40, "mean_degree": 10}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The page's module and entry point, as pip would lay them out."""
    site = tmp_path / "site"
    (about := site / "effort-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: effort\nVersion: 1\n")
    group, name, target = re.search(r'entry-points\."(.*)"\]\n(\w+) = "(.*)"', PAGE).groups()
    (about / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    (site / "effort.py").write_text(re.search(r"effort.py -->\n```python\n(.*?)```", PAGE, re.S)[1])
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    forget()
    yield site
    forget()


def forget():
    sys.modules.pop("effort", None)
    find_game.cache_clear()


def convzoo(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_it_keeps_the_contract_and_pettingzoos_seed_test():
    assert check_game("effort") == list(CHECKS)
    parallel_seed_test(lambda: GameEnv("effort", **SMALL, max_cycles=5))


def test_a_worked_step():
    env = GameEnv("effort", network="ring", n_agents=4, mean_degree=2, cost=0.25)
    env.reset(seed=0)
    _, rewards, _, _, infos = env.step(dict(zip(env.agents, [2, 2, 1, 2], strict=True)))
    assert list(rewards.values()) == [1.5, 0.5, 0.75, 0.5]
    assert (infos["agent_0"]["effort"], infos["agent_0"]["adoption"]) == (1.75, 0.75)


def test_q_sinks_to_the_least_effort_and_an_untrained_q_does_not():
    env = GameEnv("effort", **SMALL)
    trained = train(env, QLearning(env), seed=0, limit=200)
    assert (trained.converged, trained.convention, trained.game) == (True, (0,), "effort")
    assert trained.metrics["effort"] < 0.3
    untrained = train(env, QLearning(env, alpha=0), seed=0, limit=200)
    assert (untrained.converged, untrained.metrics["effort"] > 0.6) == (False, True)


@pytest.mark.parametrize("learner", [QLearning, Majority, GistQ])
def test_bundled_learners_keep_their_contract_in_it(learner):
    assert ("effort", "routes") in check_learner(learner)


def test_the_pages_commands_and_the_listing():
    run, report = re.findall(r"^\$ convzoo (.*)", PAGE, re.MULTILINE)
    assert re.search(r"Converged +6 of 6.*Effort \(mean\)", convzoo(run), re.S)
    assert "Effort" in Path(convzoo(report).strip()).read_text("utf-8")
    assert "cost of one level of effort" in convzoo("run effort --help").lower()
    listed = json.loads(convzoo("list --json"))
    assert listed["games"]["effort"]["cost"] == 0.5
    assert "effort" in listed["learners"]["q"]["defaults"]
    assert "effort" not in listed["learners"]["collective"]["defaults"]


@pytest.mark.slow
def test_a_sweep_in_workers_stores_its_metric_and_committed_agents_work():
    grid = {"learner": ["q", "majority"], "committed_share": [0, 0.6]}
    settings = SMALL | {"limit": 60, "hold": 5, "committed_choice": 2}
    runs = sweep(Study("effort", 3, settings=settings, grid=grid), "out", jobs=2, quiet=True)
    assert (len(runs), runs["effort"].null_count()) == (12, 0)
    assert runs.filter(learner="majority", committed_share=0.6)["committed_won"].all()
    means = runs.group_by("cell", maintain_order=True).agg(pl.col("effort").mean())["effort"]
    assert summarise("out")["effort"].to_list() == pytest.approx(means.to_list())


def test_runs_of_an_edited_game_are_not_reused(installed, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    study = Study("effort", 2, settings=SMALL | {"limit": 20})
    sweep(study, "out", jobs=1, quiet=True)
    source = installed / "effort.py"
    source.write_text(source.read_text().replace("laziest) -", "laziest) +"))
    forget()
    sweep(study, "out", jobs=1, quiet=True)
    monkeypatch.setattr(import_module("effort").EffortRules, "metrics", lambda *_: {"effort": 9})
    assert sweep(study, "out", jobs=1, quiet=True)["effort"].to_list() == [9, 9]
    assert len(load("out").earlier_runs) == 4


def test_it_has_a_pettingzoo_id():
    script = (
        "import conv_envs, pettingzoo\n"
        "print(pettingzoo.make('aec', 'convention_zoo/effort-v0', cost=2).unwrapped.settings.cost)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2.0\n"


@pytest.mark.parametrize("name", ["limit", "seed", "effort"])
def test_a_setting_that_is_named_like_an_option_or_a_metric_is_refused(installed, name):
    module = installed / "effort.py"
    module.write_text(module.read_text().replace("cost", name))
    with refused(name, "another name"):
        sweep(Study("effort", runs=1, settings=SMALL), "results", jobs=1)
    result = CliRunner().invoke(main, ["run", "effort"])
    assert result.exit_code != 0
    assert "another name" in result.output


def test_a_broken_game_is_named_and_spoils_no_other(installed):
    (installed / "effort.py").write_text("EFORT = 1")
    with refused("'effort' can't be loaded", "EFFORT"):
        GameEnv("effort")
    assert "coordination" in convzoo("list")


def test_payoffs_without_who_played_are_named(monkeypatch):
    game = find_game("effort")
    monkeypatch.setattr(game.rules_type, "payoffs", lambda self: self.actions * 1.0)
    env = GameEnv(game, **SMALL)
    with refused("payoffs() should return (rewards, played)"):
        train(env, QLearning(env), seed=0)
