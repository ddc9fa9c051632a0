"""What tells cells apart: networks, their weights and times, turnover and relinking."""

from dataclasses import replace

import networkx as nx
import polars as pl
import pytest
from experiments.support import SMALL, small

from conv_agents import GistQ, train
from conv_envs import InputError, NetworkCoordinationEnv
from conv_envs.game.settings import GameSettings
from conv_envs.network import Network
from conv_experiments import Study, Trial, load, save_results, sweep
from conv_experiments.planning.cell import LATER_SETTINGS, digest
from conv_experiments.planning.inputs import Inputs
from conv_experiments.report import compare_settings
from conv_experiments.store import Store

TIES = "source,target,calls,when\na,b,1,10\nb,c,2,20\nc,d,3,30\nd,a,4,40\na,c,5,50\n"
BRIEF = {"limit": 30, "hold": 2}


@pytest.fixture
def ties(here):
    (here / "ties.csv").write_text(TIES)
    return here / "ties.csv"


def key(game="pairwise", **settings):
    return Trial.resolve(game, {"network": "ties.csv"} | settings).cell(0, 1).key


def test_a_cell_depends_on_weights_and_times_only_if_it_reads_them(ties):
    def keys():
        return key(), key(weight="calls"), key(schedule="contacts", time_column="when")

    before = keys()
    ties.write_text(TIES.replace("a,b,1,10", "a,b,9,10"))
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [True, False, True]
    ties.write_text(TIES.replace("a,b,1,10", "a,b,1,90"))
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [True, True, False]


def test_each_setting_makes_a_cell_of_its_own(ties):
    own = [{}, {"weight": "calls"}, {"weight": "when"}, {"turnover": 0.1}, {"relink": 0.1}]
    own += [{"schedule": "contacts", "time_column": name} for name in ("calls", "when")]
    assert len({key(**settings) for settings in own}) == len(own)


def weighted_ring(heavy):
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, 1.0, "calls")
    graph.edges[0, 1]["calls"] = heavy
    return graph


def test_graphs_that_differ_only_in_weights_are_told_apart(here):
    graphs = [weighted_ring(2), weighted_ring(3)]
    study = Study("coordination", settings=BRIEF | {"weight": "calls"}, grid={"network": graphs})
    assert sweep(study, "results", jobs=1)["network"].n_unique() == 2

    envs = [NetworkCoordinationEnv(network=graph, weight="calls") for graph in graphs]
    results = [train(env, GistQ(env), seed=0, **BRIEF) for env in envs]
    with pytest.raises(InputError, match="should share their settings, but network is"):
        save_results("results", "mine", results)


def test_a_functions_graphs_are_weighted(here):
    def adoption(network, **settings):
        trial = Trial.resolve("coordination", {"network": network} | BRIEF | settings)
        return trial.run(seed=1).history.adoption.tolist()

    env = NetworkCoordinationEnv(network=lambda rng: weighted_ring(50), weight="calls")
    env.batched(2).reset(seed=0)
    env.reset(seed=0)
    assert env.network.weights.max() == 50
    expected = adoption(weighted_ring(50), weight="calls")
    assert adoption(lambda rng: weighted_ring(50), weight="calls") == expected


def test_weights_are_a_setting_of_one_network(ties):
    variants = [{"label": "plain"}, {"label": "weighted", "weight": "calls"}]
    settings = BRIEF | {"network": "ties.csv"}
    sweep(Study("coordination", settings=settings, variants=variants), "results", jobs=1)
    assert load("results").axes == ["weight"]


def test_contacts_and_the_static_network_differ_in_the_schedule_alone(ties):
    ties.write_text(TIES.replace("when", "time"))
    grid = {"schedule": ["edge", "contacts", "shuffled-contacts"]}
    sweep(Study("pairwise", 2, settings=BRIEF | {"network": "ties.csv"}, grid=grid), "out", jobs=1)
    assert load("out").axes == ["schedule"]
    assert set(compare_settings("out")["setting"]) == {"schedule"}


@pytest.mark.parametrize("name", ["turnover", "relink"])
def test_the_command_line_and_a_study_play_the_same_cell(convzoo, name):
    runs = sweep(small(runs=1, grid={name: [0, 0.3]}), "results", jobs=1)
    assert runs["efficacy"].n_unique() == 2
    flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in SMALL.items())
    assert "already in" in convzoo(f"run coordination {flags} --{name} 0.3 --out results").stderr
    assert load("results").axes == [name]


def test_a_cell_from_before_these_settings_is_recognised(here, capsys):
    (planned,) = small().plan()
    later = {*LATER_SETTINGS, "updating", "action_names"}
    settings = {name: x for name, x in planned.cell.settings.items() if name not in later}
    older = replace(planned.cell, settings=settings)
    assert older.key == digest([older.game, settings, older.identity])
    sweep(small(), "first", jobs=1)
    Store("results").add(older, Store("first").records(planned.cell, histories=True))
    assert load("results").runs["turnover"].to_list() == [0, 0, 0]
    assert set(load("results").runs["updating"]) == {"synchronous"}

    capsys.readouterr()
    runs = sweep(small(grid={"turnover": [0, 0.1]}), "results", jobs=1)
    assert "3 stored, 3 to play" in capsys.readouterr().err
    assert runs.filter(pl.col("turnover") == 0)["cell"].to_list() == [older.id] * 3


def test_a_changed_network_file_is_another_cell(here):
    for edges in ("a b\nb c\n", "a b\na c\n"):
        (here / "net.txt").write_text(edges)
        sweep(small(network="net.txt"), "out", jobs=1)
    loaded = load("out")
    new, old = loaded.cells
    assert (new.current, old.current, new.settings) == (True, False, old.settings)
    assert set(loaded.runs["cell"]) == {new.id}
    assert set(loaded.earlier_runs["cell"]) == {old.id}


def test_a_network_has_one_hash_however_it_is_given(here):
    (here / "net.txt").write_text("0 1\n1 2\n")
    (here / "net.csv").write_text("source,target\n0,1\n2,1\n")
    path = nx.path_graph(3)

    def hashes(*networks):
        return {
            Inputs().network(GameSettings.model_construct(network=network)).hash
            for network in networks
        }

    assert len(hashes("net.txt", "net.csv", path, Network.from_networkx(path))) == 1
    assert len(hashes(path, nx.cycle_graph(3), nx.path_graph("abc"))) == 3


@pytest.mark.parametrize(
    ("learner", "name"),
    [("best-response", "epsilon"), ("best-response=0.5+hcr=0.5", "best-response.epsilon")],
)
def test_best_response_without_noise_keeps_the_key_that_it_had_before_epsilon(learner, name):
    study = replace(small(learner=learner, grid={"epsilon": [0, 0.1]}), game="pairwise")
    quiet, noisy = (planned.cell for planned in study.plan())
    older = replace(quiet, settings={x: y for x, y in quiet.settings.items() if x != name})
    assert older.key == quiet.key != noisy.key
