"""A function as the network, on the command line and in a study."""

from functools import partial
from types import SimpleNamespace

import networkx as nx
import pytest
from experiments.support import contents

from conv_agents import GistQ, train
from conv_envs import NetworkCoordinationEnv
from conv_experiments import Study, load, save_results, sweep

MODULE = """
import pathlib
import networkx as nx

def towns(rng):
    return nx.gnm_random_graph(20, int(pathlib.Path("edges.txt").read_text()), seed=rng)

def careless(rng):
    return nx.gnm_random_graph(20, 50)
"""
RUN = "run coordination --limit 30 --hold 2 --jobs 1 --network"


@pytest.fixture
def maps(here):
    (here / "edges.txt").write_text("50")
    (here / "maps.py").write_text(MODULE)
    return here / "maps.py"


def small_world(rng, rewire=0.5):
    return nx.watts_strogatz_graph(20, 4, rewire, seed=rng)


def study(*networks, **settings):
    settings = {"limit": 30, "hold": 2} | settings
    return Study("coordination", 2, settings=settings, grid={"network": list(networks)})


@pytest.mark.parametrize("name", ["maps:towns", "maps.py:towns"])
def test_the_command_line_plays_what_python_plays(convzoo, maps, name):
    printed = convzoo(f"{RUN} {name} --seed 4 --json")
    env = NetworkCoordinationEnv(network=lambda rng: nx.gnm_random_graph(20, 50, seed=rng))
    result = train(env, GistQ(env, seed=4), seed=4, limit=30, hold=2)
    assert printed["runs"][0]["efficacy"] == result.efficacy
    described = [printed["settings"][key] for key in ("network", "n_agents", "mean_degree")]
    assert described == [name, 20, None]


@pytest.mark.slow
def test_workers_play_what_this_process_plays(maps):
    both = study("maps:towns", lambda rng: small_world(rng, 0.2))
    sweep(both, "here", jobs=1)
    sweep(both, "there", jobs=2)
    assert contents("here") == contents("there")


@pytest.mark.parametrize(
    ("file", "text"),
    [("maps.py", MODULE + "# a change"), ("edges.txt", "51")],
    ids=["code", "data"],
)
def test_runs_are_reused_until_the_function_changes(convzoo, maps, file, text):
    line = f"{RUN} maps:towns --out results"
    convzoo(line)
    assert "already in results" in convzoo(line).stderr
    maps.with_name(file).write_text(text)
    assert "already in results" not in convzoo(line).stderr


def test_a_change_that_the_sample_hides_is_found_by_a_replay(here, capsys):
    hidden = SimpleNamespace(edges=30)

    def function(rng):
        is_sample = rng.bit_generator.seed_seq.entropy == 0
        return nx.gnm_random_graph(20, 30 if is_sample else hidden.edges, seed=rng)

    plan = Study("coordination", seed=1, settings={"network": function, "limit": 30, "hold": 2})
    first = sweep(plan, "results", jobs=1)
    hidden.edges = 90
    assert sweep(plan, "results", jobs=1)["cell"][0] != first["cell"][0]
    assert "or the network function, or something" in capsys.readouterr().err


def test_functions_that_differ_only_slightly_are_different_cells(here):
    def closure(rate):
        return lambda rng: small_world(rng, rate)

    rates = 1e-9, 2e-9  # which give the same sample
    partials = [partial(small_world, rewire=rate) for rate in rates]
    closures = map(closure, rates)
    literals = [lambda rng: small_world(rng, 1e-9), lambda rng: small_world(rng, 2e-9)]
    names = sweep(study(*partials, *closures, *literals), "results", jobs=1)["network"]
    assert names.n_unique() == 6
    assert names[0] == "small_world(rewire=1e-09)"


def test_saved_results_of_one_function_share_a_cell(here):
    results = []
    for seed in range(2):
        env = NetworkCoordinationEnv(network=lambda rng: small_world(rng))
        results.append(train(env, GistQ(env), seed=seed, limit=30, hold=2))
    save_results("results", "mine", results)
    assert load("results").runs["n_agents"].to_list() == [20, 20]


def test_a_function_that_ignores_its_generator_gets_a_note(convzoo, maps):
    assert "gave two networks for one seed" in convzoo(f"{RUN} maps:careless").stderr
    assert "two networks" not in convzoo(f"{RUN} maps:towns").stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("maps:town", "Did you mean 'towns'?"),
        ("naps:towns", "no file, and no function either: No module named 'naps'"),
        ("naps.py:towns", "there is no file"),
        ("builtins:repr", "should return a networkx graph"),
    ],
)
def test_bad_names(convzoo, maps, name, message):
    assert message in convzoo(f"{RUN} {name}", status=2).stderr


def test_a_file_with_a_colon_in_its_name_is_still_a_file(convzoo, here):
    (here / "wave:one").write_text("1 2\n2 3\n")
    assert convzoo(f"{RUN} wave:one --json")["settings"]["n_agents"] == 3
