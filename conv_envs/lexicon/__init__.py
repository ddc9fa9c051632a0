"""The lexicon paper's game: agents on a network come to name each concept alike."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
