"""The figures that plotting functions return."""

import matplotlib
import pytest
from matplotlib import pyplot

from conv_envs.rendering.figure import new_figure


@pytest.mark.parametrize("backend", ["agg", "module://matplotlib_inline.backend_inline"])
def test_pyplot_shows_a_figure_unless_a_notebook_has(monkeypatch, backend):
    pyplot.switch_backend("agg")
    figure = new_figure(shown=True)
    monkeypatch.setattr(matplotlib, "get_backend", lambda: backend)
    figure._repr_mimebundle_()
    assert pyplot.fignum_exists(figure.number) == (backend == "agg")
    pyplot.close(figure)


def test_a_figure_for_a_file_stays_out_of_pyplot_and_has_truetype_fonts(tmp_path):
    figure = new_figure(shown=False)
    assert figure.canvas.manager is None
    figure.suptitle("text")
    assert figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(tmp_path / "figure.pdf")
    assert b"/CIDFontType2" in (tmp_path / "figure.pdf").read_bytes()
