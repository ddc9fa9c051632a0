"""GML. networkx refuses repeated edges, shared labels and non-ASCII text, which real files have."""

import html
import re
from collections.abc import Iterator

from conv_envs.network_files.labels import Declared
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import MAX_DEPTH
from conv_envs.validation import InputError

_TOKEN = re.compile(r'"[^"]*+"|#[^\r\n]*+|[\[\]"]|[^\s\[\]"]++')
_KEY = re.compile(r"[^\W\d][\w.-]*")
_ENTITY = re.compile(r"&#?\w{1,10};")


def read_gml(data: bytes) -> Listing:
    found, graphs = Declared(), 0
    for place, values in _lists(data.decode()):
        if place == ("graph", "node"):
            node = found.add_node(values.get("id"), values.get("label") or values.get("name", ""))
            if values.get("isgroup") == "1":
                found.groups.add(node)
            if values.keys() - {"id", "label", "name"}:
                found.ignore("node attributes")
        elif place == ("graph", "edge"):
            found.add_edge(values.get("source"), values.get("target"))
            for key in sorted(values.keys() - {"id", "source", "target"}):
                found.ignore("weights" if key in ("weight", "value") else "edge attributes")
        elif place == ("graph",):
            graphs += 1
            if values.get("directed") == "1":
                found.ignore("direction")
    if graphs != 1:
        raise InputError(f"a GML file should hold one graph, and this holds {graphs}")
    return found.listing("GML")


def _lists(text: str) -> Iterator[tuple[tuple[str, ...], dict[str, str]]]:
    """Each bracketed list as it closes: the keys that lead to it, and its plain values."""
    place: list[str] = []
    values: list[dict[str, str]] = [{}]
    key = None
    for match in _TOKEN.finditer(text):
        token, fault = match[0], ""
        if token[0] == "#":
            continue
        if key is None:
            if token == "]" and place:
                yield tuple(place), values.pop()
                place.pop()
            elif _KEY.fullmatch(token):
                key = token.lower()
            else:
                fault = f"has {token!r:.40} where GML needs a key"
        elif token in ("]", '"'):
            fault = f"lacks a value or a closing quote for {key!r:.40}"
        elif token == "[":
            place.append(key)
            values.append({})
            key = None
            if len(place) > MAX_DEPTH:
                fault = f"nests lists deeper than the limit of {MAX_DEPTH}"
        else:
            value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), token.strip('"'))
            values[-1].setdefault(key, value)
            key = None
        if fault:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"line {line} {fault}")
    if place or key:
        raise InputError("the GML ends before its last bracket. Is the file cut short?")
