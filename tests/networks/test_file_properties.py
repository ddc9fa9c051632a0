"""What other libraries write comes back unchanged, and no damage gives anything but InputError."""

import csv
import io
from unittest import mock

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from conv_envs.network_files import edge_list, scanner
from conv_envs.validation import InputError

quick = settings(derandomize=True, deadline=None, database=None, max_examples=25)
thorough = settings(quick, max_examples=300)

labels = st.text("ab07 ,;é&<'.-", min_size=1, max_size=4).filter(lambda text: text == text.strip())


@st.composite
def graphs(draw):
    nodes = draw(st.lists(labels, min_size=3, max_size=7, unique=True))
    graph = nx.empty_graph(nodes, nx.DiGraph)
    graph.add_edge(*nodes[:2])
    graph.add_edges_from(draw(st.lists(st.tuples(*[st.sampled_from(nodes)] * 2), max_size=12)))
    return graph


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def matrix_rows(graph):
    matrix = nx.to_numpy_array(graph, dtype=int).tolist()
    return [["", *graph], *([node, *row] for node, row in zip(graph, matrix, strict=True))]


WRITERS = {
    "gml": lambda graph: "\n".join(nx.generate_gml(graph)),
    "graphml": lambda graph: "\n".join(nx.generate_graphml(graph)),
    "gexf": lambda graph: "\n".join(nx.generate_gexf(graph)),
    "pajek": lambda graph: "\n".join(nx.generate_pajek(graph)),
    "matrix": lambda graph: as_csv(matrix_rows(graph)),
    "csv": lambda graph: as_csv([("source", "target"), *graph.edges]),
    "tsv": lambda graph: as_csv([("from", "to"), *graph.edges], delimiter="\t"),
    "semicolons": lambda graph: as_csv([("from", "to"), *graph.edges], delimiter=";"),
}


def pairs(graph):
    return {frozenset(edge) for edge in graph.edges() if edge[0] != edge[1]}


@pytest.mark.parametrize("format", WRITERS)
@quick
@given(graph=graphs())
def test_round_trip(read, format, graph):
    file = read(WRITERS[format](graph))
    assert pairs(file.network.to_networkx()) == pairs(graph)
    assert file.self_loops == nx.number_of_selfloops(graph)
    if file.format != "edge list":
        assert file.network.labels == list(graph)


@quick
@given(graph=graphs(), dense=st.booleans(), symmetric=st.booleans())
def test_matrix_market_round_trip(read, graph, dense, symmetric):
    matrix = nx.to_scipy_sparse_array(graph.to_undirected() if symmetric else graph)
    written = io.BytesIO()
    scipy.io.mmwrite(written, matrix.toarray() if dense else matrix)
    expected = np.argwhere(np.triu((matrix + matrix.T).toarray(), 1))
    assert read(written.getvalue()).network.edges().tolist() == expected.tolist()


SAMPLES = [write(nx.path_graph("abcd", nx.DiGraph)) for write in WRITERS.values()] + [
    "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3 1\n",
    "% bip\n% 3 2 2\n1 1 5\n1 2 5\n2 2 1\n",
    "*Vertices 3 1\n*Matrix\n1 1\n*Edgeslist\n1 2 3\n",
    "0 1 1\n1 0 0\n1 0 0\n",
    "20,1,2\n40,2,3\n60,3,1\n",
]
scraps = st.sampled_from([*' \t\n\r,;"#%*[]<>0129a-.²\x1c\xa0', "", "1e999", "9" * 40, "nan"])


@thorough
@given(
    text=st.sampled_from(SAMPLES),
    edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 5), scraps), max_size=4),
    columns=st.sampled_from([None, None, (1, 3)]),
)
def test_damage_gives_a_network_or_one_line(read, text, edits, columns):
    for place, cut, scrap in edits:
        place %= len(text) + 1
        text = text[:place] + scrap + text[place + cut :]
    try:
        file = read(text, columns=columns)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(set(file.network.labels)) == file.network.n_agents


def outcome(read, text, columns, scanned):
    with (
        mock.patch.object(edge_list, "MIN_SCANNED_BYTES", 0 if scanned else 2**30),
        mock.patch.object(scanner, "BLOCK_ROWS", 2),
    ):
        try:
            file = read(text, columns=columns)
        except InputError as error:
            return str(error)
    return file.network.labels, file.network.edges().tolist(), file.describe()


plain_cells = st.sampled_from(
    ["0", "7", "12", "007", "99999999999", "7a", "é", '"7"', '"a b"', "-1"]
)
odd_cells = st.sampled_from(
    ["", " ", "a b", " 7 ", '""', '" 7"', '"a""b"', '"', "#", "#a", "{}", "7\xa0", "to"]
)
cells = st.one_of(*[plain_cells.map(str) for _ in range(12)], odd_cells)


@thorough
@given(
    rows=st.lists(
        st.tuples(cells, cells, cells, st.sampled_from([3] * 12 + [0, 1, 2])), max_size=12
    ),
    separator=st.sampled_from([" ", "\t", ",", ", ", ";", "  "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", " \n"]),
    columns=st.sampled_from([None, (3, 1)]),
)
def test_the_compiled_scanner_agrees_with_python(read, rows, separator, line_end, columns):
    lines = [("from", "to", "n"), *(row[: row[3]] for row in rows)]
    text = line_end.join(map(separator.join, lines))
    assert outcome(read, text, columns, True) == outcome(read, text, columns, False)


@pytest.mark.parametrize(
    "row", ["{} {}", "{}\t{}\t0.5\r", '"u{}","u{}"', "{}000000007 {}000000007 {{}}"]
)
def test_long_files_take_the_compiled_path(read, monkeypatch, row):
    ends = np.random.default_rng(0).integers(1, 20_000, size=(30_000, 2)).tolist()
    text = "# made up\n" + "\n".join(row.format(*edge) for edge in ends)
    expected = outcome(read, text, (1, 2), scanned=False)
    monkeypatch.setattr(edge_list, "MIN_SCANNED_BYTES", 0)
    monkeypatch.delattr(edge_list, "_read_rows")
    file = read(text, columns=(1, 2))
    assert (file.network.labels, file.network.edges().tolist(), file.describe()) == expected
