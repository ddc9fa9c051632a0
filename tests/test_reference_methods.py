"""The reference methods in examples/trainers/reference/, run as their users run them."""

import importlib
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from conv_experiments import load

pytestmark = pytest.mark.trainers

FOLDER = Path(__file__).parents[1] / "examples" / "trainers" / "reference"
SCRIPTS = ["independent_ppo", "recurrent_ppo", "graph_ppo", "mappo"]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Runs a script with one seed, and returns the score, efficacy and flipping runs it prints."""

    def run(script, *more):
        arguments = [str(tmp_path), "--tasks", "private-labels-v1", "--runs", "2", *more]
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(FOLDER / f"{script}.py"), run_name="__main__")
        printed = re.search(r"score (.+), efficacy (.+), (.+) runs", capsys.readouterr().out)
        return map(float, printed.groups())

    return run


@pytest.mark.parametrize("script", SCRIPTS)
def test_training_solves_a_task_that_the_untrained_policy_fails(script, run, tmp_path):
    score, efficacy, _ = run(script, "--seeds", "1", "--updates", "0")
    assert (score, efficacy) == (0, pytest.approx(0.25, abs=0.1))
    score, efficacy, flipping = run(script, "--seeds", "1")  # not every seed finds a convention
    assert score > 0.5 and efficacy > 0.95 and not flipping
    agents = 1500 if script == "independent_ppo" else 500
    assert set(load(tmp_path).runs["budget"]) == {0, 60 * 20 * agents}


def test_another_seed_earns_as_much_by_flipping_and_scores_nothing(run):
    score, efficacy, flipping = run("recurrent_ppo", "--seeds", "0")
    assert (score, flipping) == (0, 2)
    assert efficacy > 0.95


@pytest.mark.parametrize(
    ("script", "name"),
    list(zip(SCRIPTS, ["Independent", "Recurrent", "Graph", "Actor"], strict=True)),
)
def test_a_policy_acts_in_the_test_as_it_did_in_training_and_obeys_masks(script, name):
    import common
    import ppo
    import torch

    from conv_experiments import benchmark

    module = importlib.import_module(script)
    small = {"n_agents": 20, "mean_degree": 4, "observe": ("gist",), "rounds_per_episode": 5}
    batch = benchmark.make("clustered-lexicon-v1", 1, max_cycles=12, **small)
    model = getattr(module, name)(batch)
    module.train(model, batch, 1, seed=0)
    torch.manual_seed(0)
    _, masks, actions, _ = ppo.play(model, batch, seed=1)
    assert not masks.all()
    assert masks.gather(-1, actions[..., None]).all()

    torch.manual_seed(0)
    policy, seen = getattr(module, "GraphPolicy", common.Policy)(model, batch), batch.reset(1)
    policy.reset()
    if script == "graph_ppo":
        policy.connected(batch.edge_index)
    for expected in actions.numpy():
        chosen = policy(batch.flatten(seen)[0], seen.mask[0] != 0)
        np.testing.assert_array_equal(chosen, expected[0])
        seen, rewards = batch.step(chosen[None])
        policy.rewarded(rewards[0], seen.played[0])


def test_advantages_are_those_of_the_definition():
    import torch
    from ppo import GAMMA, LAMBDA, gae

    rewards, values = torch.tensor([1.0, -1, 2]), torch.tensor([0.5, 0, -2, 3])
    errors = [(1 - GAMMA) * rewards[t] + GAMMA * values[t + 1] - values[t] for t in range(3)]
    expected = [sum((GAMMA * LAMBDA) ** k * e for k, e in enumerate(errors[t:])) for t in range(3)]
    torch.testing.assert_close(gae(rewards, values), torch.stack(expected))


def test_samples_follow_the_softmax():
    import torch
    from common import masked, sample

    torch.manual_seed(0)
    logits = masked(torch.tensor([1.0, 3, 9, 6]).log().repeat(20_000, 1), [1, 1, 0, 1])
    assert (sample(logits).bincount() / 20_000).tolist() == pytest.approx(
        [0.1, 0.3, 0, 0.6], abs=0.015
    )
