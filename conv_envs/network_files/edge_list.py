"""Edge lists: SNAP, KONECT, SocioPatterns, and edge tables from Gephi, R, pandas or Excel."""

import re
from typing import Any

import numpy as np
import polars as pl

from conv_envs.network_files import edge_checks
from conv_envs.network_files.cells import is_word, numbers
from conv_envs.network_files.columns import Columns, Layout, find_layout
from conv_envs.network_files.headers import TWO_KINDS, plain
from conv_envs.network_files.labels import numbered, two_mode_note
from conv_envs.network_files.numbering import number_integers, number_texts
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.source import check_nodes
from conv_envs.network_files.table import Table
from conv_envs.ties import as_times
from conv_envs.validation import InputError


def read_edge_list(table: Table, columns: Columns | None) -> Listing:
    layout = find_layout(table, columns)
    table.width = max(table.width, layout.width, (layout.weight or 0) + 1)
    frame, ids, ends = _read_integer_ids(table, layout) or _read_text_ids(table, layout)
    check_nodes(len(ids))
    edge_checks.check_row_lengths(table, layout, frame)
    labels = ids.to_list() if isinstance(ids, pl.Series) else numbered(ids)
    listing = Listing("KONECT edge list" if layout.konect else "edge list", labels, *ends)
    if isinstance(ids, pl.Series):
        edge_checks.check_labels(table, layout, ids, listing)
    edge_checks.check_first_row(table, layout, listing)
    kinds = tuple(plain(layout.names[place : place + 1] or [""])[0] for place in layout.ids)
    if layout.konect == "bip" or (kinds in TWO_KINDS and np.isin(ends[0], ends[1]).any()):
        _split_modes(listing, ends)
    if layout.weight is not None:
        listing.weights = _weights(table, layout, frame)
    if layout.time is not None:
        listing.times = _times(frame[str(layout.time)])
    edge_checks.check_all_pairs(layout, frame, listing)
    edge_checks.check_promises(table, layout, listing)
    _account(table, layout, listing)
    return listing


def _read_integer_ids(
    table: Table, layout: Layout
) -> tuple[pl.DataFrame, np.ndarray, np.ndarray] | None:
    """The quick way, for ids that are all whole numbers as Python would print them."""
    if not all(layout.column(place)[0].isdecimal() for place in layout.ids):
        return None
    kinds: dict[int, Any] = dict.fromkeys(layout.ids, pl.Int32)
    if layout.weight is not None and not any(map(is_word, layout.column(layout.weight))):
        kinds[layout.weight] = pl.Float64
    frame = table.read_numbers(layout.first_line - 1, kinds)
    if frame is None:
        return None
    found = number_integers(*(frame[str(place)] for place in layout.ids))
    return found and (frame, *found)


def _read_text_ids(table: Table, layout: Layout) -> tuple[pl.DataFrame, pl.Series, np.ndarray]:
    frame = table.read(layout.first_line - 1)
    one, other = (pl.col(str(place)) for place in layout.ids)
    if max(layout.ids) < len(layout.names):  # files that were joined end to end repeat the header
        names = [layout.names[place] for place in layout.ids]
        frame = frame.filter(one.ne_missing(names[0]) | other.ne_missing(names[1]))
    ids, ends = number_texts(*frame.select(one, other).fill_null(""))
    if not (stripped := ids.str.strip_chars()).equals(ids):
        ids, ends = number_texts(stripped.gather(ends[0]), stripped.gather(ends[1]))
    if (empty := ids.index_of("")) is not None:
        line = frame["line"][int((ends == empty).any(axis=0).argmax())]
        raise InputError(f"line {line} should hold two node ids, and has an empty cell for one")
    return frame, ids, ends


def _split_modes(listing: Listing, ends: np.ndarray) -> None:
    """Make the ids of the second column different nodes from those of the first."""
    codes, ends = number_texts(pl.Series(2 * ends[0]), pl.Series(2 * ends[1] + 1))
    places, on_right = codes.to_numpy() // 2, codes.to_numpy() % 2 == 1
    listing.sources, listing.targets = ends
    listing.labels = numbered(np.array(list(listing.labels), object)[places], on_right)
    listing.notes.append(two_mode_note(on_right))


def _weights(table: Table, layout: Layout, frame: pl.DataFrame) -> np.ndarray | None:
    """The weight column's numbers. A column of words holds no weights, whatever its name."""
    cells = frame[str(layout.weight)]
    if cells.null_count() == len(cells):
        return None
    if table.text.has_dicts or layout.konect:  # where no weight means 1
        cells = cells.fill_null(pl.lit(1, cells.dtype))
    if not (weights := numbers(cells)).is_not_nan().any():
        return None
    if (odd := weights.is_null().arg_true()).len():
        line, cell = frame["line"][odd[0]], cells[odd[0]]
        raise InputError(f"line {line}: a weight should be a plain number (got {cell!r:.40})")
    if not (layout.names or layout.konect or table.text.has_dicts) and (weights <= 0).any():
        raise layout.refusal(
            "the third column has a 0 or a negative number. If it holds weights, head the columns "
            "source, target and weight, and 0 will be no edge. Otherwise every row is an edge"
        )
    return weights.to_numpy()


def _times(cells: pl.Series) -> np.ndarray | None:
    """Numbers or ISO dates. A day and a month in another order could be read in two ways."""
    for kind in (pl.Int64, pl.Float64):
        if not (times := cells.cast(kind, strict=False)).has_nulls():
            return times.to_numpy()
    distinct, places = number_texts(cells.fill_null(""), cells.fill_null(""))
    dates = as_times(distinct.to_list())
    return None if dates is None else dates[places[0]]


def _account(table: Table, layout: Layout, listing: Listing) -> None:
    def columns(places: list[int]) -> str:
        names = [(layout.names[place:] or [""])[0] for place in places]
        shown = listed(names if all(names) else [str(place + 1) for place in places])
        return (
            "column"
            + "s" * (len(places) > 1)
            + " "
            + (shown if all(names) else shown.replace("'", ""))
        )

    is_undirected = any(re.match(r"#\s*undirected", line, re.I) for line in table.comments)
    if layout.konect not in ("sym", "bip") and not is_undirected:
        listing.ignored.append("direction")
    kept = [(layout.weight, listing.weights), (layout.time, listing.times)]
    used = {*layout.ids, *(place for place, values in kept if values is not None)}
    width = max(map(len, [layout.names, *layout.rows]))
    if others := [place for place in range(width) if place not in used]:
        listing.ignored.append(columns(others))
    if table.lines.index(layout.first_line) > 1:
        listing.ignored.append("the title above the header")
    if layout.names or layout.ids != (0, 1):
        listing.notes.append(f"ids from {columns(list(layout.ids))}")
