"""What a reader sees in a drawn figure."""

import itertools

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

from conv_experiments.report import plot_runs, write_report
from conv_experiments.report.figures.colours import one_palette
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
    shown = [first.title, first.get_xticklabels()[0], figure.legends[-1].get_texts()[0]]
    for text, whole in zip(shown, (panel.title, names[0], lines[0].label), strict=True):
        assert "".join(text.get_text().split()) == "".join(whole.split())


@pytest.mark.filterwarnings("error")
def test_missing_glyphs_get_one_note(folder, run, capsys):
    write_report(folder.add([3], "日本語").path)
    assert capsys.readouterr().err.count("font lacks") == 1
    plot_runs([run(3)], folder.path / "plot.png", "日本語")
    assert capsys.readouterr().err.count("font lacks") == 1


@pytest.fixture
def figures(monkeypatch):
    """The figures that were drawn, by name. Their files are left empty."""
    found = {}

    def keep(figure, path, dpi):
        found[path.stem.removeprefix("coordination-")] = figure
        path.touch()

    monkeypatch.setattr(Figure, "savefig", keep)
    return found


def colours_of(figure):
    legend = figure.legends[-1]
    names = (text.get_text() for text in legend.get_texts())
    return dict(zip(names, (line.get_color() for line in legend.legend_handles), strict=True))


def test_a_colour_has_one_meaning_in_a_report_and_darkens_with_a_number(folder, figures):
    for placement, share in itertools.product(("random", "degree"), (0.3, 0.1, 0.2)):
        folder.add([5], committed_share=share, committed_placement=placement)
    write_report(folder.path)
    shares = colours_of(figures["adoption"])
    assert list(shares) == ["0.1", "0.2", "0.3"]
    assert figures["adoption"].legends[-1].get_title().get_text() == "Committed share"
    lightness = [np.dot(to_rgb(colour), [0.2, 0.7, 0.1]) for colour in shares.values()]
    assert lightness[0] > lightness[1] > lightness[2]
    meanings = {pair for figure in figures.values() for pair in colours_of(figure).items()}
    assert len(meanings) == len({colour for _, colour in meanings}) == 5


def curve(label, level):
    y = np.full(50, level)
    return Line(label, np.arange(50.0), y, y - 0.1, y + 0.1, spread="quartiles")


@pytest.mark.parametrize(("other", "key"), [(0.8, "bands: quartiles"), (0.3, "bars: quartiles")])
def test_equal_curves_can_both_be_seen_and_bands_never_merge(tmp_path, other, key):
    panel = Panel("curves", [curve("a", 0.3), curve("b", other)], "", "x", "y", shares=True)
    figure = draw([panel], 1, [tmp_path / "figure.png"])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [key]
    assert len(figure.axes[0].collections) == (2 if key.startswith("bands") else 0)
    pixels = imread(tmp_path / "figure.png")[..., :3]
    level = figure.axes[0].transData.transform((0, 0.3))[1] / figure.bbox.height
    row = pixels[round((1 - level) * len(pixels))]
    assert np.isclose(row, to_rgb(colours_of(figure)["a"]), atol=0.01).all(axis=1).sum() > 15


def test_one_palette_does_not_give_a_colour_away_twice(tmp_path, figures):
    with one_palette():
        for labels in "ab", "cb":
            panel = Panel("curves", [curve(label, 0.5) for label in labels], "", "x", "y")
            draw([panel], 1, [tmp_path / f"{labels}.png"])
    first, second = colours_of(figures["ab"]), colours_of(figures["cb"])
    assert first["b"] == second["b"] and len({*first.values(), *second.values()}) == 3
