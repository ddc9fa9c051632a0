"""Break text into lines: at commas, then at spaces, then after punctuation, never in a number."""

import re
from collections.abc import Callable, Iterator

_NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
_FINER_AND_FINER = (
    r".+?(?:, |$)",  # the parts of a name
    r"\S+ ?",  # words
    rf"(?:{_NUMBER}|.)+?(?:(?<=[,;:+/\\=_])|$)",  # up to and including a separator
    rf"{_NUMBER}|.",
)


def pieces(text: str, fits: Callable[[str], bool], fineness: int = 0) -> Iterator[str]:
    """Yield the parts of `text` between which a line may break.

    Each `fits`, unless it is one long number.
    """
    if fits(text) or fineness == len(_FINER_AND_FINER):
        yield text
    else:
        for piece in re.findall(_FINER_AND_FINER[fineness], text):
            yield from pieces(piece, fits, fineness + 1)


def wrap(text: str, width: float, length: Callable[[str], float] = len) -> list[str]:
    """Return the lines of `text`, where `length` measures a line in the unit of `width`."""

    def fits(line: str) -> bool:
        return length(line.rstrip()) <= width

    lines = [""]
    for piece in pieces(" ".join(text.split()), fits):
        if lines[-1] and not fits(lines[-1] + piece):
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]
