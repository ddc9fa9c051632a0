"""The blocks of docs/trainers.md that the test of the docs can't run without torch."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "trainers.md"


@pytest.mark.trainers
def test_the_ten_line_job():
    (code,) = re.findall(r"not run: .*\n```python\n((?s:.*?))```", PAGE.read_text("utf-8"))
    variables = {}
    exec(code, variables)
    assert variables["result"].efficacy > 0.9
