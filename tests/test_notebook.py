"""Executes the example notebook in a real kernel."""

from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[1] / "examples" / "first_study.ipynb"
THE_VIEW_HAS_PLAYED = """
import asyncio
import matplotlib.pyplot as plt

for _ in range(600):
    if view.run.moment.time < 5:
        await asyncio.sleep(0.1)
plt.close("all")
await asyncio.sleep(1)
print(view.run.moment.time >= 5 and not view.is_playing)
"""


@pytest.mark.slow
def test_the_example_notebook(tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    first = next(k for k, cell in enumerate(notebook.cells) if "result.plot()" in cell.source)
    notebook.cells.insert(first, nbformat.v4.new_code_cell("figure = result.plot(None)"))
    notebook.cells.append(nbformat.v4.new_code_cell(THE_VIEW_HAS_PLAYED))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    def shown(code):
        (cell,) = (x for x in notebook.cells if x.cell_type == "code" and code in x.source)
        return [output.data for output in cell.outputs if "data" in output]

    assert "a convention reached 90%" in shown("result = train")[0]["text/plain"]
    for plotting in "result.plot(None)", "result.plot()", "plot_value(":  # a cell's value or not
        assert ["image/png" in each for each in shown(plotting)] == [True]
    assert "adopted_at" in shown("pd.DataFrame")[0]["text/html"]
    assert "Converged" in shown("load(")[0]["text/plain"]
    assert sum("application/vnd.jupyter.widget-view+json" in x for x in shown("explore(")) == 1
    assert notebook.cells[-1].outputs[0].text == "True\n"
