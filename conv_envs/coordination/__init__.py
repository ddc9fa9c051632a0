"""The gist paper's game: bilateral or multilateral coordination on a network."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
