"""What results, stores, environments, networks and learners show of themselves."""

from dataclasses import replace

import networkx as nx
import numpy as np

from conv_agents import GistQ, MultipleQ, TeacherStudent, train
from conv_envs import LexiconGameEnv, Network, NetworkCoordinationEnv
from conv_experiments import Study, load, sweep


def in_a_notebook(value):
    ((kind, text),) = value._repr_mimebundle_(include=None, exclude=None).items()
    assert kind == "text/plain"
    assert len(text) < 1000
    assert "\n" not in repr(value)
    return " ".join(text.split())


def test_a_result_says_what_happened():
    env = NetworkCoordinationEnv(n_agents=30, mean_degree=6)
    result = train(env, GistQ(env), seed=0, limit=200)
    assert f"seed 0: a convention reached 90% after {result.t90} steps" in repr(result)
    text = in_a_notebook(result)
    assert (
        f"{result.adoption:.1%} of 30 agents at the end, on action {result.convention[0]}" in text
    )
    assert text == " ".join(str(result).split())
    assert "adoption from" in in_a_notebook(result.history)

    censored = replace(result, t90=None, hidden_by_exploration=True)
    assert "no convention held at 90% within 200 steps" in repr(censored)
    assert "adoption='policy'" in str(censored)
    assert "action 1 never held" in repr(replace(censored, target=(1,)))
    assert "agreed from the start" in repr(replace(censored, agreed_at_start=True))


def test_environments_and_learners_show_their_settings():
    env = LexiconGameEnv(n_agents=30, mean_degree=4)
    assert repr(env) == "LexiconGameEnv(n_agents=30, mean_degree=4)"
    assert str(env) == "lexicon_v0"
    assert "Actions 10 for each of 10 concepts" in in_a_notebook(env)
    learner = TeacherStudent(MultipleQ(env, alpha=np.full(30, 0.5)), env, reach=2)
    learner.epsilon = 0.25
    assert repr(learner).startswith("TeacherStudent(MultipleQ(epsilon=0.25, alpha=<30 values>, ")
    assert "reach 2 (hops within" in in_a_notebook(learner)


def test_a_network_shows_its_users_text_short_and_harmless():
    graph = nx.Graph([("\x1b[2J", "a\nb"), ("c", "d" * 5000), ("c", "e")], name="<b>\r")
    nx.set_node_attributes(graph, 1, "\x07age")
    network = Network.from_networkx(graph)
    assert "Components 2, the largest with 3 agents" in in_a_notebook(network)
    assert r"\x07age" in str(network)
    env = NetworkCoordinationEnv(network=graph)
    assert all(line.isprintable() for line in f"{network}\n{env!r}".split("\n"))


def test_a_store_shows_its_axes_and_how_many_runs_converged(tmp_path):
    settings = {"n_agents": 30, "mean_degree": 6, "limit": 60}
    sweep(Study("coordination", 2, settings=settings, grid={"epsilon": [0, 1]}), tmp_path, jobs=1)
    text = in_a_notebook(load(tmp_path))
    assert "4 runs in 2 cells" in text
    assert "epsilon 0.0, 1.0 Converged 2 of 4" in text
