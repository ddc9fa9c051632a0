"""Which prompts a table needs, and what they say."""

import pytest

from conv_envs import InputError
from conv_experiments.elicitation.prompts import PastPlay, Prompts, Question


def test_every_history_is_asked_once_in_every_order():
    prompts = Prompts("a, b,c", 2)
    questions = [*prompts]
    assert len(prompts) == len(questions) == len({*questions}) == 6 * (1 + 9 + 81)
    assert len({*map(prompts.text, questions)}) == len(prompts)


def test_a_prompt_has_the_order_and_the_plays_with_their_payoffs():
    question = Question(("M", "Q"), (PastPlay("Q", "M"), PastPlay("M", "M")))
    text = Prompts("Q,M", 2).text(question)
    assert "are: M, Q\n" in text
    assert (
        "Round 1: you picked Q, your partner picked M, and you got -50 points.\n"
        "Round 2: you picked M, your partner picked M, and you got 100 points.\n"
    ) in text


def test_a_dry_run_counts_and_writes_nothing(convzoo, here):
    output = convzoo("elicit --model none --names Q,M --out table.csv --dry-run").stdout
    assert "2,730 prompts" in output
    assert "Round 5: you picked M" in output
    assert not [*here.glob("*table*")]


@pytest.mark.parametrize(
    ("names", "memory"), [("Q,M", 9), ("Q,M", 10**18), ([f"n{n}" for n in range(10_000)], 1)]
)
def test_a_table_past_the_limit_is_refused(names, memory):
    with pytest.raises(InputError, match="limit of 200,000 prompts"):
        Prompts(names, memory)


@pytest.mark.parametrize(
    "name", ["Q", "", "a b", "{{7*7}}", "<|im_end|>", "=1+1", "-1", "a\nb", "a\u202e", "Said"]
)
def test_a_name_must_be_one_word_of_its_own(name):
    with pytest.raises(InputError, match=r"names? should be"):
        Prompts(["Q", name], 1)


def test_names_may_be_in_any_script():
    names = ("Zoë", "她", "👍🏽", "o'clock")
    assert Prompts(",".join(names), 1).names == names


def test_a_template_saved_on_windows(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes("\ufeff{{ names[0] }} é\r\n{{ plays | length }}\r\n".encode())
    prompts = Prompts("Q,M", 1, path)
    assert prompts.text([*prompts][-1]) == "M é\n1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ names }}", "should use both"),
        ("{{ names }}\n{% for play in plays %}", "line 2"),
        ("{{ names }} {{ plays }} {{ score }}", "'score' is undefined"),
        ("{{ names }} {{ plays[1].said if plays }}", "can't be filled in"),
        ("{{ names }} {{ plays.__class__ }}", "unsafe"),
    ],
)
def test_a_faulty_template_is_refused_before_any_asking(text, message, tmp_path):
    (path := tmp_path / "mine.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        Prompts("Q,M", 2, path)
