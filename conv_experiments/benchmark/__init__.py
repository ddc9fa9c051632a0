"""The benchmark: its tasks as environments, the test of a pretrained policy, and the scores."""

import lazy_loader

# Names load on first use (see __init__.pyi), so that a trainer imports no data frame or plot.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
