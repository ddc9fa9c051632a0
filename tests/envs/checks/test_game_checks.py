"""Every registered game keeps the contract, every check can fail, and no other code names one."""

import ast
import pickle
import random
import threading
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from reference.support import refused

from conv_envs import ActionRules, ActionSettings, ContractError, GameEnv, GameSpec, check_game
from conv_envs.checks.game_checks import CHECKS
from conv_envs.game.registry import game_names


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        *((name, {}) for name in game_names()),
        ("coordination", {"mode": "multilateral", "masks": "observation"}),
        ("lexicon", {"homonyms": True, "concept_frequencies": [1, 2, 3]}),
    ],
)
def test_registered_game(game, settings):
    assert check_game(game, settings) == list(CHECKS)


class Sound(ActionRules):
    def payoffs(self):
        played = self.network.degree > 0
        return self.rng.random(self.n_agents) * played, played


class ReusesRewards(Sound):
    def payoffs(self):
        rewards, played = super().payoffs()
        self.rewards = getattr(self, "rewards", np.zeros(self.n_agents, np.float32))
        self.rewards[:] = rewards
        return self.rewards, played


class PaysByTheWhole(Sound):
    def payoffs(self):
        played = self.network.degree > 0
        return self.actions.mean() * played, played


def broken(rules=Sound, metrics=(), **members):
    return GameSpec(
        "broken", "", ActionSettings, type("Broken", (rules,), members), metrics=metrics
    )


def paying(rewards):
    return broken(payoffs=lambda self: (rewards(self), self.network.degree > 0))


def with_state(**makers):
    def __init__(self, *arguments):
        Sound.__init__(self, *arguments)
        vars(self).update({name: make(self) for name, make in makers.items()})

    return broken(__init__=__init__)


BREACHES = [
    ("playing", "finite reward", paying(lambda self: np.full(16, np.nan))),
    ("playing", "should get 0", paying(lambda self: np.ones(16))),
    ("playing", "ZeroDivisionError", paying(lambda self: 1 / 0)),
    ("playing", "at least one action", broken(mask=lambda self: np.zeros((16, 2), np.int8))),
    ("playing", "(agents, actions)", broken(mask=lambda self: np.ones((16, 1), np.int8))),
    ("playing", "bars_actions", broken(mask=lambda self: np.tile([1, 0], (16, 1)))),
    ("playing", "who played", broken(play=lambda self, actions: np.zeros(16))),
    ("playing", "add up to 1", broken(gist=lambda self, concept: np.zeros((16, 2), np.float32))),
    ("playing", "conventions()", broken(conventions=lambda self: self.actions)),
    ("isolation", "without neighbours", broken(payoffs=lambda self: np.ones((2, 16)))),
    ("isolation", "dropped", broken(rewired=lambda self, network: None)),
    ("metrics", "GameSpec lists", broken(metrics=("luck",))),
    ("global_generators", "self.rng", paying(lambda self: np.zeros(16) * random.random())),
    ("replay", "two different runs", with_state(rng=lambda self: np.random.default_rng())),
    ("observations", "reuses an array", broken(ReusesRewards)),
    ("pickling", "lock", with_state(lock=lambda self: threading.Lock())),
    ("commitment", "committed", broken(conventions=lambda self: np.full((16, 1), -1, np.int32))),
    ("newcomers", "forget()", broken(conventions=lambda self: self.actions[:, None].copy())),
    ("relinking", "pairs of neighbours", broken(failures=lambda self: [(1, 15)])),
    ("batches", "efficacies()", replace(broken(efficacies=lambda self: [0]), plays_unions=True)),
    ("batches", "affect each other", replace(broken(PaysByTheWhole), plays_unions=True)),
    ("pettingzoo", "space", broken(gist=lambda self, concept: np.full((16, 2), 2, np.float32))),
]


def test_the_unbroken_game_passes_and_every_check_is_seen_to_fail():
    assert check_game(broken()) == list(CHECKS)
    assert {check for check, _, _ in BREACHES} == CHECKS.keys()


@pytest.mark.parametrize(("check", "advice", "game"), BREACHES)
def test_a_breach_says_what_to_mend(check, advice, game):
    with pytest.raises(ContractError) as caught:
        check_game(game, skip=CHECKS.keys() - {check})
    assert advice in caught.value.failures["broken", check]
    assert advice in str(pickle.loads(pickle.dumps(caught.value)))


def test_bad_arguments():
    with refused("Did you mean 'lexicon'"):
        check_game("lexicons")
    with refused("GameSpec"):
        check_game(Sound)
    with refused("GameSpec"):
        GameEnv(Sound)
    with refused("unknown setting 'cost'"):
        check_game("lexicon", {"cost": 1})


def test_no_code_outside_a_games_folder_names_it():
    """Reproductions name their papers, recorded people their game, and learners their `games`."""
    games = game_names()
    for package in ("conv_envs", "conv_agents", "baselines", "conv_experiments"):
        folder = Path(next(iter(find_spec(package).submodule_search_locations)))
        for path in folder.rglob("*.py"):
            if not {"reproduce", "people", *games}.isdisjoint(path.relative_to(folder).parts):
                continue
            source = path.read_text("utf-8")
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Constant) and node.value in games:
                    line = source.splitlines()[node.lineno - 1].strip()
                    assert line.startswith(("games = ", '@click.argument("paper"')), path
                elif isinstance(node, ast.ImportFrom):
                    assert set(games).isdisjoint((node.module or "").split(".")), path
