"""`convzoo elicit` against a mock of a server, whose chances are known and which has faults."""

import json
import math
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from conv_envs import InputError
from conv_experiments import elicit

pytestmark = pytest.mark.slow  # the client takes a second to import
KEY = "made-up-key-0123456789"
TEMPLATE = "{{ names[0] }}|{% for play in plays %}{{ play.said }}{{ play.heard }}{% endfor %}"


def completion(chances, model="mock-1"):
    top = [{"token": x, "logprob": p if p < 0 else math.log(p)} for x, p in chances.items()]
    logprobs = {"content": [{"token": "Q", "logprob": 0, "top_logprobs": top}]} if top else None
    choice = {"index": 0, "message": {"role": "assistant", "content": "Q"}, "logprobs": logprobs}
    return 200, {"model": model, "system_fingerprint": "build-7", "choices": [choice]}


def usual(prompt):
    """Q has 0.3, or 0.7 if it was heard last, and 0.2 more if it is listed first."""
    q = 0.3 + 0.4 * prompt.endswith("Q") + 0.2 * prompt.startswith("Q")
    return completion({"The": 0.2, "Q": 0.5 * q, " Q": 0.3 * q, "M": 0.8 * (1 - q)})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.requests.append(body | {"key": self.headers["Authorization"], "path": self.path})
        prompt = body["messages"][0]["content"]
        status, reply = mock.fault(len(mock.requests)) or usual(prompt)
        mock.answered += [prompt] * (status == 200)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(here, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.answered, mock.fault = [], [], lambda number: None
        mock.address = f"http://127.0.0.1:{mock.server_port}/v1"
        mock.line = "elicit --model mock --names Q,M --memory 2 --template mine.txt --out t.csv"
        mock.line += f" --server {mock.address}"
        (here / "mine.txt").write_text(TEMPLATE)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.address}/not-asked-for")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.shutdown()


def error(status, message, code=None):
    return status, {"error": {"message": message, "code": code}}


def require_the_usual_table():
    table = pl.read_csv("t.csv")
    assert table.columns == ["said", "heard", "Q", "M"]
    assert len(table.unique(["said", "heard"])) == len(table) == 21
    for _, heard, q, m in table.rows():
        assert (q, m) == pytest.approx((0.8, 0.2) if heard and heard[-1] == "Q" else (0.4, 0.6))


def test_the_table_is_the_mean_over_orders_and_the_record_has_no_key(server, convzoo, here):
    result = convzoo(server.line)
    require_the_usual_table()
    assert "make 42 prompts: 42 to ask" in result.stderr
    for figures in "Q 0.400, M 0.600", "of 0.600, against 0.500", "0.200 on average", "of 0.8.":
        assert figures in result.stdout
    assert {(x["path"], x["key"]) for x in server.requests} == {
        ("/v1/chat/completions", f"Bearer {KEY}")
    }
    about, first, *_ = map(json.loads, (here / "t.answers.jsonl").read_text().splitlines())
    assert (about["model"], about["served_model"], about["template"]) == (
        "mock",
        "mock-1",
        TEMPLATE,
    )
    assert first["fingerprint"] == "build-7"
    assert KEY not in result.output + "".join(x.read_text() for x in here.iterdir())


def test_a_prefill_begins_the_reply(server):
    elicit("mock", ["Q", "M"], 1, "t.csv", server=server.address, prefill="I pick ", quiet=True)
    assert server.requests[0]["messages"][1:] == [{"role": "assistant", "content": "I pick"}]


@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [
        (error(429, "Pay up", "insufficient_quota"), 1, "quota is empty"),
        (error(429, "Slow down"), 1, "Slow down"),
        (error(500, f"Crashed on {KEY}"), 1, "Crashed on [key]"),
        (error(401, f"Wrong key {KEY[:12]}***"), 1, "refused the key"),
        (error(307, "Moved"), 1, "307"),
        ((202, b"<html>"), 1, "something other than a chat completion"),
        ((202, {}), 2, "gave no log-probabilities"),
        ((202, completion({})[1]), 2, "gave no log-probabilities"),
        ((202, completion({"Q": 0.9, "The": 0.1})[1]), 2, "no log-probability for M"),
        ((202, completion({"Q": 1, "M": -9999})[1]), 2, "no log-probability for M"),
        ((202, completion({"Q": 1, "M": math.nan})[1]), 2, "no log-probability for M"),
        ((202, completion({"Q": 0.5, "M": 0.5}, "mock-2")[1]), 2, "another served model"),
    ],
)
def test_a_fault_is_an_error_and_nothing_is_asked_twice(reply, status, message, server, convzoo):
    server.fault = lambda number: number > 10 and reply
    output = convzoo(server.line, status).output
    assert message in output
    assert KEY[:12] not in output
    assert {x["path"] for x in server.requests} == {"/v1/chat/completions"}
    server.fault = lambda number: None
    assert "32 to ask" in convzoo(server.line).stderr
    assert len(server.answered) == len({*server.answered}) == 42
    require_the_usual_table()


def test_a_passing_fault_is_waited_out(server, convzoo):
    server.fault = lambda number: number in (3, 4) and error(429, "Slow down")
    convzoo(server.line)
    require_the_usual_table()


def test_a_server_that_is_gone(server, convzoo, monkeypatch):
    monkeypatch.setattr("conv_experiments.elicitation.server.RETRIES", 0)
    monkeypatch.setattr(Handler, "do_POST", lambda self: None)  # it hangs up
    assert "gave no answer" in convzoo(server.line, 1).output


def test_names_that_share_their_first_token(server, convzoo):
    server.fault = lambda number: completion({"Zor": 0.9, "The": 0.1})
    output = convzoo(server.line.replace("Q,M", "Zorb,Zorn"), 2).output
    assert "Zorb and Zorn can't be told apart" in output


def test_a_killed_process_is_resumed_and_a_second_is_refused(server, convzoo, start, here):
    waiting, killed = threading.Event(), threading.Event()

    def hang(number):
        if number == 8:
            waiting.set()
            killed.wait(120)
            return error(500, "Too late")

    server.fault = hang
    process = start("-m", "conv_experiments", *server.line.split())
    assert waiting.wait(120)
    assert "another process" in convzoo(server.line, 2).output
    process.kill()
    process.wait()
    killed.set()
    with (here / "t.answers.jsonl").open("a") as file:
        file.write('{"order": ["Q", "M"], "sa')
    assert "35 to ask" in convzoo(server.line).stderr
    (here / "t.csv").unlink()
    assert "0 to ask" in convzoo(server.line).stderr
    assert len(server.answered) == len({*server.answered}) == 42
    require_the_usual_table()


@pytest.mark.parametrize(
    "change",
    ["--model other", "--names M,Q", "--memory 1", "--template other.txt", "--prefill I"],
)
def test_resuming_with_another_question_is_refused(change, server, convzoo, here):
    (here / "other.txt").write_text(TEMPLATE + "?")
    server.fault = lambda number: number > 3 and error(400, "No")
    convzoo(server.line, 1)
    before = (here / "t.answers.jsonl").read_bytes()
    assert f"another {change.split()[0][2:]}" in convzoo(f"{server.line} {change}", 2).output
    assert (len(server.requests), (here / "t.answers.jsonl").read_bytes()) == (4, before)


def test_a_damaged_answer_is_named(server, convzoo, here):
    convzoo(server.line)
    lines = (path := here / "t.answers.jsonl").read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:4], "{\n", *lines[5:]]))
    assert "line 5 of t.answers.jsonl is damaged" in convzoo(server.line, 2).output
    path.write_text("".join([*lines[:4], *lines[5:]]))
    assert "1 to ask" in convzoo(server.line).stderr


def test_another_table_is_not_overwritten(server, convzoo, here):
    (here / "t.csv").write_text("mine")
    assert "t.csv exists" in convzoo(server.line, 2).output
    assert ((here / "t.csv").read_text(), server.requests) == ("mine", [])


@pytest.mark.parametrize("form", ["", "{}/v1", "http://me:secret@{}/v1", "http://{}/v1?key=secret"])
def test_an_address_is_given_in_full_and_holds_no_secret(form, server):
    with pytest.raises(InputError, match="should be an address") as refusal:
        elicit("mock", "Q,M", 1, "t.csv", server=form.format(f"127.0.0.1:{server.server_port}"))
    assert "secret" not in str(refusal.value)
    assert not server.requests


def test_without_an_address_no_server_is_asked(server, convzoo, monkeypatch):
    monkeypatch.setitem(sys.modules, "conv_experiments.elicitation.local_model", None)
    output = convzoo("elicit --model mock --names Q,M --memory 1 --out t.csv", 2).output
    assert "needs the [transformers] extra" in output
    assert not server.requests
