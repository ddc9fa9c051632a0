"""One seeded run of each game and learner, so that no change to a run keeps the old RULES_VERSION.

After such a change, raise the version, and run this file to pin the new version's runs.
"""

import json
import zlib
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from conv_agents import TeacherStudent, as_learner, train
from conv_envs import RULES_VERSION, GameEnv
from conv_envs.game.registry import find_game, game_names

PINS = Path(__file__).with_name(f"pinned_runs_of_rules_{RULES_VERSION}.json")
LEARNERS = {
    point.name: as_learner(point.load())
    for point in entry_points(group="convention_zoo.learners")
    if not point.extras  # torch's rounding depends on its version and on the processor
}
# At their defaults, spreading methods would hardly move in so short a run.
LIVELY = {"p_offer": 0.5, "p_update": 0.5, "p_innovate": 0.1, "p_rewire": 0.5, "period": 4}
LIVELY["file"] = Path(__file__).parent / "reference/three-names.csv"  # for lookup
CASES = {
    f"{game}, {name}": (game, name, {})
    for game in game_names()
    for name in sorted(LEARNERS)
    if LEARNERS[name].suits(find_game(game))
} | {
    "multilateral": ("coordination", "gist-q", {"mode": "multilateral"}),
    "committed": ("coordination", "q", {"committed_share": 0.2, "committed_from": 3}),
    "small world": ("coordination", "q", {"network": "small-world"}),
    "scale-free": ("coordination", "q", {"network": "scale-free"}),
    "frequencies": ("lexicon", "q", {"concept_frequencies": [1, 2, 3]}),
    "advice": ("lexicon", "multiple-r", {}),
}


def checksum(case):
    game, name, changes = CASES[case]
    spec = find_game(game)
    kind, settings = LEARNERS[name].for_game(spec), spec.test_settings | changes
    env = GameEnv(game, n_agents=60, mean_degree=6, observe=kind.needs, **settings)
    learner = kind(env, **{key: LIVELY[key] for key in LIVELY.keys() & kind.defaults(game)})
    learner = TeacherStudent(learner, env) if case == "advice" else learner
    result = train(env, learner, seed=1, limit=40, hold=3, play_on=True)
    curves = result.history.adoption.tolist(), result.history.efficacy.tolist()
    return zlib.crc32(repr([result.t80, result.t90, *curves, learner.policy().tolist()]).encode())


@pytest.mark.parametrize("case", CASES)
def test_the_run_is_that_of_this_version_of_the_rules(case):
    assert checksum(case) == json.loads(PINS.read_text())[case], __doc__


if __name__ == "__main__":  # adds what is missing, and never changes a pin
    pinned = json.loads(PINS.read_text()) if PINS.exists() else {}
    pins = {case: checksum(case) for case in CASES} | pinned
    PINS.write_text(json.dumps(pins, indent=0) + "\n")
