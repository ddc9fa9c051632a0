"""A game that isn't packaged is swept like any other, and its folder opens without it."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from experiments.support import SMALL, contents
from reference.support import refused

from baselines.q_learning import QLearning
from conv_agents import train
from conv_envs import GameEnv
from conv_envs.game.registry import find_game
from conv_experiments import Study, load, sweep
from conv_experiments.planning.games import locate_game
from conv_experiments.report import summarise, write_report
from conv_experiments.report.analysis.frames import samples_in

PAGE = (Path(__file__).parents[3] / "docs/guides/your-own-game.md").read_text("utf-8")
EFFORT = re.search(r"effort.py -->\n```python\n(.*?)```", PAGE, re.S)[1]
SCRIPT = f"""{EFFORT}
from conv_experiments import Study, sweep
sweep(Study(EFFORT, 2, settings={SMALL}, grid={{"cost": [0.1, 0.9]}}), "out", jobs=2)
"""
TAXED = """
class Taxed(EffortSettings):
    tax: float = setting(0.0, "on a cost")
    def idle(self):
        return super().idle() | ({} if self.cost else {"tax": "a cost"})
    def chance_of_winning(self):
        return 0.25

TAXED = GameSpec("taxed", "", Taxed, EffortRules, time_unit="<b>day", metrics=("effort",))
"""


@pytest.fixture(autouse=True)
def module(here):
    (here / "effort.py").write_text(EFFORT + TAXED)
    yield here / "effort.py"
    sys.modules.pop("effort", None)


def study(game="effort:EFFORT", runs=2):
    return Study(game, runs, settings=SMALL, grid={"cost": [0.1, 0.9]})


def test_a_sweep_plays_what_train_does():
    runs = sweep(study(), "out", jobs=1, quiet=True)
    for row in runs.to_dicts():
        env = GameEnv(
            locate_game("effort:EFFORT").spec, n_agents=20, mean_degree=4, cost=row["cost"]
        )
        result = train(env, QLearning(env), row["seed"], limit=30, hold=2)
        assert (row["game"], row["time"]) == ("effort", result.time)
        assert row["effort"] == result.metrics["effort"]


@pytest.mark.slow
def test_workers_play_a_scripts_game_and_another_process_resumes(here, start, drawn):
    (here / "script.py").write_text(SCRIPT)
    assert "0 stored, 4 to play" in start("script.py").communicate()[1]
    (here / "script.py").write_text(
        SCRIPT.replace("EFFORT, 2", "EFFORT, 3").replace("jobs=2", "jobs=1")
    )
    assert "4 stored, 2 to play" in start("script.py").communicate()[1]
    expected = sweep(study(runs=3), "other", jobs=1, quiet=True).drop("cell", "seconds")
    assert load("out").runs.drop("cell", "seconds").equals(expected)
    assert "Effort" in write_report("out").read_text("utf-8")


def test_a_study_file_finds_the_game_beside_it_and_workers_get_it(here, module, convzoo):
    sweep(study(), "expected", jobs=1, quiet=True)
    (here / "lab").mkdir()
    module.rename(here / "lab/effort.py")
    lines = ['game = "effort:EFFORT"', "runs = 2", "grid.cost = [0.1, 0.9]", "[settings]"]
    (here / "lab/study.toml").write_text("\n".join(lines + [f"{k}={v}" for k, v in SMALL.items()]))
    assert "Effort" in convzoo("sweep lab/study.toml --out out --jobs 2").stdout
    assert contents("out") == contents("expected")


def test_an_edit_starts_new_cells(module):
    before = sweep(study(), "out", jobs=1, quiet=True)
    assert sweep(study(), "out", jobs=1, quiet=True).equals(before)
    module.write_text(EFFORT.replace("clip(0).mean()", "clip(0).mean() + 10"))
    after = sweep(study(), "out", jobs=1, quiet=True)
    assert after["effort"].to_list() == (before["effort"] + 10).to_list()
    assert len(load("out").earlier_runs) == 4


def test_a_change_that_no_hash_sees_is_found_by_a_replay(here, module, capsys):
    module.write_text(EFFORT.replace("clip(0).mean()", "size * 0 + len(Path('bonus').read_text())"))
    module.write_text("from pathlib import Path\n" + module.read_text())
    for bonus in "x", "xx":
        (here / "bonus").write_text(bonus)
        assert set(sweep(study(), "out", jobs=1)["effort"]) == {len(bonus)}
    assert "or the game, or something that it uses, has changed" in capsys.readouterr().err


def test_the_folder_is_reported_once_the_game_is_gone(module, drawn):
    settings = SMALL | {"committed_share": 0.1, "tax": 0.5}
    sweep(Study("effort:TAXED", 2, 0, settings, {"cost": [0, 0.5]}), "out", jobs=1, quiet=True)
    module.write_text("raise SystemExit('the store ran my code')")
    assert load("out").axes == ["cost"]  # and not tax, which is None where it is idle
    assert summarise("out")["chance_of_winning"].to_list() == [0.25, 0.25]
    page = write_report("out").read_text("utf-8")
    assert "in &lt;b&gt;days" in page
    assert "<b>day" not in page
    assert drawn["taxed-adoption"][0].x_label == "Time (<b>days)"


def test_convzoo_run_takes_it_and_cells_of_two_versions_share_a_report(module, convzoo, drawn):
    line = "run effort:EFFORT --n-agents 20 --mean-degree 4 --limit 9 --out out --json --cost"
    assert convzoo(f"{line} 0.2 --plot plot.png")["settings"]["cost"] == 0.2
    module.write_text(EFFORT.replace('{"effort"', '{"toil"').replace('("effort",)', '("toil",)'))
    convzoo(f"{line} 0.3")
    convzoo("report out")
    assert summarise("out").select("effort", "toil").null_count().row(0) == (1, 1)


def test_an_installed_games_spec_is_that_game():
    by_name, by_spec = (Study(x).plan()[0].cell for x in ("lexicon", find_game("lexicon")))
    assert by_name == by_spec


def test_a_stored_name_leads_no_figure_out_of_the_folder(folder):
    cell = replace(study().plan()[0].cell, game="../up", planned=1)
    folder.add_cell(cell, ["unfinished"])
    assert samples_in(folder.path)[0].kind.file_prefix == "___up"


def test_refusals():
    spec = locate_game("effort:EFFORT").spec
    twin = [{"label": "a"}, {"label": "b", "game": replace(spec, time_unit="day")}]
    for bad, words in [
        (Study("effort:EFORT"), "unknown GameSpec in effort.py: 'EFORT'. Did you mean 'EFFORT'?"),
        (Study("efort:EFFORT"), "can't load the game efort:EFFORT"),
        (Study(spec.rules), "game should be a game's name, my_module:MY_GAME, or a GameSpec"),
        (Study(replace(spec, name="lexicon")), "an installed game is named 'lexicon'"),
        (Study(replace(spec, name="a/b")), "letters, digits"),
        (Study(spec, variants=twin), "two of the study's games are named 'effort'"),
    ]:
        with refused(words):
            bad.plan()
