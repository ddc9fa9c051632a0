"""Who asks whom, and who answers: equations 10 to 14 of the lexicon paper."""

import math

from conv_envs.jit import helper
from conv_envs.rng import Bits, uniform


@helper
def p_asked(distance: int, total_closeness: float) -> float:
    """Equation 10. `total_closeness` is the sum of 1 / distance over all agents within reach."""
    return (1 / distance) / total_closeness


@helper
def p_ask(v: float, n_visit: int) -> float:
    """Equations 11 and 13. V is clipped at 0, or this would leave [0, 1]."""
    return (1.0 + v) ** -math.sqrt(n_visit) if v > 0 else 1.0


@helper
def p_give(v: float, n_visit: int) -> float:
    """Equations 12 and 14. A teacher that has never met the concept stays silent."""
    return 1 - (1.0 + v) ** -math.log2(n_visit) if v > 0 and n_visit > 0 else 0.0


@helper
def asks(v: float, n_visit: int, bits: Bits) -> bool:
    """True with the chance `p_ask`."""
    p = uniform(bits)
    # Bernoulli's inequality nearly always spares a confident student the costly power.
    if v > 0 and p * (1 + v * math.sqrt(n_visit)) > 1:
        return False
    return p < p_ask(v, n_visit)
