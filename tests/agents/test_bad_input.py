"""Bad input to a learner or to `train` is named, and garbage never reaches past a table."""

from contextlib import suppress

import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper
from reference.support import Scripted, refused, showing, start

from baselines.collective import Collective
from baselines.hcr import HighestCumulativeReward
from baselines.majority import Majority
from baselines.q_learning import QLearning
from baselines.sra import SRA
from baselines.voter import Voter
from baselines.wslps import WinStayLoseShift
from conv_agents import Agent, GistQ, Mixed, MultipleQ, MultipleR, TeacherStudent, train
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv, lexicon

SMALL = {"n_agents": 6, "mean_degree": 2}
HALF, OTHER_HALF = [0, 1, 2], [3, 4, 5]


@pytest.fixture
def env():
    return LexiconGameEnv(**SMALL)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda env: MultipleQ(env, alhpa=1), ["MultipleQ parameter 'alhpa'", "'alpha'", "gamma"]),
        (lambda env: MultipleQ(env, alpha=1.5), ["alpha", "1"]),
        (lambda env: MultipleQ(env, epsilon=float("nan")), ["epsilon"]),
        (lambda env: MultipleR(env, memory=0), ["memory", "1"]),
        (lambda env: MultipleQ(env, seed=-1), ["seed"]),
        (lambda env: MultipleQ(env, agents=[6]), ["agents", "0 to 5"]),
        (lambda env: MultipleQ(env, agents=[]), ["agents", "0 to 5"]),
        (lambda env: MultipleQ("lexicon"), ["env", "one of our games"]),
        (lambda env: MultipleQ(lexicon.env(**SMALL)), ["env", "parallel"]),
        (GistQ, ["GistQ", "'gist'", "observe"]),
        (Collective, ["Collective", "which the lexicon game lacks"]),
        (lambda env: SRA(NetworkCoordinationEnv()), ["SRA", "lexicon game"]),
        (lambda env: MultipleQ(LexiconGameEnv(masks="off")), ["MultipleQ", "masks"]),
        (lambda env: TeacherStudent(env, MultipleQ(env)), ["learner first"]),
        (lambda env: TeacherStudent(SRA(env), env), ["SRA", "values"]),
        (lambda env: TeacherStudent(MultipleQ(env), env, reach=0), ["reach", "1"]),
        (lambda env: TeacherStudent(MultipleQ(env), env, ask_budget=-1), ["ask_budget", "0"]),
    ],
)
def test_building_a_learner(env, call, words):
    with refused(*words):
        call(env)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (lambda env: [], ["one or more"]),
        (lambda env: [(MultipleQ(env), 0.5), (MultipleR(env), 0.5)], ["Q and R"]),
        (lambda env: [(MultipleQ(env), 0.5), (QLearning(env), 0.6)], ["add up to 1"]),
        (lambda env: [(MultipleQ(env), -1), (QLearning(env), 2)], ["shares"]),
        (lambda env: [(MultipleQ(env), 0.5)] * 2, ["listed once"]),
        (lambda env: [MultipleQ(env), QLearning(env)], ["agent_0 has 2"]),
        (lambda env: [MultipleQ(env, agents=HALF)], ["agent_3 has 0"]),
        (lambda env: [(MultipleQ(env), 0.5), QLearning(env, agents=HALF)], ["share or its agents"]),
        (lambda env: [(MultipleQ, 0.5), (QLearning, 0.5)], ["takes learners"]),
        (lambda env: [[MultipleQ(env), 1]], ["tuples"]),
        (lambda env: [Mixed(env, [MultipleQ(env)])], ["no other mix"]),
    ],
)
def test_building_a_mix(env, parts, words):
    with refused(*words):
        Mixed(env, parts(env))


@pytest.mark.parametrize(
    ("duration", "words"),
    [({"limit": 0}, ["limit", "1"]), ({"hold": -1}, ["hold", "0"]), ({"seed": 0.5}, ["seed"])],
)
def test_the_arguments_of_train(env, duration, words):
    with refused(*words):
        train(env, MultipleQ(env), **duration)
    assert env.max_cycles == 1_200_000


def test_a_learner_that_does_not_fit_the_run(env):
    with refused("'values' block", "observe"):
        train(LexiconGameEnv(**SMALL, observe=()), TeacherStudent(MultipleQ(env), env))
    with refused("MultipleQ", "(6, 10, 10)", "(6, 10, 3)"):
        train(LexiconGameEnv(**SMALL, n_words=3), MultipleQ(env))
    with refused("instance"):
        train(env, MultipleQ)
    with refused("Mixed"):
        train(env, MultipleQ(env, agents=OTHER_HALF))
    with refused("max_cycles", "20 rounds"):
        train(LexiconGameEnv(**SMALL, max_cycles=5), MultipleQ(env))


def test_a_learner_keeps_to_the_game_that_gave_its_defaults():
    built_for = NetworkCoordinationEnv(**SMALL)
    with refused("QLearning", "built for the coordination game"):
        train(LexiconGameEnv(**SMALL, n_concepts=1, n_words=2), QLearning(built_for), limit=1)


def test_a_learner_keeps_to_the_episodes_that_it_was_built_for(env):
    with refused("SRA", "20 rounds"):
        train(LexiconGameEnv(**SMALL, rounds_per_episode=5), SRA(env), limit=1)


def test_tables_too_large_for_memory():
    env = NetworkCoordinationEnv(**SMALL, n_actions=10**6, mode="multilateral")
    with refused("GistQ", "n_actions=1000000", "memory"):
        train(env, GistQ(env))


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
@pytest.mark.parametrize(
    ("method", "value", "words"),
    [
        ("act", np.full(6, 10), ["agent_0", "0 to 9"]),
        ("act", np.zeros(5, int), ["6"]),
        ("act", np.zeros(6), ["whole numbers"]),
        ("policy", np.zeros(6, int), ["policy()", "(6, 10)"]),
        ("policy", np.full((6, 10), -2), ["policy()", "0 to 9"]),
    ],
)
def test_a_learner_that_answers_wrongly(env, wrap, method, value, words):
    learner = Scripted(env, [0])
    setattr(learner, method, lambda *observation: value)
    with refused(*words):
        train(wrap(env), learner, limit=1)


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_a_wrapper_that_spoils_the_rewards(env, wrap):
    step = env.step

    def spoiled(actions):
        observations, rewards, *rest = step(actions)
        return observations, rewards | {"agent_0": float("nan")}, *rest

    env.step = spoiled
    with refused("rewards", "finite"):
        train(wrap(env), MultipleQ(env), limit=1)


def advised(env):
    return TeacherStudent(MultipleQ(env), env)


def guard_tables(learner):
    """Put each table amid a margin that nothing should touch. Returns the margins."""
    margins = [margin for part in learner.parts for margin in guard_tables(part)]
    for name, table in vars(learner).items():
        if isinstance(table, np.ndarray) and table.flags.writeable:
            room = np.full(table.size + 400, 77, table.dtype)
            room[200:-200] = table.ravel()
            setattr(learner, name, room[200:-200].reshape(table.shape))
            margins += [room[:200], room[-200:]]
    return margins


TABULAR = [MultipleQ, MultipleR, GistQ, QLearning, advised]
KINDS = [*TABULAR, Collective, Majority, Voter, HighestCumulativeReward, WinStayLoseShift]


def ready(kind):
    env = NetworkCoordinationEnv(**SMALL, n_actions=3, observe="gist,values,neighbour_payoffs")
    learner = kind(env)
    return learner, showing(start(env, learner), played=True, neighbour_played=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("concept", [1, 2**31 - 1, -2, -(2**31)])
def test_a_concept_outside_the_table_is_an_index_error(kind, concept):
    learner, seen = ready(kind)
    with pytest.raises(IndexError):
        learner.act(showing(seen, concept=concept))


@pytest.mark.parametrize("kind", [*TABULAR, Collective, HighestCumulativeReward])
@pytest.mark.parametrize("action", [3, 2**31 - 1, -4])
def test_an_action_outside_the_table_is_an_index_error(kind, action):
    learner, seen = ready(kind)
    with pytest.raises(IndexError):
        learner.learn(seen, np.full(6, action, np.int32), np.ones(6, np.float32), seen)


@pytest.mark.parametrize("kind", KINDS)
def test_garbage_never_writes_outside_a_table(kind):
    learner, seen = ready(kind)
    margins, rng = guard_tables(learner), np.random.default_rng(0)
    fields = seen._asdict() | {"actions": np.ones(6, np.int32), "rewards": np.ones(6, np.float32)}
    arrays = [name for name, value in fields.items() if value is not None]
    for name in arrays * 10:
        sound = fields[name]
        shape = [rng.choice([size, size, 1, size + 20]) for size in sound.shape]
        spoiled = rng.choice([0, 1, 3, 9, -1, -9], shape).astype(sound.dtype)
        spoiled.flags.writeable = sound.flags.writeable
        *blocks, actions, rewards = (fields | {name: spoiled}).values()
        garbage = seen._make(blocks)
        with suppress(IndexError, ValueError):
            learner.act(garbage)
        with suppress(IndexError, ValueError):
            learner.learn(garbage, actions, rewards, garbage)
    assert margins and all((margin == margin.dtype.type(77)).all() for margin in margins)


@pytest.mark.parametrize("kind", [QLearning, Majority])
def test_an_empty_mask_or_a_table_of_nan_is_an_error(kind):
    learner, seen = ready(kind)
    learner.epsilon = 0.0
    with pytest.raises(ValueError, match="no action to choose"):
        learner.act(showing(seen, mask=0))
    learner.q[:] = np.nan
    with pytest.raises(ValueError, match="no action to choose"):
        learner.act(showing(seen, gist=np.nan))


def test_a_class_for_one_agent_is_no_population():
    class Mine(Agent):
        reset = act = learn = policy = lambda self, *given: 0

    with refused("as_learner(Mine)(env)"):
        Mine(NetworkCoordinationEnv())
