"""Signs that a table, read as an edge list, would give another graph than its author meant."""

import re
import unicodedata

import numpy as np

from conv_envs.network_files.cells import MISSING, counts_up, kind_of, number
from conv_envs.network_files.labels import Packed
from conv_envs.network_files.layout import Layout
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.source import check_nodes
from conv_envs.network_files.table import Row, Table
from conv_envs.validation import InputError, counted

_KONECT_SIZES = re.compile(r"%\s*([0-9]{1,30})\s+([0-9]{1,30})\s+([0-9]{1,30})$")
_EXCEL_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_TOTAL = re.compile(rb'"?(grand total|totals?|sum)\b', re.IGNORECASE)
_EXPONENT = re.compile(r"-?([0-9])(?:[.,]([0-9]+))?[eE]\+([0-9]{1,3})")
_SNAP_SIZES = re.compile(r"#\s*Nodes:\s*([0-9]{1,30})\s+Edges:\s*([0-9]{1,30})$")


def _ids(layout: Layout, side: int) -> Row:
    place = layout.pair[side]
    return [row[place] for row in layout.edges if place < len(row)]


def _id_kind(layout: Layout) -> str:
    return kind_of(_ids(layout, 0) + _ids(layout, 1))


def check_odd_row(table: Table, layout: Layout, row: Row) -> None:
    """A row of another width may be an adjacency list's, or hold a label that fell apart."""
    if len(row) <= max(layout.pair):
        raise InputError(f"line {table.line} should hold two node ids (got {listed(row)})")
    if layout.is_chosen or (layout.names and table.separator and len(row) < layout.width):
        return
    usual = next((edge for edge in layout.edges if len(edge) == layout.width), row)
    extra = max(row, usual, key=len)[min(len(row), layout.width) :]
    if layout.pair == (0, 1) and not layout.names:
        kind = kind_of(extra)
        if kind in ("fraction", "time") or (kind != _id_kind(layout) and _are_whole_words(row)):
            return
    raise InputError(
        f"line {table.line} has {len(row)} cells where others have {layout.width}. Quote labels "
        "that hold a separator. If the extra cells aren't nodes, choose the id columns with "
        f"--columns, as in --columns {layout.pair[0] + 1},{layout.pair[1] + 1}"
    )


def _are_whole_words(row: Row) -> bool:
    """False for "Room 1 Hall", where a label with a space in it came apart."""
    return kind_of(row[:1]) == kind_of(row[1:2])


def check_comments(table: Table, layout: Layout, comments: list[str]) -> None:
    """A line such as "#metoo #blm" may be an edge."""
    if not table.marks or layout.konect:
        return
    label = re.compile(r"[#%]\w") if _id_kind(layout) == "text" else _EXCEL_ERROR
    for comment in comments:
        row = table.split_line(comment) if label.match(comment) else []
        if len(row) == layout.width and [row[0][1:], *row[1:]] != layout.names:
            raise InputError(
                f"can't tell whether {comment!r:.40} is a comment or an edge. "
                f"Put a space after a comment's {comment[0]}, or quotes round a label"
            )


def check_number_styles(layout: Layout) -> None:
    """pandas writes a column that once had a gap as 1.0, 2.0..., beside another's 1, 2..."""
    styles = [{cell.isdecimal() for cell in _ids(layout, side)} for side in (0, 1)]
    differ = styles in ([{True}, {False}], [{False}, {True}]) and _id_kind(layout) == "whole"
    if differ and len(layout.edges) > 1 and not layout.is_chosen:
        raise InputError(
            "one id column is written like 1 and the other like 1.0, which are different labels. "
            "Write both alike, or confirm the id columns with --columns"
        )


def check_exponents(layout: Layout, listing: Listing) -> None:
    """Excel rounds long ids to 1.23457E+17, and R may write 100000 as 1e+05 in one column only."""
    labels = listing.labels
    if isinstance(labels, Packed) and b"+" not in labels.text:
        return
    found = [match for match in map(_EXPONENT.fullmatch, labels) if match]
    known = set(labels) if found else set()
    for match in found:
        label, digits, power = match[0], match[1] + (match[2] or ""), int(match[3])
        is_from_r = "e" in label and len(label) <= power < 11  # exact, and only where shorter
        if power > 15 or (len(digits) <= power and not is_from_r):
            fault = f"the id {label!r:.40} seems rounded, which can merge nodes"
        elif (twin := f"{number(label):.16g}") in known:
            fault = f"the ids {label!r:.40} and {twin!r} are one number but two labels"
        else:
            continue
        if not layout.is_chosen:
            raise InputError(
                f"{fault}. Export the ids again in full, as text, or keep them as they are by "
                "confirming the id columns with --columns"
            )
        listing.notes.append(fault)
        return


def check_labels(layout: Layout, listing: Listing) -> None:
    """Labels that only look the same, and those that often stand for a missing value."""
    if not isinstance(listing.labels, list):  # too many to go through in Python
        return
    if blanks := [label for label in listing.labels if label.lower() in MISSING]:
        listing.notes.append(f"read {listed(blanks)} as a label, not as a missing value")
    if layout.is_chosen or all(map(str.isascii, listing.labels)):
        return
    seen: dict[str, str] = {}
    for label in listing.labels:
        twin = seen.setdefault(unicodedata.normalize("NFC", label).replace("\xa0", " "), label)
        if twin != label:
            raise InputError(
                f"the labels {twin!a:.60} and {label!a:.60} look the same but differ. Write them "
                "alike or, to keep both, confirm the id columns with --columns"
            )


def check_second_header(layout: Layout) -> None:
    """A row of words, such as units, between the header and numeric ids."""
    one, other = _ids(layout, 0), _ids(layout, 1)
    if layout.header and not layout.is_chosen and len(one) > 2:
        are_numbers = [number(cell) is not None for cell in one[:1] + other[:1]]
        if not any(are_numbers) and all(map(str.isdecimal, one[1:] + other[1:])):
            raise InputError(
                f"the row below the header has words for ids ({listed(one[:1] + other[:1])}). "
                "Delete it or, if it is an edge, confirm the id columns with --columns"
            )


def check_total_row(table: Table, layout: Layout) -> None:
    """A spreadsheet's last row may add up the ids above it."""
    last = table.data[-4096:].strip().splitlines()[-1:]
    if last and not layout.is_chosen and _TOTAL.match(last[0]):
        ids = _ids(layout, 0)[:-1] + _ids(layout, 1)[:-1]
        if ids and kind_of(ids) == "whole":
            raise InputError("the last row is a total, not an edge. Delete it")


def check_first_row(table: Table, layout: Layout, listing: Listing) -> None:
    """The first row may be a header of unknown words, or the numbers of nodes and edges."""
    first, count = layout.edges[0], len(listing.sources)
    if layout.header_in_doubt and min(np.min(listing.sources[1:]), np.min(listing.targets[1:])) > 1:
        if layout.is_chosen:
            listing.notes.append(f"line {layout.after + 1} was read as an edge, not a header")
            return
        names = ",".join(first[place] for place in layout.pair)
        remedy = "Delete it" if first[0] == "0" else f"Give --columns {names!r:.80}"
        raise InputError(
            f"can't tell whether line {layout.after + 1} is a header or an edge. {remedy} if it is "
            f"a header, or give --columns {layout.pair[0] + 1},{layout.pair[1] + 1} if not"
        )
    may_be_names = count > 1 and not layout.names and counts_up(first) and listing.labels[0] == "0"
    if may_be_names and np.all(listing.sources[1:]) and np.all(listing.targets[1:]):
        listing.notes.append(
            f"line {layout.after + 1} was read as an edge, but node '0' is in no other: "
            "delete the line if it is pandas' default header"
        )
    if layout.is_chosen or layout.names or count < 5 or first[-1] != str(count - 1):
        return
    size = number(first[0]) or 0
    if len(first) <= 3 and len(set(first[:-1])) == 1 and size >= len(listing.labels) - 2:
        ids = [number(cell) for row in layout.edges[1:] for cell in row[:2]]
        if all(value is not None and value <= size for value in ids):
            raise InputError(
                f"line {layout.after + 1} seems to count the nodes and edges. Delete it or, "
                "if it is an edge, give --columns 1,2"
            )


def check_all_pairs(table: Table, layout: Layout, listing: Listing) -> None:
    """A matrix in long form has a row for every pair, with 0 where there is no tie."""
    size = len(listing.labels)
    if layout.is_chosen or layout.width < 3 or size < 4:
        return
    if len(listing.sources) not in (size**2, size * (size - 1), size * (size - 1) // 2):
        return
    last = layout.width - 1
    values = [number(row[last]) for row in table.sample if len(row) > last]
    if last not in layout.pair and values.count(0) > 1:
        raise InputError(
            "there is a row for every pair of nodes, some with the value 0. Delete the rows that "
            "aren't ties or, to keep them all, choose the id columns with --columns"
        )


def check_promises(table: Table, layout: Layout, listing: Listing) -> None:
    """Compare with the sizes in a comment. SNAP's count edges in several ways, so only warn."""
    rows, size = len(listing.sources), len(listing.labels)
    for comment in table.comments:
        if layout.konect and (found := _KONECT_SIZES.match(comment)):
            edges, left, right = map(int, found.groups())
            nodes = left + right if layout.konect == "bip" else left
            check_nodes(nodes)
            if rows < edges:
                raise InputError(
                    f"its header promises {edges:,} edges, and there are {rows:,}. If the file "
                    "isn't cut short, delete that line"
                )
        elif found := _SNAP_SIZES.match(comment):
            nodes, edges = map(int, found.groups())
            check_nodes(nodes)
            if rows < edges:
                listing.notes.append(f"its header promises {edges:,} edges: is it cut short?")
        else:
            continue
        if nodes > size:
            listing.notes.append(
                f"left out {counted(nodes - size, 'node')} that only its header counts"
            )
