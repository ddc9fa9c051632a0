"""What reaches the terminal."""

import json
import sys

import pytest
from click.testing import CliRunner
from experiments.support import LEARNERS, SMALL_FLAGS, write_study

from conv_experiments.cli import main

RUN = f"run coordination {SMALL_FLAGS}"
LOUD = """
import ctypes
print("chatter on import")

class Loud(Copier):
    def reset(self, network):
        super().reset(network)
        print("chatter in Python")
        ctypes.CDLL(None).puts(b"chatter in C")
        os.system("echo chatter from a program")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="calls the C library")
@pytest.mark.slow
def test_a_learners_prints_stay_off_standard_output(here, start):
    (here / "mine.py").write_text(LEARNERS + LOUD)
    write_study(here, 2, learner="mine:Loud")
    script = f"""
import contextlib
from conv_experiments.cli import main
sweep = "sweep study.toml --out out%d --jobs %d"
for line in sweep % (1, 1), sweep % (2, 2), "{RUN} --learner mine:Loud":
    with contextlib.suppress(SystemExit):
        main(line.split())
"""
    output, notes = start("-c", script).communicate()
    assert output.count("Converged") == 3, notes
    assert "chatter" not in output
    assert min(notes.count(f"chatter {how}") for how in ("in Python", "from a program")) == 5
    assert "chatter in C" in notes


def test_control_characters_never_reach_the_terminal(here, convzoo):
    text = "a\x1b]0;title\x07\x9b2J\u202e"
    (here / "mine.py").write_text(LEARNERS.replace('"out of luck"', ascii(text)))
    (here / "raise").touch()
    with write_study(here, 2, learner="mine:Moody", at_seed=0).open("a") as study:
        study.write(f"\n[[variants]]\nlabel = {json.dumps(text)}")
    (here / f"{text[-4:]}.txt").write_text("a b\nb c\n")
    run = ["run", "coordination", "--limit", "2", "--network", f"{text[-4:]}.txt"]
    for arguments, status in [
        (["sweep", "study.toml", "--out", "out", "--jobs", "1"], 1),
        (["sweep", text, "--out", "out"], 2),
        (run, 0),
        ([*run, "--json"], 0),
    ]:
        result = CliRunner().invoke(main, arguments, color=True)
        assert result.exit_code == status
        assert "2J" in result.output
        assert not set(result.output) & set("\x1b\x07\x9b\u202e")
    assert json.loads(result.stdout)["settings"]["network"] == run[-1]


def test_a_label_that_the_output_cannot_encode(here):
    study = 'game = "coordination"\n[[variants]]\nlabel = "café"\nlimit = 2'
    (here / "s.toml").write_text(study, "utf-8")
    result = CliRunner(charset="ascii").invoke(main, "sweep s.toml --out o --jobs 1")
    assert result.exit_code == 0
    assert r"caf\xe9" in result.stdout
