"""GraphML and GEXF, streamed. Styling is skipped, so it can't break the reading."""

import re
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from conv_envs.network_files.cells import typed
from conv_envs.network_files.declared import Declared
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import MAX_DEPTH, not_read
from conv_envs.validation import InputError

_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}
_AUTOMATIC_ID = re.compile(r"n\d+(::n\d+)*")  # as igraph, yEd and graph-tool number nodes


def read_xml(data: bytes) -> Listing:
    reader, parser = _Reader(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.tree.data
    parser.StartDoctypeDeclHandler = _refuse_definitions
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: odd encodings
        raise InputError(f"the XML is damaged or cut short ({error})") from None
    found = reader.found
    return found.listing(found.format == "GEXF" or all(map(_AUTOMATIC_ID.fullmatch, found.names)))


def _refuse_definitions(name: str, system: object, public: object, has_definitions: int) -> None:
    if has_definitions:
        raise InputError("XML that defines its own entities is refused. Remove its DOCTYPE")


class _Reader:
    def __init__(self) -> None:
        self.found = Declared("")
        self.tree = TreeBuilder()
        self.open: list[Element] = []
        self.graph: Element | None = None
        self.keys: dict[tuple[str, str], Element] = {}  # by "node" or "edge", and id

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, found, get = tag.rpartition(":")[2], self.found, attributes.get
        if len(self.open) >= MAX_DEPTH:
            raise InputError(f"the XML nests deeper than the limit of {MAX_DEPTH}")
        if not self.open:
            if tag not in _FORMATS:
                raise not_read(f"a <{tag:.40}> document")
            found.format = _FORMATS[tag]
        elif self.open[-1].tag in ("data", "foreign") and tag != "NodeLabel":
            tag = "foreign"  # someone's own data is no part of the graph, but for yEd's labels
        element = self.tree.start(tag, attributes)
        if tag == "graph" and len(self.open) == 1:
            if self.graph is not None:
                raise InputError("the file holds several graphs. Save the one that you want alone")
            self.graph = element
        elif tag == "hyperedge":
            raise InputError("the file has hyperedges, and an edge should link two nodes")
        elif tag in ("key", "attribute"):
            owner = get("for") or self.open[-1].get("class", "all")
            for kind in ("node", "edge") if owner == "all" else (owner,):
                self.keys[kind, get("id", "")] = element
        elif tag == "parent":
            found.groups.add(get("for", ""))
        elif tag == "node":
            found.groups.update(box.attrib["id"] for box in self.open if box.tag == "node")
            found.groups.add(get("pid", ""))
            is_dynamic = self.graph is not None and self.graph.get("mode") == "dynamic"
            if not (get("id") in found.names and (is_dynamic or "start" in attributes)):
                found.add_node(get("id"), get("label", ""), {})
        found.is_directed |= "directed" in map(get, ("edgedefault", "defaultedgetype", "type"))
        self.open.append(element)

    def end(self, _: str) -> None:
        element, found = self.tree.end(self.open.pop().tag), self.found
        if element.tag not in ("node", "edge"):
            return
        values = self._values(element)
        if element.tag == "node":
            node = element.attrib["id"]
            names = [value for name, value in values.items() if name.lower() in ("name", "label")]
            names.append(element.findtext("data//NodeLabel", ""))
            found.names[node] = found.names[node] or str(names[0]).strip()
            found.attributes[node] |= values
        else:
            spells = [element, *element.iterfind("*/spell"), *element.iterfind("*/slice")]
            starts = [spell.get("start") or spell.get("timestamp") for spell in spells]
            if times := [typed(start) for start in starts[1:] or starts if start]:
                values["times"] = times
            if "weight" in element.attrib:
                values["weight"] = element.get("weight")
            found.add_edge(element.get("source"), element.get("target"), values)
        del self.open[-1][-1]  # so that the tree never grows

    def _values(self, element: Element) -> dict[str, Any]:
        """A node's or an edge's attributes, with the declared names, types and defaults."""
        keys = {id_: key for (kind, id_), key in self.keys.items() if kind == element.tag}
        texts = {id_: key.findtext("default") for id_, key in keys.items()}
        texts |= {
            data.get("key", ""): data.text for data in element.findall("data") if not len(data)
        }
        for value in element.iterfind("attvalues/attvalue"):
            texts[value.get("for") or value.get("id", "")] = value.get("value")
        values: dict[str, Any] = {}
        for id_, text in texts.items():
            if text is not None:
                key = keys[id_].attrib if id_ in keys else {}
                kind = key.get("attr.type") or key.get("type", "string")
                values[key.get("attr.name") or key.get("title", id_)] = _value(text, kind)
        return values


def _value(text: str, kind: str) -> Any:
    if kind == "boolean":
        return text.strip().lower() in ("true", "1")
    return text if kind == "string" else typed(text.strip())
