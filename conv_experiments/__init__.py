"""Trials, studies, the result store, statistics, reports and the command line."""

import lazy_loader

# Names load on first use (see __init__.pyi), so that a small run pays for no data frame or plot.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
