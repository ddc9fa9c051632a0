"""What every command does about bad input, help and start-up."""

import itertools

import pytest
from experiments.support import LEARNERS, SMALL_FLAGS, stored, write_study

from conv_agents import GistQ
from conv_envs.game.registry import find_game, game_names
from conv_experiments.cli.run import offered_settings

RUN = f"run coordination {SMALL_FLAGS}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run lexikon", "Did you mean 'lexicon'"),
        ("run coordination --learner gistq", "Did you mean 'gist-q'"),
        ("run coordination --initiator-shar 1", "--initiator-share"),
        ("run coordination --n-words 3", "--n-words"),
        ("run coordination --initiator-share 1.5", "initiator_share should be less than or equal"),
        ("run coordination --rewire nan", "rewire should be"),
        ("run coordination --n-agents 10", "mean_degree"),
        ("run coordination --observe values", "needs the 'gist' block"),
        ("run coordination --param alpha", "NAME=VALUE"),
        ("run coordination --param alpha=much", "alpha should be"),
        ("run coordination --param alhpa=1", "Did you mean 'alpha'"),
        ("run coordination --param n_agents=30", "use --n-agents"),
        ("run coordination --param reach=2", "advice, which is off"),
        ("run coordination --limit 0", "limit should be"),
        ("run coordination --runs 0", "--runs"),
        ("run coordination --network absent.txt", "absent.txt"),
        ("run coordination --committed-share 1", "no agent to measure"),
        ("run coordination --plot a.txt --out out", ".png"),
        ("run coordination --plot mine.py/a.png --out out", "can't write"),
        ("run coordination --out mine.py/deeper", "can't make the folder"),
        ("sweep absent.toml --out out", "absent.toml"),
        ("report .", "no results"),
        ("reproduce gist --out out --only nothing", "nothing"),
    ],
)
def test_bad_input_gets_one_line(convzoo, line, message):
    result = convzoo(line, status=2)
    (error,) = [line for line in result.stderr.splitlines() if not line.startswith("Compiling")]
    assert message in error
    assert result.stdout == ""
    assert not stored("out")


@pytest.mark.parametrize("game", game_names())
def test_help_and_list_have_every_setting_that_the_game_takes(convzoo, game):
    texts = convzoo(f"run {game} --help").stdout, convzoo("list").stdout
    for name, text in itertools.product(offered_settings(find_game(game)), texts):
        assert f"--{name.replace('_', '-')} " in text
    assert convzoo("list --json")["learners"]["gist-q"]["defaults"][game] == GistQ.defaults(game)


def test_running_out_of_memory_is_one_line(here, convzoo):
    (here / "mine.py").write_text(
        LEARNERS.replace('ZeroDivisionError("out of luck")', "MemoryError")
    )
    (here / "raise").touch()
    notes = convzoo(f"{RUN} --learner mine:Moody --param at-seed=0", status=1).stderr
    assert "out of memory, where" in notes
    assert "Traceback" not in notes


@pytest.mark.slow
def test_light_commands_stay_light_and_compiling_is_announced(here, start):
    script = f"""
import contextlib, sys
from conv_experiments.cli import main
heavy = ["polars", "scipy.stats", "matplotlib", "networkx", "loky", "distributed"]
for line, more in [("--help", ["numpy"]), ("run lexicon --help", ["numba"]), ("{RUN}", [])]:
    with contextlib.suppress(SystemExit):
        main(line.split())
    assert not [name for name in heavy + more if name in sys.modules], line
for learner in ("Unkept", "Fresh"):
    print(learner, "now", file=sys.stderr)
    with contextlib.suppress(SystemExit):
        main(f"{RUN} --learner mine:{{learner}} --runs 2 --jobs 2".split())
"""
    process = start("-c", script)
    _, notes = process.communicate()
    assert process.returncode == 0, notes
    unkept, fresh = notes.partition("Unkept now")[2].split("Fresh now")
    assert (unkept.count("Compiling"), fresh.count("Compiling")) == (0, 1)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("run coordination --temperature 0.2", "--param temperature=VALUE"),
        ("run coordination --schedule edge", "--schedule is a setting of the pairwise game"),
        ("run effort", "my_module:MY_GAME"),
    ],
)
def test_a_natural_mistake_is_told_the_way(convzoo, line, advice):
    assert advice in convzoo(line, status=2).stderr


def test_a_list_among_the_settings_is_sent_to_the_grid(convzoo, here):
    write_study(here, 1, n_agents=[50, 100])
    assert "move it to [grid]" in convzoo("sweep study.toml --out out", status=2).stderr
