"""Signs that a table, read as an edge list, would give another graph than its author meant."""

import itertools
import re

import numpy as np
import polars as pl

from conv_envs.network_files.cells import MISSING, counts_up, is_word, number, numbers
from conv_envs.network_files.columns import Layout
from conv_envs.network_files.headers import resembles
from conv_envs.network_files.labels import MAX_LISTED
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.source import check_nodes
from conv_envs.network_files.table import Table
from conv_envs.validation import InputError, counted

_KONECT_SIZES = re.compile(r"%\s*([0-9]{1,30})\s+([0-9]{1,30})\s+([0-9]{1,30})$")
_SNAP_SIZES = re.compile(r"#\s*Nodes:\s*([0-9]{1,30})\s+Edges:\s*([0-9]{1,30})$")


def check_row_lengths(table: Table, layout: Layout, frame: pl.DataFrame) -> None:
    """A row of another length may be an adjacency list's, or hold a label that fell apart."""
    if layout.is_chosen or layout.konect or table.text.has_dicts:
        return
    last, *spare = frame.get_columns()[layout.width :]
    odd = spare[0].is_not_null() if spare else last.is_null() & False
    if last.has_nulls() and (table.text.separator == " " or not layout.names):
        values, ids = numbers(last).drop_nans(), layout.column(0) + layout.column(1)
        are_no_ids = (values % 1 != 0).any() or all(number(cell) is None for cell in ids)
        if layout.names or values.has_nulls() or not are_no_ids:
            odd |= last.is_null() != (last[0] is None)
    if odd.any():
        raise layout.refusal(
            f"line {frame['line'].filter(odd)[0]} has more or fewer cells than those above. "
            "Write one edge a row, and quote any label that holds the separator"
        )


def check_labels(table: Table, layout: Layout, labels: pl.Series, listing: Listing) -> None:
    """Labels that are no nodes, or that spell one node in two ways."""
    if (broken := labels.filter(labels.str.contains("\n", literal=True))).len():
        raise InputError(f"the label {broken[0]!r:.40} spans lines. Is a quote missing?")
    if blanks := labels.filter(labels.str.to_lowercase().is_in(MISSING)).to_list():
        listing.notes.append(f"read {listed(blanks)} as a label, not as a missing value")
    few = labels.head(MAX_LISTED)
    alike = few.filter(few.str.to_lowercase().str.strip_chars_end(".").is_duplicated()).to_list()
    if alike:
        listing.notes.append(f"kept apart {listed(alike)}, which differ only by case or a dot")
    words = labels.filter(~labels.str.contains(r"^[-+]?\d[\d.,eE+]*$"))
    if len(words) and not layout.names and not layout.konect:
        marked = [line for line in table.comments if re.match(r"[#%]\w", line)]
        marked = [line for line in marked if line.count(table.text.separator) == layout.width - 1]
        if marked := marked + words.filter(words.str.contains("^[#%]")).to_list():
            raise InputError(
                f"can't tell whether {marked[0]!r:.40} is a comment or a label. Put a space after "
                "a comment's mark, or add the header source, target"
            )
    fault = _stray_word(words, labels, listing) or _respelt(labels)
    if fault and not layout.is_chosen:
        raise layout.refusal(f"{fault}. Mend the file, unless the ids are right as they stand")
    if fault:
        listing.notes.append(fault)


def _stray_word(words: pl.Series, labels: pl.Series, listing: Listing) -> str:
    """Among numbers: a missing value, one of Excel's errors, or a row of units or totals."""
    if len(words) > 2 or len(labels) - len(words) < 3:
        return ""
    inner = np.append(listing.sources[1:-1], listing.targets[1:-1])
    for word in words:
        if word.lower() in MISSING or word[0] == "#" or labels.index_of(word) not in inner:
            return f"the ids are numbers, but for {word!r:.40}"
    return ""


def _respelt(labels: pl.Series) -> str:
    """Excel rounds ids to 1.23457E+17, R writes 100000 as 1e+05, and pandas writes 7 as 7.0."""
    odd = labels.filter(labels.str.contains(r"[^\x00-\x7f]|^\d+(\.0+|([.,]\d+)?[eE]\+\d+)$"))
    for label in odd.filter(odd.str.contains(r"^\d([.,]\d+)?[eE]\+\d{1,3}$")):
        digits, power = re.split("[eE]", re.sub("[.,]", "", label))
        is_from_r = "e" in label and len(label) <= int(power) < 11  # exact, and only where shorter
        if int(power) > 15 or (len(digits) <= int(power) and not is_from_r):
            return f"the id {label!r:.40} seems rounded, which can merge nodes"
    if odd.is_empty():
        return ""
    value = odd.str.replace(",", ".").cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    usual = value.cast(pl.String).fill_null(odd.str.normalize("NFKC"))
    twins = ((usual != odd) & usual.is_in(labels.implode())).arg_true()
    if len(twins):
        return f"{odd[twins[0]]!a:.60} and {usual[twins[0]]!a:.60} are one id spelt in two ways"
    return ""


def check_first_row(table: Table, layout: Layout, listing: Listing) -> None:
    """The first row may be a header of unknown words, or the numbers of nodes and edges."""
    first, count = layout.rows[0], len(listing.sources)
    if layout.names or layout.konect:
        return
    line, size = layout.first_line, number(first[0]) or 0
    is_size_line = count > 4 and first[-1] == str(count - 1) and len(set(first[:-1])) == 1
    if is_size_line and not layout.is_chosen and 0 <= size + 2 - len(listing.labels) <= size / 2:
        raise layout.refusal(f"line {line} seems to count the nodes and edges. If so, delete it")
    # Ids are numbered as they come, so the first row has nodes 0 and 1.
    lowest = min(np.min(ends[1:], initial=2) for ends in (listing.sources, listing.targets))
    if table.text.separator == "," and counts_up(first, 0):  # as pandas names columns
        may_be_header = lowest > 0 and count > 1
    else:
        may_be_header = lowest > 1 and all(map(is_word, first))
        may_be_header &= not resembles(first, itertools.chain(*layout.rows[1:]))
    is_typed_by_hand = table.text.separator == " " and count < 10
    if may_be_header and lowest > 1 and not layout.is_chosen and not is_typed_by_hand:
        raise layout.refusal(
            f"line {line} may be a header, since its ids are in no other row. Choose the columns "
            "by name if it is, and by number if it is an edge"
        )
    if may_be_header:
        listing.notes.append(f"line {line} was read as an edge: delete it if it is a header")


def check_all_pairs(layout: Layout, frame: pl.DataFrame, listing: Listing) -> None:
    """A matrix in long form has a row for every pair, and 0 or nothing where there is no tie."""
    size = len(listing.labels)
    if (
        layout.is_chosen
        or size < 4
        or len(frame) not in (size**2, size**2 - size, (size**2 - size) / 2)
    ):
        return
    for place in set(range(layout.width)) - {*layout.ids, layout.time}:
        values = numbers(frame[str(place)])
        gaps = values.is_nan() if place == layout.weight else values.fill_nan(0) == 0
        if layout.weight in (None, place) and 1 < gaps.sum() < len(values):
            raise layout.refusal(
                "there is a row for every pair of nodes, some with 0 or nothing. Name that column "
                "weight and write 0 for no tie. Otherwise every row is an edge"
            )


def check_promises(table: Table, layout: Layout, listing: Listing) -> None:
    """Compare with the sizes in a comment. SNAP's count edges in several ways, so only warn."""
    for comment in table.comments:
        if layout.konect and (found := _KONECT_SIZES.match(comment)):
            edges, left, right = map(int, found.groups())
            nodes = left + right if layout.konect == "bip" else left
        elif found := _SNAP_SIZES.match(comment):
            nodes, edges = map(int, found.groups())
        else:
            continue
        check_nodes(nodes)
        if len(listing.sources) < edges:
            fault = f"its header promises {edges:,} edges, and there are {len(listing.sources):,}"
            if layout.konect:
                raise InputError(f"{fault}. If the file isn't cut short, delete that line")
            listing.notes.append(fault)
        if (missing := nodes - len(listing.labels)) > 0:
            listing.notes.append(f"left out {counted(missing, 'node')} that only its header counts")
