"""Figures have room for their text."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from conv_experiments.report import plot_runs, write_report
from conv_experiments.report.figures.drawing import Line, Panel, draw

MIX = "gist-q=0.333333+multiple-q=0.333333+collective=0.333334, committed_share=0.0125"


@pytest.mark.parametrize("count", [2, 9])
def test_every_text_lies_whole_inside_the_figure(tmp_path, monkeypatch, count):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, path, dpi: figures.append(figure))
    x, names = np.arange(count), [f"{MIX} {n}" for n in range(count)]
    lines = [Line(f"{'W' * 90} {name}", x, x + 1, x, x + 2) for name in names[:2]]
    panel = Panel("points", lines, f"{MIX}, {MIX}", MIX, "Time", categories=names)
    draw([panel] * 2, 2, [tmp_path / "figure.png"], MIX * 3)
    (figure,) = figures
    content, page = figure.get_tightbbox(), figure.bbox_inches
    assert (content.min >= page.min).all() and (content.max <= page.max).all()
    first, second = figure.axes
    assert not first.title.get_window_extent().overlaps(second.title.get_window_extent())
    assert first.get_window_extent().height > 1.5 * figure.dpi
    shown = [first.title, first.get_xticklabels()[0], figure.legends[0].get_texts()[0]]
    for text, whole in zip(shown, (panel.title, names[0], lines[0].label), strict=True):
        assert "".join(text.get_text().split()) == "".join(whole.split())


@pytest.mark.filterwarnings("error")
def test_missing_glyphs_get_one_note(folder, run, capsys):
    write_report(folder.add([3], "日本語").path)
    assert capsys.readouterr().err.count("font lacks") == 1
    plot_runs([run(3)], folder.path / "plot.png", "日本語")
    assert capsys.readouterr().err.count("font lacks") == 1
