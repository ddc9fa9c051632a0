"""Which key a server is sent. Nothing here makes a connection."""

import pytest

from conv_experiments.elicitation.server import key_variable


@pytest.mark.parametrize(
    ("address", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://127.0.0.1:8080/v1", "OPENAI_API_KEY"),
        ("https://models.example/v1", "CONVZOO_API_KEY"),
        ("https://api.openai.com.example/v1", "CONVZOO_API_KEY"),
    ],
)
def test_a_key_for_openai_reaches_no_other_company(address, variable, monkeypatch):
    monkeypatch.delenv("CONVZOO_API_KEY", raising=False)
    assert key_variable(address) == variable
    monkeypatch.setenv("CONVZOO_API_KEY", "own")
    assert key_variable(address) == "CONVZOO_API_KEY"
