"""A user's learner gets its stored runs back only if it still repeats them."""

import sys

import pytest
from experiments.support import LEARNERS, SMALL_FLAGS, contents, small, write_study

from conv_experiments import RunsFailed, load, run_seed, sweep

DIFFERS = "did not replay"
KNOB = "\nclass Knob(Copier):\n    def reset(self, network):\n        super().reset(network)\n"


def write_learner(here, slip, before=""):
    (here / "mine.py").write_text(f"{LEARNERS}\n{before}{KNOB}        self.slip = {slip}\n")


def script(before, slip):
    """The names of a script or a notebook that defines a learner."""
    names = {"__name__": "__main__"}
    exec(f"{LEARNERS}\n{before}{KNOB}        self.slip = {slip}\n", names)
    return names


def by_data_file(here):
    write_learner(here, "SLIP", "SLIP = float(pathlib.Path('slip.txt').read_text())")
    return "mine:Knob", lambda slip: (here / "slip.txt").write_text(str(slip))


def by_argument(here):
    names = script("import argparse\nargs = argparse.Namespace()", "args.slip")
    return names["Knob"], lambda slip: setattr(names["args"], "slip", slip)


@pytest.mark.parametrize("dependence", [by_data_file, by_argument])
def test_a_change_that_no_hash_sees_makes_a_new_cell_and_going_back_finds_the_old(
    here, capsys, dependence
):
    learner, set_slip = dependence(here)

    def swept(slip, runs=3, folder="out"):
        set_slip(slip)
        return sweep(small(runs, learner=learner), folder, jobs=1), capsys.readouterr().err

    first, _ = swept(0.1)
    second, notes = swept(0.4)
    assert DIFFERS in notes
    assert load("out").earlier_runs.equals(first)
    assert second["efficacy"].equals(swept(0.4, folder="fresh")[0]["efficacy"])
    assert not second["efficacy"].equals(first["efficacy"])
    for slip, runs in ((0.1, first), (0.4, second)):
        again, notes = swept(slip, runs=4)
        assert again[:3].equals(runs)  # down to their seconds
        assert DIFFERS not in notes
    assert len(load("out").cells) == 2


@pytest.mark.slow
def test_workers_play_a_class_with_the_values_that_it_now_uses(here, monkeypatch):
    (here / "lab_knobs.py").write_text("SLIP = 0.1")
    monkeypatch.syspath_prepend(here)
    learner = script("import lab_knobs", "lab_knobs.SLIP")["Knob"]
    sweep(small(learner=learner), "workers", jobs=1)
    sys.modules["lab_knobs"].SLIP = 0.4  # the file still says 0.1
    sweep(small(learner=learner), "workers", jobs=2)
    sweep(small(learner=learner), "here", jobs=1)
    assert load("workers").runs["efficacy"].equals(load("here").runs["efficacy"])
    assert len(load("workers").earlier_runs) == 3


def test_the_longest_run_is_replayed_so_a_late_change_shows(here, capsys):
    late = (
        "\nclass Late(Copier):\n    def act(self, observation):\n"
        "        self.time = getattr(self, 'time', 0) + 1\n"
        "        if self.time == int(pathlib.Path('from.txt').read_text()):\n"
        "            self.slip = 0.5\n        return super().act(observation)\n"
    )
    (here / "mine.py").write_text(LEARNERS + late)
    (here / "from.txt").write_text("0")
    study = small(8, learner="mine:Late", limit=200)
    times = sweep(study, "out", jobs=1)["t90"].fill_null(200)
    assert times[0] + 5 < times.max()
    (here / "from.txt").write_text(str(times.max() - 1))
    sweep(study, "out", jobs=1)
    assert DIFFERS in capsys.readouterr().err


def test_a_learner_that_cannot_replay_needs_the_option(here, convzoo):
    write_learner(
        here, "0.1 + np.random.default_rng().random() / 2; self.rng = np.random.default_rng()"
    )
    write_study(here, 3, learner="mine:Knob")
    line = "sweep study.toml --out out --jobs 1"
    convzoo(line)
    first = load("out").runs
    assert "3 stored, 1 to play" in convzoo(f"{line} --runs 4 --reuse-runs").stderr
    notes = convzoo(f"{line} --runs 2").stderr
    assert "use --reuse-runs" in notes
    assert "0 stored" in notes
    # Having forgotten the option once costs nothing.
    assert sweep("study.toml", "out", jobs=1, reuse_runs=True).equals(first)


def test_run_checks_its_folder_too(here, convzoo):
    learner, set_slip = by_data_file(here)

    def efficacies(slip, flags=""):
        set_slip(slip)
        line = f"run coordination {SMALL_FLAGS} --learner {learner} --runs 2 --json {flags}"
        return [run["efficacy"] for run in convzoo(line)["runs"]]

    low = efficacies(0.1, "--out out")
    assert efficacies(0.4, "--out out --reuse-runs") == low
    assert efficacies(0.4, "--out out") == efficacies(0.4) != low
    assert efficacies(0.1, "--out out") == low == load("out").runs["efficacy"].to_list()
    assert len(load("out").earlier_runs) == 2


def test_a_stored_run_that_now_fails_vouches_for_nothing(here):
    study = small(1, learner="mine:Moody", at_seed=run_seed(0, 0))
    first = sweep(study, "out", jobs=1)
    (here / "raise").touch()
    with pytest.raises(RunsFailed):
        sweep(study, "out", jobs=1)
    assert contents("out") == ([], [])
    (here / "raise").unlink()
    assert sweep(study, "out", jobs=1).equals(first)


def test_classes_from_one_factory_are_different_learners(here):
    learners = [script("", slip)["Knob"] for slip in (0.1, 0.4)]

    def efficacies(order):
        variants = [{"label": str(k), "learner": learners[k]} for k in order]
        runs = sweep(small(1, variants=variants), "out", jobs=1)
        return dict(runs.select("label", "efficacy").rows())

    first = efficacies([0, 1])
    assert first["0"] != first["1"]
    assert efficacies([1, 0]) == first
