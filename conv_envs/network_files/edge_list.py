"""Edge lists: SNAP, KONECT, SocioPatterns, and edge tables from Gephi, R, pandas or Excel."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from conv_envs.network_files.cells import MISSING, counts_up, is_word, number, numbers
from conv_envs.network_files.columns import Columns, Layout
from conv_envs.network_files.headers import TWO_KINDS, plain
from conv_envs.network_files.numbering import as_labels, number_nodes
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.table import Table
from conv_envs.ties import as_times
from conv_envs.validation import InputError


def read_edge_list(table: Table, columns: Columns | None) -> Listing:
    layout = Layout(table, columns)
    frame = _read(table, layout)
    ids, ends = number_nodes(frame.select(map(str, layout.ids)))
    format = "KONECT edge list" if layout.konect else "edge list"
    listing = Listing(format, as_labels(ids), ends[0], ends[1])
    listing.weights, listing.times = _weights(layout, frame), _times(layout, frame)
    if ids.dtype == pl.String:
        _check_labels(layout, ids, listing)
    if not columns:
        _check_rows(layout, frame, listing)
    if not (columns or layout.names or layout.konect):
        _check_first_row(layout, listing, ends)
    names = [name or place + 1 for place, name in enumerate(layout.names or [""] * table.width)]
    id_names = [name for place, name in enumerate(names) if place in layout.ids]
    if layout.konect == "bip" or (tuple(plain(id_names)) in TWO_KINDS and np.isin(*ends).any()):
        codes, ends = number_nodes(pl.DataFrame({"left": 2 * ends[0], "right": 2 * ends[1] + 1}))
        listing.sources, listing.targets = ends
        listing.label_two_kinds(ids.gather(codes // 2), (codes % 2).to_numpy())
    if layout.konect not in ("sym", "bip"):
        listing.ignored.append("direction")
    used = [*layout.ids, layout.weight if listing.weights is not None else None]
    used.append(layout.time if listing.times is not None else None)
    if others := [name for place, name in enumerate(names) if place not in used]:
        listing.ignored.append(f"column{'s' * (len(others) > 1)} {listed(others)}")
    if table.lines.index(layout.first_line) > bool(layout.names):
        listing.ignored.append("the title")
    if id_names != [1, 2]:
        listing.notes.append(f"ids from columns {listed(id_names)}")
    return listing


def _read(table: Table, layout: Layout) -> pl.DataFrame:
    """The rows. The ids are integers if all are written plainly, which numbers them faster."""
    table.width = max(table.width, layout.width)
    ids, spare = pl.col(*map(str, layout.ids)), str(table.width)
    is_long = pl.col(str(layout.width)).is_not_null().alias("is_long")
    starts_plainly = all(re.fullmatch(r"0|[1-9]\d*", layout.column(i)[0]) for i in layout.ids)
    if starts_plainly and table.is_plain:
        rows = table.rows(layout.first_line, integers=layout.ids).with_columns(is_long).drop(spare)
        with suppress(pl.exceptions.ComputeError):
            frame = rows.collect(engine="streaming")
            if not any(column.has_nulls() for column in frame.select(ids)):
                return frame
    rows = table.rows(layout.first_line).with_columns(is_long).drop(spare)
    if layout.names:  # files that were joined end to end repeat the header
        differs = (pl.col(str(i)).ne_missing(name) for i, name in enumerate(layout.names) if name)
        rows = rows.filter(pl.any_horizontal(False, *differs))
    frame = table.collect(rows.with_columns(ids.str.strip_chars().fill_null("")))
    if len(lines := frame["line"].filter(frame.select(pl.any_horizontal(ids == "")).to_series())):
        raise layout.refusal(f"line {lines[0]} should hold two node ids")
    return frame


def _weights(layout: Layout, frame: pl.DataFrame) -> np.ndarray | None:
    """The weight column's numbers. A column of words holds no weights, whatever its name."""
    cells = frame.get_column(str(layout.weight), default=pl.Series())
    if cells.null_count() == len(cells):
        return None
    weights = numbers(cells.fill_null("1") if layout.is_standard else cells)
    if not weights.is_not_nan().any():
        return None
    if len(odd := weights.is_null().arg_true()):
        line, cell = frame["line"][odd[0]], cells[odd[0]]
        raise InputError(f"line {line}: a weight should be a plain number (got {cell!r:.40})")
    if not (layout.names or layout.is_standard) and (weights <= 0).any():
        raise layout.refusal(
            "the third column has a 0 or a negative number. If it holds weights, head the columns "
            "source, target and weight, and 0 will be no edge. Otherwise every row is an edge"
        )
    return weights.to_numpy()


def _times(layout: Layout, frame: pl.DataFrame) -> np.ndarray | None:
    """Numbers or ISO dates. A day and a month in another order could be read in two ways."""
    if layout.time is None:
        return None
    cells = frame[str(layout.time)]
    for kind in (pl.Int64, pl.Float64):
        if not (times := cells.cast(kind, strict=False)).has_nulls():
            return times.to_numpy()
    dates = as_times(cells.unique().sort().to_list())
    return None if dates is None else dates[cells.rank("dense").to_numpy() - 1]


def _check_labels(layout: Layout, labels: pl.Series, listing: Listing) -> None:
    """Refuse labels that are no nodes, or that may merge two nodes or split one."""

    def matching(pattern: str) -> list[str]:
        return labels.filter(labels.str.contains(pattern)).head(3).to_list()

    if odd := matching("\n"):
        raise InputError(f"the label {odd[0]!r:.40} spans lines. Is a quote missing?")
    if odd := labels.filter(labels.str.to_lowercase().is_in(MISSING)).to_list():
        listing.notes.append(f"read {listed(odd)} as a label, not as a missing value")
    few = labels.head(100_000)
    if odd := few.filter(few.str.to_lowercase().str.strip_chars_end(".").is_duplicated()).to_list():
        listing.notes.append(f"kept apart {listed(odd)}, which differ only by case or a dot")
    if layout.is_chosen:
        return
    words = matching(r"[^-+\d.,eE]|^\D+$")
    if 0 < len(words) < 3 <= len(labels) - len(words):
        raise layout.refusal(f"the ids are numbers, but for {listed(words)}. Mend those rows")
    table, gaps = layout.table, layout.width - 1
    rowlike = [x for x in table.comments if x[1:2].isalnum() and x.count(table.separator) == gaps]
    if words and not (layout.names or layout.konect) and (odd := rowlike + matching("^[#%]")):
        raise layout.refusal(f"{odd[0]!r:.40} may be a comment. If so, put a space after its mark")
    if odd := matching(r"^\d([.,]\d+)?[eE]\+\d+$"):
        raise layout.refusal(f"the id {odd[0]!r:.40} may be rounded. Write the ids in full")
    if matching(r"[^\x00-\x7f]|\.0+$"):
        usual = labels.str.normalize("NFKC").str.replace(r"^(\d+)\.0+$", "$1")
        if odd := labels.filter(usual.is_duplicated()).to_list():
            raise layout.refusal(f"{listed(odd)} spell an id in two ways. Write them alike")


def _check_rows(layout: Layout, frame: pl.DataFrame, listing: Listing) -> None:
    """Refuse rows of different lengths, too few rows, and rows for pairs that may not be tied."""
    is_odd = frame["is_long"]
    if layout.table.separator == " " or not layout.names:  # otherwise the cell may just be empty
        is_odd |= frame[str(layout.width - 1)].is_null()
    if is_odd.any() and not layout.is_standard:
        raise layout.refusal(
            f"line {frame['line'].filter(is_odd)[0]} has more or fewer cells than those above. "
            "Write one edge a row, and quote any label that holds the separator"
        )
    promised = re.findall(r"(?m)^% *(\d{1,30}) +\d+ +\d+$", "\n".join(layout.table.comments))
    if layout.konect and promised and int(promised[0]) > len(frame):
        raise InputError(f"it promises {promised[0]} edges, and has {len(frame)}. Is it cut short?")
    size, weights = len(listing.labels), listing.weights
    has_all_pairs = size > 3 and len(frame) in (size**2, size**2 - size, (size**2 - size) / 2)
    if has_all_pairs and layout.names[2:] and (weights is None or np.isnan(weights).any()):
        raise layout.refusal(
            "there is a row for every pair of nodes. If a column says which are tied, name it "
            "weight and write 0 for no tie. Otherwise every row is an edge"
        )


def _check_first_row(layout: Layout, listing: Listing, ends: np.ndarray) -> None:
    """It may count the nodes and edges, or be a header of unknown words or pandas' 0,1."""
    row, line, n_others = layout.rows[0], layout.first_line, ends.shape[1] - 1
    counts_edges = n_others > 3 and row[-1] == str(n_others) and len(set(row[:-1])) == 1
    if counts_edges and (number(row[0]) or 0) >= len(listing.labels) - 2:
        raise layout.refusal(f"line {line} seems to count the nodes and edges. If so, delete it")
    lowest = ends[:, 1:].min(initial=2)  # the first row has nodes 0 and 1
    is_pandas = layout.table.separator == "," and counts_up(row, 0)
    is_typed_by_hand = layout.table.separator == " " and n_others < 9
    if lowest > 1 and (is_pandas or all(map(is_word, row))) and not is_typed_by_hand:
        raise layout.refusal(
            f"line {line} may be a header, since its ids are in no other row. Choose the columns "
            "by name if it is, and by number if it is an edge"
        )
    if lowest > 0 and is_pandas:
        listing.notes.append(f"line {line} was read as an edge: delete it if it is a header")
