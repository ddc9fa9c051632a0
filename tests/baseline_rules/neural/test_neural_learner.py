"""The contract, learning against an untrained control, and what users can get wrong."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from conv_agents import check_learner, evaluate, train
from conv_agents.contract.checks import CHECKS
from conv_envs import GameEnv, InputError, LexiconGameEnv, NetworkCoordinationEnv, PairwiseGameEnv
from conv_envs.game.registry import find_game, game_names, installed_games
from conv_experiments.cli import main

pytestmark = pytest.mark.trainers

ROOT = Path(__file__).parents[3]


def small(**settings):
    return NetworkCoordinationEnv(**{"n_agents": 40, "mean_degree": 10} | settings)


def test_the_contract(kind):
    often = {"train_frequency": 6} if kind.__name__ == "DQN" else {"num_steps": 6}
    settings = {game: {"observe": "gist"} for game in game_names()}
    passed = check_learner(kind, often | {"gamma": 0.5, "hidden_size": 4}, settings=settings)
    assert {*passed} == {(game, check) for game in game_names() for check in CHECKS}


def test_the_clauses_that_sharing_and_messages_could_break(kind):
    parameters = {"shared": True, "messages": True, "hidden_size": 4}
    settings = {game.name: {"observe": game.blocks} for game in installed_games()}
    skip = CHECKS.keys() - {"ties", "pickling", "measuring", "probabilities"}
    assert len(check_learner(kind, parameters, settings=settings, skip=skip)) == 4 * len(settings)


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [({}, {}), ({"observe": "gist", "labels": "private"}, {"shared": True, "messages": True})],
    ids=["own", "shared"],
)
def test_a_convention_emerges_and_without_learning_none(kind, settings, parameters):
    env = small(**settings)
    result = train(env, kind(env, **parameters), seed=0, limit=800, hold=20)
    assert result.converged
    control = train(env, kind(env, learning_rate=0, **parameters), seed=0, limit=result.t90 + 100)
    assert not control.converged and not control.agreed_at_start
    assert control.efficacy == pytest.approx(0.5, abs=0.05)
    assert np.nanmax(result.history.logs["loss"]) > 0


def test_the_policy_names_every_concept_as_the_committed_agents_do(kind):
    env = LexiconGameEnv(
        **{"n_agents": 20, "mean_degree": 10, "n_concepts": 3, "n_words": 3, "observe": "gist"},
        committed_share=0.5,
        committed_choice=(2, 0, 1),
    )
    result = train(env, kind(env), seed=0, limit=100, hold=5)
    control = train(env, kind(env, learning_rate=0), seed=0, limit=20, hold=5)
    assert (result.convention, result.converged) == ((2, 0, 1), True)
    assert control.history.adoption.max() < 0.6


def test_drivers_learn_who_goes_and_who_yields(kind):
    env = PairwiseGameEnv(
        n_agents=20, network="complete", roles=True, payoffs="-1,3;2,1", observe="partner"
    )
    result = train(env, kind(env), seed=0, limit=1500, hold=20)
    assert result.converged and result.convention in [(0, 1), (1, 0)]
    assert not train(env, kind(env, learning_rate=0), seed=0, limit=result.time + 50).converged


def test_what_was_learned_can_be_pickled_frozen_and_resumed(kind):
    env = small(observe="gist")
    learner = kind(env)
    convention = train(env, learner, seed=0, limit=800).convention
    copy, steps = pickle.loads(pickle.dumps(learner)), learner.mlps.steps.clone()
    frozen = evaluate(env, copy.frozen(), seed=1, limit=20)
    assert (frozen.convention, frozen.adoption > 0.9) == (convention, True)
    train(env, learner, seed=1, limit=60, resume=True)
    assert (learner.mlps.steps > steps).all()


def test_torchs_generator_and_settings_are_neither_changed_nor_heeded(kind, lively, torch):
    def run():
        env = small(observe="gist")
        learner = kind(env, messages=True, **lively)
        train(env, learner, seed=0, limit=20)
        return learner.mlps.weights

    def global_state():
        return torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()

    before, usual = global_state(), run()
    assert global_state() == before
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad(), torch.device("meta"):
            unusual = run()
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(usual, unusual)


@pytest.mark.parametrize("shared", [False, True])
def test_no_tensor_is_left_on_the_cpu(kind, lively, shared, torch):
    """The meta device has shapes and no numbers, so zeros stand in for what is read back."""
    from torch.utils._pytree import tree_leaves

    devices = set()

    class ReadsZeros(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            if function is torch.Tensor.cpu:
                return torch.zeros(arguments[0].shape)
            if function is torch.Tensor.item:
                return 0.0
            result = function(*arguments, **keywords or {})
            if function is not torch.Tensor.numpy:
                leaves = tree_leaves((arguments, keywords, result))
                devices.update(x.device.type for x in leaves if isinstance(x, torch.Tensor))
            return result

    env = small(observe="gist")
    with ReadsZeros():
        learner = kind(env, device="meta", shared=shared, messages=True, **lively)
        result = train(env, learner, seed=0, limit=7)
    assert devices == {"meta"}
    assert 0 in result.history.logs["loss"]  # so there were updates


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta", ""])
def test_a_device_that_is_not_there(kind, device):
    with pytest.raises(InputError, match=f"torch can't use device='{device}' here: [^\n]+$"):
        kind(small(), device=device)


def test_broken_weights_are_an_error_and_no_convention(kind):
    env = small()
    learner = kind(env)
    train(env, learner, seed=0, limit=1)
    learner.mlps.weights[3, 0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        train(env, learner, seed=0, resume=True)


def test_other_blocks_than_it_was_built_for_are_refused(kind):
    with pytest.raises(InputError, match="2 inputs from gist, and this environment has 3"):
        train(small(observe="values"), kind(small(observe="gist")), seed=0)


def test_networks_too_large_for_memory_are_refused(kind):
    env = small()
    with pytest.raises(InputError, match="GiB of memory"):
        train(env, kind(env, hidden_size=10**6, hidden_layers=2), seed=0)


@pytest.mark.parametrize("game", game_names())
def test_it_reads_each_block_of_each_game(kind, game):
    for block in find_game(game).blocks:
        settings = find_game(game).test_settings | {"n_agents": 12, "mean_degree": 4}
        env = GameEnv(game, observe=block, **settings)
        learner = kind(env)
        train(env, learner, seed=0, limit=10)
        assert learner.seen[..., env.core.layout.slices[block]].any(), block


@pytest.mark.parametrize(("flag", "observed"), [("", "gist"), ("--observe values", "values")])
def test_the_command_line_shows_the_gist_unless_told_otherwise(kind, flag, observed):
    line = f"run coordination --learner {kind.__name__.lower()} --n-agents 30 --limit 5 --json"
    output = CliRunner().invoke(main, f"{line} {flag}", catch_exceptions=False).stdout
    assert json.loads(output)["settings"]["observe"] == [observed]


def test_listing_imports_torch_only_when_asked():
    script = (
        "import sys\nfrom click.testing import CliRunner\nfrom conv_experiments.cli import main\n"
        "for line in '--help', 'run lexicon --help', 'list', 'list --extras':\n"
        "    print(CliRunner().invoke(main, line, catch_exceptions=False).stdout)\n"
        "    print('torch' in sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.split() == ["False", "False", "False", "True"]
    assert done.stdout.count("clip_coef=0.2") == 1


@pytest.mark.parametrize(("labels", "passes"), [("common", True), ("private", False)])
def test_weights_shared_under_common_labels_count_as_messages(kind, labels, passes):
    env = NetworkCoordinationEnv(n_agents=30, labels=labels)
    assert kind(env, shared=True).passes_messages == passes
    assert not kind(env).passes_messages
