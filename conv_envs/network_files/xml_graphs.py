"""GraphML and GEXF, streamed. Only nodes, edges and names are read, so styling can't break it."""

import re
from xml.parsers import expat

from conv_envs.network_files.labels import Declared
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import FORMATS, MAX_DEPTH
from conv_envs.validation import InputError

_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}
_STRUCTURE = {"graphml", "gexf", "graph", "nodes", "edges", "node", "edge"}
_AUTOMATIC_ID = re.compile(r"n\d+(::n\d+)*")  # as igraph, yEd and graph-tool number nodes


def read_xml(data: bytes) -> Listing:
    reader = _Reader()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    parser.StartDoctypeDeclHandler = _refuse_definitions
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: odd encodings
        raise InputError(f"the XML is damaged or cut short ({error})") from None
    found = reader.found
    use_names = reader.format == "GEXF" or all(map(_AUTOMATIC_ID.fullmatch, found.names))
    return found.listing(reader.format, use_names)


def _refuse_definitions(name: str, system: object, public: object, has_definitions: int) -> None:
    if has_definitions:
        raise InputError("XML that defines its own entities is refused. Remove its DOCTYPE")


class _Reader:
    def __init__(self) -> None:
        self.found = Declared()
        self.format = ""
        self.graphs = 0
        self.open_tags: list[str] = []
        self.open_nodes: list[str] = []
        self.keys: dict[str | None, str] = {}  # the names of GraphML's attributes
        self.name_depth = 0  # of the element whose text is the open node's name
        self.name: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        parents = self.open_tags
        if len(parents) >= MAX_DEPTH:
            raise InputError(f"the XML nests deeper than the limit of {MAX_DEPTH}")
        if not parents:
            if tag not in _FORMATS:
                raise InputError(f"this is a <{tag:.40}> document. Allowed: {FORMATS}")
            self.format = _FORMATS[tag]
        elif parents[-1] in _STRUCTURE:
            self._structure(tag, parents[-1], attributes)
        elif tag == "NodeLabel":  # yEd
            self.name_depth = len(parents) + 1
        elif tag in _STRUCTURE:  # inside someone's own data, so no part of the graph
            tag = ""
        parents.append(tag)

    def _structure(self, tag: str, parent: str, attributes: dict[str, str]) -> None:
        found, get = self.found, attributes.get
        if tag == "node":
            found.groups.update(self.open_nodes[-1:])
            self.open_nodes.append(found.add_node(get("id"), get("label", "")))
        elif tag == "edge":
            found.add_edge(get("source"), get("target"))
            if "weight" in attributes:
                found.ignore("weights")
        elif tag == "graph" and parent in _FORMATS:
            self.graphs += 1
            if self.graphs > 1:
                raise InputError("the file holds several graphs. Save the one that you want alone")
        elif tag == "hyperedge":
            raise InputError("the file has hyperedges, and an edge should link two nodes")
        elif tag == "key":
            self.keys[get("id")] = get("attr.name", get("id", "")).lower()
        elif tag in ("data", "attvalues") and parent in ("node", "edge"):
            key = self.keys.get(get("key"))
            if parent == "node" and key in ("name", "label"):
                self.name_depth = len(self.open_tags) + 1
            else:
                found.ignore("weights" if key == "weight" else f"{parent} attributes")
        if "directed" in map(get, ("edgedefault", "defaultedgetype", "type")):
            found.ignore("direction")
        if tag == "spells" or "start" in attributes or "timestamp" in attributes:
            found.ignore("times")

    def text(self, text: str) -> None:
        if len(self.open_tags) == self.name_depth:
            self.name.append(text)

    def end(self, _: str) -> None:
        if len(self.open_tags) == self.name_depth:
            if self.open_nodes and not self.found.names[self.open_nodes[-1]]:
                self.found.names[self.open_nodes[-1]] = "".join(self.name).strip()
            self.name_depth, self.name = 0, []
        if self.open_tags.pop() == "node":
            self.open_nodes.pop()
