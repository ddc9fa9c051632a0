"""Which runs count, what cells are called, and which are compared."""

import pytest

from conv_experiments.report import compare, summarise
from conv_experiments.store import Cell, load, save_results


def test_a_cell_with_censored_and_failed_runs(folder):
    folder.add([10, 20, "failed", 30, None, None])
    (row,) = summarise(folder.path).to_dicts()
    assert (row["planned"], row["runs"], row["failed"], row["converged"]) == (6, 5, 1, 3)
    assert row["converged_share"] == 0.6
    assert (row["t90_median"], row["t90_restricted_mean"], row["t90_converged_mean"]) == (
        30,
        52,
        20,
    )
    assert (row["learner"], row["observe"], row["largest_group_share"]) == ("q", "gist", 0.6)


def test_fast_runs_that_overtook_an_unfinished_one_are_not_counted(folder):
    folder.add([50, 70, "unfinished", 1, 1, 1]).add(["unfinished"] * 2, learner="gist-q")
    rows = summarise(load(folder.path)).select("runs", "waiting", "t90_median").rows()
    assert rows == [(2, 3, 60), (0, 0, None)]


def test_superseded_cells_are_left_out(folder, folder_at):
    folder.add([1, 1], alpha=0.1)
    folder_at(folder.path).add([9, 9], alpha=0.2)
    assert summarise(folder.path).select("alpha", "t90_median").rows() == [(0.2, 9)]


def test_takeover_is_censored_at_the_time_that_was_left(folder, run):
    runs = [run(5, committed_at=40, t_takeover=time) for time in (10, 20, None)]
    row = summarise(folder.add([*runs, None]).path).row(0, named=True)
    assert (row["committed_runs"], row["takeover_median"]) == (3, 20)
    assert row["takeover_share"] == pytest.approx(2 / 3)
    assert row["takeover_restricted_mean"] == 30


def test_names_show_only_what_varies(folder):
    folder.add([1], learner="q", alpha=0.5, observe=[], n_actions=2, mode="bilateral")
    folder.add([1], learner="multiple-r", alpha=0.1, memory=None, n_actions=2, mode="bilateral")
    folder.add([1], learner="multiple-r", alpha=0.1, memory=20, n_actions=4, mode="bilateral")
    folder.add([1], "mine", learner="q", advice=True, n_actions=2, mode="bilateral")
    assert summarise(folder.path)["name"].to_list() == [
        "q, n_actions=2",
        "multiple-r, n_actions=2, memory=none",
        "multiple-r, n_actions=4, memory=20",
        "mine",
    ]


def test_cells_that_differ_only_in_their_limit_get_different_names(folder):
    folder.add([1]).add([1], limit=200)
    assert summarise(folder.path)["name"].to_list() == ["q, limit=100", "q, limit=200"]


def test_a_setting_named_like_a_statistic_hides_nothing(folder):
    row = summarise(folder.add([1, 2], converged="x").path).row(0, named=True)
    assert (row["converged"], row["setting.converged"]) == (2, "x")


def test_learners_are_compared_only_in_the_same_game(folder):
    for n_actions, slow in ((2, 20), (4, 80)):
        folder.add([slow] * 6, learner="q", n_actions=n_actions)
        folder.add([10] * 6, learner="gist-q", n_actions=n_actions)
    folder.add([1] * 6, game="lexicon")
    found = compare(folder.path)
    assert found.select("setting", "baseline", "other", "speed_up").rows() == [
        ("n_actions=2", "q", "gist-q", 2),
        ("n_actions=4", "q", "gist-q", 8),
    ]
    assert found["log_rank_p"].to_list() == pytest.approx([2 / 924] * 2, abs=0.001)  # 12 choose 6


def test_comparisons_use_the_users_labels(folder):
    folder.add([1], "cautious", alpha=0.1).add([1], "bold", alpha=0.9).add([1], alpha=0.5)
    assert compare(folder.path).select("baseline", "other").rows()[:2] == [
        ("cautious", "bold"),
        ("cautious", "q, alpha=0.5"),
    ]


def test_many_learners_are_each_compared_with_the_first(folder):
    for number in range(8):
        folder.add([1, 2], learner=f"learner {number}")
    assert compare(folder.path)["baseline"].to_list() == ["learner 0"] * 7


def test_an_outside_trainer_is_compared_with_ours(folder, run):
    folder.add([10] * 6, n_agents=50, alpha=0.5)
    save_results(folder.path, "PPO", [run(40)] * 6)
    assert compare(folder.path).select("baseline", "other", "speed_up").rows() == [
        ("q", "PPO", 0.25)
    ]


def add_identified(folder, learner, name, **identity):
    settings = {"learner": learner, "network": name, "observe": [], "limit": 100}
    folder.add_cell(Cell("", "coordination", settings, identity, 1), [5])


def test_networks_are_matched_by_content_not_by_name(folder):
    add_identified(folder, "q", "f.txt", network="a" * 64)
    add_identified(folder, "voter", "f.txt", network="b" * 64)
    add_identified(folder, "gist-q", "./f.txt", network="a" * 64)
    assert compare(folder.path).select("setting", "baseline", "other").rows() == [
        ("network=f.txt (aaaaaaaa)", "q", "gist-q")
    ]
    names = ["f.txt (aaaaaaaa)", "f.txt (bbbbbbbb)", "f.txt (aaaaaaaa)"]
    assert summarise(folder.path)["network"].to_list() == names
    assert load(folder.path).runs["network"].to_list() == names


def test_versions_of_the_rules_are_not_compared(folder):
    for learner, rules in (("q", 1), ("voter", 2), ("gist-q", 1)):
        add_identified(folder, learner, "ring", rules=rules)
    assert compare(folder.path).select("setting", "baseline", "other").rows() == [
        ("rules version=1", "q", "gist-q")
    ]
