import pytest
from experiments.support import contents, small

import conv_agents
from conv_envs import InputError
from conv_experiments import RunsFailed, load, run_seed, sweep


@pytest.fixture
def played(monkeypatch):
    """The seed of each run that this process plays."""
    seeds, train = [], conv_agents.train

    def counted(env, learner, seed, **options):
        seeds.append(seed)
        return train(env, learner, seed, **options)

    monkeypatch.setattr(conv_agents, "train", counted)
    return seeds


@pytest.mark.slow
def test_workers_order_and_other_cells_change_nothing(here):
    (here / "net.txt").write_text("".join(f"{i} {(i * i + 1) % 23}\n" for i in range(40)))
    grid = {"learner": ["q", "mine:Copier"], "network": ["random", "net.txt"]}
    sweep(small(6, grid=grid), "workers", jobs=2)
    sweep(small(2, learner="mine:Copier", network="net.txt"), "grown", jobs=1)
    runs = sweep(small(6, grid=grid), "grown", jobs=1)
    assert contents("workers") == contents("grown")
    assert runs["seed"].to_list() == [run_seed(0, run) for run in range(6)] * 4


def test_only_missing_runs_are_played(here, played):
    def plays(study):
        played.clear()
        return len(sweep(study, "out", jobs=1)), len(played)

    assert plays(small(3)) == (3, 3)
    assert plays(small(3)) == (3, 0)
    assert plays(small(5)) == (5, 2)
    assert plays(small(5, grid={"alpha": [0.5, 0.1]})) == (10, 5)
    assert plays(small(2)) == (2, 0)
    assert plays(small(5, variants=[{"label": "a"}, {"label": "b", "runs": 6}])) == (11, 1)
    assert plays(small(5, seed=1)) == (5, 5)
    assert plays(small(5, alpha=0.1)) == (5, 0)


def test_a_run_that_raises_is_no_result_and_is_tried_again(here, played):
    study = small(4, learner="mine:Moody", at_seed=run_seed(0, 1))
    (here / "raise").touch()
    with pytest.raises(RunsFailed, match=r"1 run.*ZeroDivisionError: out of luck"):
        sweep(study, "out", jobs=1)
    assert load("out").runs["run"].to_list() == [0, 2, 3]
    assert load("out").failures["run"].to_list() == [1]
    (here / "raise").unlink()
    assert sweep(study, "out", jobs=1)["run"].to_list() == [0, 1, 2, 3]
    assert len(played) == 6  # with one replay
    assert load("out").failures.is_empty()


def test_a_bad_study_touches_nothing(here):
    with pytest.raises(InputError, match="alpha"):
        sweep(small(grid={"alpha": [0.1, 7]}), "out")
    assert not (here / "out").exists()
