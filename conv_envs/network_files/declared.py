"""Files that declare their nodes and then link their ids, and the two plainest of them."""

import json
from typing import Any

import numpy as np

from conv_envs.network import by_name
from conv_envs.network_files.cells import number
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import check_nodes, text_lines
from conv_envs.ties import TIME_ATTRIBUTES, times_of
from conv_envs.validation import InputError, counted


class Declared:
    """Gathers nodes, each with an id and maybe a name and attributes, and the edges among them."""

    def __init__(self, format: str) -> None:
        self.format = format
        self.is_directed = False
        self.names: dict[str, str] = {}
        self.attributes: dict[str, dict[str, Any]] = {}
        self.groups: set[str] = set()  # boxes drawn round other nodes
        self.ends: list[str] = []
        self.edges: list[dict[str, Any]] = []

    def add_node(self, node: Any, name: Any, attributes: dict[str, Any]) -> str:
        if node is None:
            raise InputError(f"node number {len(self.names) + 1} has no id")
        if (node := str(node)) in self.names:
            raise InputError(f"two nodes have the id {node!r:.40}")
        self.names[node], self.attributes[node] = str(name), attributes
        return node

    def add_edge(self, source: Any, target: Any, attributes: dict[str, Any]) -> None:
        if source is None or target is None:
            raise InputError(f"edge number {len(self.edges) + 1} lacks a source or a target")
        self.ends += str(source), str(target)
        self.edges.append({name.lower(): value for name, value in attributes.items()})

    def listing(self, use_names: bool = True) -> Listing:
        """Nodes go by their names if those tell them apart, and otherwise by their ids."""
        check_nodes(len(self.names))
        boxes = self.groups.intersection(self.names).difference(self.ends)
        place = {node: i for i, node in enumerate(n for n in self.names if n not in boxes)}
        try:
            ends = np.array([place[node] for node in self.ends], np.int32)
        except KeyError as error:
            raise InputError(f"an edge names the undeclared node {error!s:.40}") from None
        labels = [self.names[node] or node for node in place] if use_names else list(place)
        listing = Listing(self.format, labels, ends[::2], ends[1::2])
        nodes = [self.attributes[node] for node in place]
        if len(set(labels)) < len(labels):
            nodes = [node | {"label": label} for node, label in zip(nodes, labels, strict=True)]
            listing.labels = list(place)
            listing.notes.append("nodes go by their ids, since some share a label")
        listing.node_attributes = by_name(nodes)
        listing.times, listing.timed = times_of(self.edges)
        names = set().union(*self.edges)
        weight = "weight" if "weight" in names else "value"
        weights = [number(str(edge.get(weight, 1))) for edge in self.edges]
        if weight in names and weights.count(None) < len(weights):
            listing.weights = np.array(weights, np.float64)
        if self.is_directed:
            listing.ignored.append("direction")
        if boxes:
            listing.ignored.append(counted(len(boxes), "group node") + " without edges")
        if names - {"id", weight, *TIME_ATTRIBUTES}:
            listing.ignored.append("edge attributes")
        return listing


def read_node_link(data: bytes) -> Listing:
    """JSON as networkx and D3 write it."""
    text = text_lines(data).read()
    try:
        graph = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is damaged or cut short ({error})") from None
    graph = graph if isinstance(graph, dict) else {}
    nodes, edges = graph.get("nodes", ""), graph.get("links") or graph.get("edges", "")
    if not all(
        type(part) is list and {dict}.issuperset(map(type, part)) for part in (nodes, edges)
    ):
        raise InputError('node-link JSON needs lists of objects under "nodes" and "links"')
    found = Declared("node-link JSON")
    found.is_directed = bool(graph.get("directed"))
    for place, node in enumerate(nodes):
        found.add_node(node.pop("id", node.get("name", place)), "", node)
    # Where no id is a number, D3's links give places in the list of nodes.
    ids = {} if any(map(str.isdecimal, found.names)) else dict(enumerate(found.names))
    for edge in edges:
        ends = edge.pop("source", None), edge.pop("target", None)
        source, target = (ids.get(end, end) if type(end) is int else end for end in ends)
        found.add_edge(source, target, edge)
    return found.listing()


def read_adjacency_list(data: bytes) -> Listing:
    """networkx's .adjlist, where each line holds a node and then its neighbours."""
    rows = [row for line in text_lines(data) if (row := line.partition("#")[0].split())]
    labels = list(dict.fromkeys(label for row in rows for label in row))
    place = {label: node for node, label in enumerate(labels)}
    sources = [place[row[0]] for row in rows for _ in row[1:]]
    targets = [place[label] for row in rows for label in row[1:]]
    return Listing("adjacency list", labels, sources, targets, ["direction"])
