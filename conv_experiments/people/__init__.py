"""Recorded choices, and how well a learner of the pairwise game accounts for them."""

import lazy_loader

# Names load on first use (see __init__.pyi), so that reading a file pays for no learner or plot.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
