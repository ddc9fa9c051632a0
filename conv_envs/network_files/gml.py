"""GML. networkx refuses repeated edges, shared labels and non-ASCII text, which real files have."""

import html
import re
from collections.abc import Iterator
from typing import Any

from conv_envs.network_files.cells import typed
from conv_envs.network_files.declared import Declared
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import MAX_DEPTH, text_lines
from conv_envs.validation import InputError

_TOKEN = re.compile(r'"[^"]*+"|#[^\r\n]*+|[\[\]"]|[^\s\[\]"]++')
_KEY = re.compile(r"[^\W\d][\w.-]*")
_KEYWORDS = {"graph", "directed", "node", "id", "label", "name", "edge", "source", "target"}
_ENTITY = re.compile(r"&#?\w{1,10};")


def read_gml(data: bytes) -> Listing:
    found, graphs = Declared("GML"), 0
    for place, values in _lists(text_lines(data).read()):
        if place == ("graph", "node"):
            name = values.pop("label" if "label" in values else "name", "")
            node = found.add_node(values.pop("id", None), name, values)
            if values.pop("isGroup", 0):
                found.groups.add(node)
        elif place == ("graph", "edge"):
            found.add_edge(values.pop("source", None), values.pop("target", None), values)
        elif place == ("graph",):
            graphs += 1
            found.is_directed = bool(values.get("directed"))
    if graphs != 1:
        raise InputError(f"a GML file should hold one graph, and this holds {graphs}")
    return found.listing()


def _lists(text: str) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Each bracketed list as it closes: the keys that lead to it, and its plain values."""
    place: list[str] = []
    values: list[dict[str, Any]] = [{}]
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
                key = token.lower() if token.lower() in _KEYWORDS else token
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
            values[-1].setdefault(key, value if token[0] == '"' else typed(value))
            key = None
        if fault:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"line {line} {fault}")
    if place or key:
        raise InputError("the GML ends before its last bracket. Is the file cut short?")
