"""The examples really learn. With three actions or words, chance earns -1/3 a play."""

import pytest

pytestmark = [
    pytest.mark.trainers,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested"),
]


def assert_reward_rose(run):
    assert run.rewards[:30].mean() < 0
    assert run.rewards[-120:].mean() > 0.6
    assert len(run.training.history.time) * run.env.settings.rounds_per_unit == len(run.rewards)


@pytest.mark.parametrize("library", ["sb3", "torchrl"])
def test_coordination(library, run_example):
    run = run_example(f"{library}_coordination")
    assert_reward_rose(run)
    assert run.training.t90 > 0
    assert (run.trained.adoption, run.trained.efficacy) == (1, 1)


@pytest.mark.parametrize("library", ["sb3", "torchrl"])
def test_lexicon(library, run_example):
    run = run_example(f"{library}_lexicon")
    assert_reward_rose(run)
    assert run.open_share < 0.8  # there were masks to obey
    assert run.barred == 0
    assert not run.training.spoken
    assert (run.trained.adoption, run.trained.specificity, run.trained.efficacy) == (1, 1, 1)
    if library == "torchrl":  # the agents began apart, so their agreement was learned
        assert run.training.history.adoption[0] <= 0.5
        assert not run.model.logits.share_params
