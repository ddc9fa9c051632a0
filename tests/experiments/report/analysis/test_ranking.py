"""Who is ranked with whom."""

import pytest

from conv_envs import InputError
from conv_experiments.report import compare, rank, summarise, write_report
from conv_experiments.store import save_results

RANGE = ("name", "rank_low", "rank_high")


def around(time, runs=10):
    return list(range(time, time + runs))


def test_each_task_ranks_each_class_apart(folder, drawn, table_rows):
    folder.add(around(50), "easy").add(around(10), "easy", learner="gist-q")
    folder.add(around(1), "easy", learner="sra", passes_messages=True)
    folder.add(around(1), "easy", advice=True).add(around(70), "easy", learner="r", observe=[])
    folder.add(around(10), "words", "lexicon").add(around(11), "words", "lexicon", learner="b")
    for learner in ("q", "gist-q"):
        folder.add([None] * 10, "hard", learner=learner, n_actions=4, mean_degree=4)
    assert rank(folder.path).select("task", "observes", *RANGE, "remark").rows() == [
        ("easy", "gist", "gist-q", 1, 1, ""),
        ("easy", "gist", "q", 2, 2, ""),
        ("easy", "gist, messages", "sra", 1, 1, "alone in its class"),
        ("easy", "gist, advice", "q + advice", 1, 1, "alone in its class"),
        ("easy", "none", "r", 1, 1, "alone in its class"),
        ("words", "gist", "q", 1, 2, "not separated from b"),
        ("words", "gist", "b", 1, 2, "not separated from q"),
        ("hard", "gist", "q", 1, 2, "not separated from gist-q"),
        ("hard", "gist", "gist-q", 1, 2, "not separated from q"),
    ]
    page = write_report(folder.path)
    rows = [row[:4] for row in table_rows(page)]
    assert rows[1] == ["gist", "gist-q", "1 of 2", ""]
    assert ["gist", "b", "1\N{EN DASH}2 of 2", "not separated from q"] in rows
    easy, hard = drawn["coordination-ranks"]
    fastest = easy.lines[0]
    assert [easy.categories[int(x)] for x in fastest.x] == ["gist-q", "q"]
    assert (fastest.y.tolist(), hard.lines[0].beyond.all()) == ([14.5, 54.5], True)
    assert "words: time to 90% in the lexicon game, in episodes" in page.read_text("utf-8")


def test_shared_parameters_are_named_and_agreeing_at_the_start_wins_nothing(folder, run):
    for label, runs in (("common", [run(None, agreed_at_start=True)] * 10), ("private", around(1))):
        folder.add(runs, label, learner="dqn", shared=True, labels=label)
        folder.add(around(50), label, labels=label)
    assert rank(folder.path).select(*RANGE, "shared").rows() == [
        ("dqn, shared=true", None, None, True),
        ("q", 1, 1, False),
        ("dqn, shared=true", 1, 1, True),
        ("q", 1, 1, False),
    ]
    assert summarise(folder.path)["name"][0] == "common, dqn, shared=true"


@pytest.mark.parametrize("declared", ["by its runs", "shared", "dqn.shared", "shares_a_policy"])
def test_sharing_is_a_class_of_its_own_and_has_no_rank_under_common_labels(folder, run, declared):
    by_runs = declared == "by its runs"
    runs = [run(time, shares_a_policy=by_runs or None) for time in around(1)]
    for labels in "common", "private":
        folder.add(around(50), labels, labels=labels)
        folder.add(
            runs, labels, learner="one", labels=labels, **{} if by_runs else {declared: True}
        )
    ranks = rank(folder.path)
    assert ranks.select("observes", "rank", "ranked", "shared").rows() == [
        ("gist", 1, 1, False),
        ("gist; one shared policy", None, 0, True),
        ("gist", 1, 1, False),
        ("gist; one shared policy", 1, 1, True),
    ]
    assert "unless labels are private" in ranks["remark"][1]
    assert all(name.endswith("shared=true") for name in ranks.filter("shared")["name"])


@pytest.mark.parametrize("label", ["", "mine"])
def test_sharing_is_marked_wherever_the_learner_is_named(folder, run, drawn, table_rows, label):
    runs = [run(time, shares_a_policy=True) for time in around(1)]
    folder.add(around(50), label and "theirs").add(runs, label, learner="mine")
    texts = [text for row in table_rows(write_report(folder.path)) for text in row]
    texts.remove("q | mine")  # the table of settings has shared=true as a row
    for panels in drawn.values():
        texts += [line.label for panel in panels for line in panel.lines]
        texts += [name for panel in panels for name in (panel.title, *panel.categories)]
    texts += [*compare(folder.path)["other"], *summarise(folder.path)["name"]]
    assert {text for text in texts if "mine" in text} == {
        "mine, shared=true",
        "mine, shared policy",
    }


def test_a_recording_can_be_declared_to_share_a_policy(folder, run):
    folder.add(around(10), "easy").add(around(50), "easy", learner="b")
    runs = [run(time, seed=time) for time in around(1)]
    save_results(folder.path, "PPO", runs, {"passes_messages": False, "shares_a_policy": True})
    assert rank(folder.path).select("name", "rank").row(-1) == ("PPO, shared=true", None)
    with pytest.raises(InputError, match="shares_a_policy"):
        save_results(folder.path, "x", [run(1, shares_a_policy=True)], {"shares_a_policy": False})


def test_saved_results_join_a_class_only_if_they_say_that_they_belong(folder, run):
    folder.add(around(10), "easy").add(around(50), "easy", learner="b")
    runs = [run(time, seed=time) for time in around(30)]
    save_results(folder.path, "PPO", runs, {"passes_messages": False})
    save_results(folder.path, "GNN", runs)
    assert rank(folder.path).select("task", "observes", "name", "rank").rows() == [
        ("easy", "gist", "q", 1),
        ("easy", "gist", "PPO", 2),
        ("easy", "gist", "b", 3),
        ("easy", "gist; messages not recorded", "GNN", 1),
    ]


def test_a_name_has_only_the_parameters_that_differ_within_its_task(folder):
    folder.add([1], "easy", alpha=0.1).add([2], "easy", alpha=0.2).add([3], "easy", learner="b")
    folder.add([1], "hard", alpha=0.3, n_actions=4).add([2], "hard", learner="b", n_actions=4)
    assert rank(folder.path)["name"].to_list() == ["q, alpha=0.1", "q, alpha=0.2", "b", "q", "b"]


def test_labels_of_learners_make_no_benchmark(folder, drawn):
    folder.add(around(10), "bold").add(around(50), "shy", learner="b")
    assert "Ranks" not in write_report(folder.path).read_text("utf-8")
    assert rank(folder.path).select(RANGE).rows() == [("bold: q", 1, 1), ("shy: b", 2, 2)]
