"""Make text as people save it fit for polars: only cells and single separators, line for line."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from conv_envs.jit import kernel
from conv_envs.network_files.source import check_text
from conv_envs.validation import InputError

MAX_LINE = 2**22  # bytes

_EXCEL_ERROR = "#(?:N/A|[A-Z/0]+[!?])"
_QUOTED = r'("[^"]*")'
_REMARK = r"\s#(?:\s.*)?$"
_DICT = r"""\{(?:(?:['"].*)?'weight': (?:np\.\w+\()?([^,})]*).*|['"].*)?\}$"""  # networkx's
_LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _PLUS, _ZERO, _NINE, _BRACE = b'\n\r "#%+09{'


class Tidied(NamedTuple):
    data: bytes
    preamble: list[str]  # the comments and blank lines at the top, which `data` keeps
    separator: str
    n_lines: int  # below the preamble
    width: int  # the most cells in any of the first lines
    has_dicts: bool  # rows ended in networkx's attributes, of which the weight is left
    has_padded_numbers: bool  # such as 007 or +7, which as labels aren't 7


def tidied(data: bytes) -> Tidied:
    check_text(data)
    if b"\r" in data and _has_lone_cr(np.frombuffer(data, np.uint8)):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    _check_line_lengths(data)
    preamble = _preamble(data)
    sample = _sample(data[len(preamble) : len(preamble) + MAX_LINE])
    separator = _separator(sample)
    # The padding that programs write goes first, since `_tidy` is slow.
    if separator == " " and b"\t" in data:
        data = data.translate(bytes.maketrans(b"\t", b" "))
    for padded, bare in (" {}", ""), (separator + " ", separator):
        if padded in sample[-1] and b'"' not in data:
            data = data.replace(padded.encode(), bare.encode())
    start = len(_preamble(data))
    text = np.frombuffer(data, np.uint8)[start:]
    n_lines, is_untidy, has_padded_numbers = _survey(text, np.uint8(ord(separator)))
    return Tidied(
        data=data[:start] + _tidy(data[start:], separator, sample) if is_untidy else data,
        preamble=preamble.decode().split("\n")[:-1],
        separator=separator,
        n_lines=n_lines,
        width=1 + max(line.count(separator) for line in sample),
        has_dicts=any(line.endswith("{}") for line in sample),
        has_padded_numbers=has_padded_numbers,
    )


def _preamble(data: bytes) -> bytes:
    """The comments and blank lines at the top, and Excel's hint at the separator."""
    line = rf"[ \t]*+(?:(?!{_EXCEL_ERROR})[#%].*+|sep=.*+|\r)?\n"
    found = re.match(f"(?:{line})*+".encode(), data)
    return found[0] if found else b""


def _sample(data: bytes) -> list[str]:
    """The first lines, with whatever is quoted or follows the cells blanked out."""
    sample = []
    for raw in data.split(b"\n", 50)[:50]:
        line = re.sub(_QUOTED, "_", raw.decode(errors="ignore").strip("\r")).split(" # ")[0]
        if line.strip() and not re.match(r" *[#%]\W", line + " "):
            sample.append(re.sub(r"\{['_].*", "{}", line) if line.endswith("}") else line)
    if not sample:
        raise InputError("there are no edges, only comments or nothing")
    return sample


def _separator(lines: list[str]) -> str:
    """The mark that most lines hold, unless it stands within cells that something else divides."""
    lines = [line.strip(" ") for line in lines]
    if all(re.fullmatch(r"[-+.\de\s]*", line) for line in lines):  # numbers, maybe lined up
        return " " if any(" " in line or "\t\t" in line[:-2] for line in lines) else "\t"
    for mark in sorted("\t;,|", key=lambda mark: not all(mark in line for line in lines)):
        word = rf"[^\s{mark}]+"
        within_cells = [
            rf"{word}[{mark}]{word} {word}[{mark}]{word}( \S+)?",  # (0,0) (0,1)
            rf"{word} \S+ -?\d+,\d+",  # Ann Bo 0,5
            r"\d+ \d+[ \t].*",  # 1 2 red,blue
        ]
        if mark in "\t;":
            within_cells.append(rf"[^{mark}]*(,{mark}|,[^ ,{mark}]+,).*")  # Ann,Bo,red;blue
        is_common = 2 * sum(mark in line.rstrip() for line in lines) >= len(lines)
        if is_common and not all(re.fullmatch("|".join(within_cells), line) for line in lines):
            return mark
    return " "


@kernel(checked=False)
def _has_lone_cr(text: np.ndarray) -> bool:
    found = False
    for place in range(len(text) - 1):
        found |= (text[place] == _CR) & (text[place + 1] != _LF)
    return found


@kernel(checked=False)
def _survey(text: np.ndarray, mark: np.uint8) -> tuple[int, bool, bool]:
    """The number of lines, whether to tidy them, and whether any cell is like 07 or +7.

    The loop has no branches, so it runs in vectors, many times faster than tidying does.
    """
    if len(text) < 3:
        return 1, True, True
    lines = np.uint32(1)
    is_untidy = (text[0] == _SPACE) | (text[-1] == _SPACE)
    is_padded = (text[0] == _PLUS) | (text[0] == _ZERO <= text[1] <= _NINE)
    for place in range(len(text) - 2):
        a, b, c = text[place], text[place + 1], text[place + 2]
        opens, is_comment = (a == mark) | (a == _LF), (b == _HASH) | (b == _PERCENT)
        lines = np.uint32(lines + (a == _LF))
        is_untidy |= opens & ((b == _SPACE) | (b == _BRACE)) | (a == _SPACE) & (b == mark)
        is_untidy |= ((a == _LF) | (a == _SPACE)) & is_comment | (b == _LF) & (c == _HASH)
        is_untidy |= (b == _SPACE) & ((c == _LF) | (c == _CR)) & (mark != _SPACE)
        is_zero_first = (b == _ZERO) & (c >= _ZERO) & (c <= _NINE)
        is_padded |= (opens | (a <= _QUOTE)) & (is_zero_first | (b == _PLUS))
    return int(lines), is_untidy, is_padded


def _tidy(data: bytes, separator: str, sample: list[str]) -> bytes:
    """The same lines without comments or padding, and with only the weight of networkx's dicts."""
    is_numeric = 2 * sum(line.lstrip()[0].isdigit() for line in sample) > len(sample)
    line = pl.col("line").str.strip_chars(" ")
    is_comment = line.str.contains("^[#%]" if is_numeric else r"^[#%]([\s#%]|$)")
    is_comment &= ~line.str.contains(f"^{_EXCEL_ERROR}")
    if b"#" in data and (is_numeric or separator == " "):
        line = line.str.replace_all(f"{_QUOTED}|{_REMARK}", "$1")
    if b"{" in data:
        line = line.str.replace(f"([{separator}]) *{_DICT}", "$1$2")
    padding = " ( )+" if separator == " " else f" +([{separator}]) *|([{separator}]) +"
    line = line.str.replace_all(f"{_QUOTED}|{padding}", "$1$2$3")
    lines = pl.read_lines(b"\n" + data)[1:].select(pl.when(~is_comment).then(line))
    return lines.to_series().fill_null("").str.join("\n").item().encode()


def _check_line_lengths(data: bytes) -> None:
    start = 0
    while start + MAX_LINE < len(data):
        if (end := data.rfind(b"\n", start, start + MAX_LINE)) < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(f"line {line} is over the limit of {MAX_LINE:,} bytes")
        start = end + 1
