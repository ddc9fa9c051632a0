"""Runs the code of the README, the docs and examples/, and follows their links.

A page's ```python blocks and the `convzoo` lines of its ```sh blocks run in order, in a new folder.
`<!-- file: NAME -->` before a block writes it to that file, and `<!-- not run: WHY -->` skips it.
"""

import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest

from conv_experiments import Study, sweep
from conv_experiments.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (file|not run): (.*?) -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def convzoo(line, monkeypatch):
    monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
    try:
        status = main()
    except SystemExit as ending:
        status = ending.code
    assert not status, line


def marked(page):
    needs_torch = page.name == "neural-learners.md"
    marks = [pytest.mark.trainers] * needs_torch + [pytest.mark.slow] * (
        page.parent.name == "guides"
    )
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", [*map(marked, PAGES)])
def test_page(page, folder, monkeypatch):
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for note, name, language, code in BLOCK.findall(page.read_text("utf-8")):
        if note == "file":
            (folder / name).write_text(code, "utf-8")
        elif not note and language == "python":
            exec(compile(code, page.name, "exec"), vars(module))
        elif not note and language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("convzoo"):
                    convzoo(line, monkeypatch)


@pytest.mark.slow
def test_the_command_of_each_model(folder, monkeypatch):
    page = (ROOT / "docs/models.md").read_text("utf-8")
    commands = re.findall(r"\| `((?:coordination|pairwise) --[^`]*)` \|$", page, re.MULTILINE)
    assert len(commands) > 8
    for command in commands:
        convzoo(f"convzoo run {command}", monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_script(script, folder, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script.name])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("study", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.name)
@pytest.mark.slow
def test_example_study(study, folder):
    runs = sweep(Study.load(study).with_runs(1), folder / "results", jobs=1)
    assert runs["t90"].count() > 0
