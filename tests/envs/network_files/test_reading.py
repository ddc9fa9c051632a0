import gzip
import io
import itertools
import json
import logging
import os
import pickle
import subprocess
import sys
import tarfile
import tracemalloc

import pytest

from conv_envs.network_files import load_network, source
from conv_envs.validation import InputError

MESSY = "1 2 0.5\n2 1 0.5\n1 2 0.1\n2 3 1\n4 4 1\n4 4 1\n5 6 2\n"


def test_the_summary(read):
    assert json.loads(json.dumps(read(MESSY).summary())) == {
        "format": "edge list",
        "nodes": 6,
        "edges": 3,
        "self_loops": 1,
        "repeats": 3,
        "isolated": 1,
        "components": 3,
        "largest_component": 3,
        "ignored": ["direction", "weights"],
        "notes": [],
    }


def test_a_load_logs_one_line_and_keeps_it(tmp_path, caplog):
    (tmp_path / "ties.txt").write_text(MESSY)
    with caplog.at_level(logging.INFO, "conv_envs.network_files"):
        network = load_network(tmp_path / "ties.txt")
    line = (
        "ties.txt (edge list): 6 nodes and 3 edges; merged 3 repeated or reversed edges; "
        "dropped 1 self-loop; ignored direction, weights"
    )
    assert caplog.record_tuples == [("conv_envs.network_files", logging.INFO, line)]
    assert pickle.loads(pickle.dumps(network)).report == line


FORKING = """
import multiprocessing, sys
from conv_envs import load_network

load_network(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(repr(pool.apply_async(load_network, [sys.argv[1]]).get(timeout=120)))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_a_forked_worker_reads_a_file_after_its_parent_has(tmp_path):
    (tmp_path / "ties.txt").write_text(MESSY)
    printed = subprocess.check_output([sys.executable, "-c", FORKING, tmp_path / "ties.txt"])
    assert printed == b"Network(6 agents, 3 edges)\n"


def test_many_numeric_labels_act_as_a_list(read):
    listed = [str(node) for node in range(100_002, 0, -1)]
    text = "\n".join(map(" ".join, itertools.pairwise(listed)))
    labels = pickle.loads(pickle.dumps(read(text).network)).labels
    assert labels == listed
    assert (labels[0], labels[-1], labels[5:9]) == (listed[0], listed[-1], listed[5:9])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("smallworld", "Did you mean 'small-world'"),
        ("Random", "Did you mean 'random'"),
        ("friend.csv", "Did you mean 'friends.csv'"),
        ("nowhere/x.txt", r"no such file\. A network"),
        (".", "folder"),
        ("a\0b", "no such file"),
        (None, "by its path"),
    ],
)
def test_missing_files(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "friends.csv").touch()
    with pytest.raises(InputError, match=message):
        load_network(name)


def tar_of_one_file():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("out.graph"))
    return archive.getvalue()


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
REFUSED = {
    "gzip bomb": (gzip.compress(b"1 2\n" * 2**18) * 2000, "unpacks to over 100 times"),
    "cut gzip": (gzip.compress(b"1 2\n2 3\n")[:-6], "cut short"),
    "tar": (tar_of_one_file(), "archive"),
    "cut zip": (b"PK\x03\x04\x14\0", "zip is damaged"),
    "wide row": ("1 " * 2**20, "far too many"),
    "one wide row": ("1 " * 5000 + "\n1 2" * 10**5, "--columns|far too many"),
    "deep json": ('{"a":' * 10**5, "JSON is damaged"),
    "utf-16": ("1 2\n".encode("utf-16"), "UTF-16"),
    "latin-1": ("a b\nb Köln\n".encode("latin-1"), "line 2 is in another encoding"),
    "xml bomb": (f'<!DOCTYPE g [<!ENTITY e0 "x">{LAUGHS}]><gexf>&e10;</gexf>', "entities"),
    "deep xml": (
        "<gexf>" * 1000 + "</gexf>" * 1000,
        "deeper than the limit",
    ),
    "deep gml": ("graph [" + " a [" * 1000, "deeper than the limit"),
    "long line": ("1 " * 2**22, "a line is over the limit"),
    "pajek size": ("*Vertices 9000000000\n*Edges\n1 2\n", "limit of 50,000,000"),
    "mtx size": ("%%MatrixMarket\n9000000000 9000000000 1\n1 2\n", "limit of 50,000,000"),
    "mtx entries": ("%%MatrixMarket\n2 2 9000000000\n1 2\n", "promises"),
    "dense mtx": ("%%MatrixMarket matrix array real general\n9000000 9000000\n1\n", "promises"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_take_little_memory(read, case):
    content, message = REFUSED[case]
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 300 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_the_limit_on_size(read, monkeypatch, save):
    monkeypatch.setattr(source, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read(save(b"1 2\n" * 26))
