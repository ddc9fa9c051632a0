import json
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner
from experiments.support import LEARNERS

from conv_experiments.cli import main


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, but for a user's module."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEARNERS)
    return tmp_path


@pytest.fixture
def convzoo(here):
    """Run a command line in this process, and check its exit status."""

    def invoke(line, status=0):
        result = CliRunner().invoke(main, line, prog_name="convzoo", catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line and result.stdout else result

    return invoke


@pytest.fixture
def start():
    """Start Python in a process group of its own. What is left of it is ended afterwards."""
    started = []

    def popen(*arguments, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | {"PYTHONSAFEPATH": "1"} | options.pop("env", {})
        process = subprocess.Popen(
            [sys.executable, *arguments],
            start_new_session=True,
            env=environment,
            **streams | options,
        )
        started.append(process)
        return process

    yield popen
    for process in started:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.communicate()
