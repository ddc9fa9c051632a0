"""Two convention games on a network, as PettingZoo environments over compiled array cores."""

import lazy_loader
import pettingzoo

# Names load on first use (see __init__.pyi), so that reading the settings doesn't import Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    for _game in ("coordination", "lexicon"):
        _id = f"convention_zoo/{_game}-v0"
        pettingzoo.register("aec", _id, f"conv_envs.{_game}:env")
        pettingzoo.register("parallel", _id, f"conv_envs.{_game}:parallel_env")
