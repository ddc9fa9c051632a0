"""Summaries, figures and reports of stored results."""

import lazy_loader

# Names load on first use (see __init__.pyi), so that `plot_runs` pays for no data frame.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
