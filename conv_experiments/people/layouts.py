"""Which columns of a table of choices hold what."""

import re
from collections.abc import Mapping, Sequence

from conv_envs.network_files.headers import plain
from conv_envs.network_files.listing import listed
from conv_envs.validation import InputError, unknown

# For each role its column, or one for each side where a row is a whole meeting.
Layout = dict[str, tuple[str, ...]]
GivenColumns = Mapping[str, str | Sequence[str]]

ROLES = ("group", "round", "agent", "partner", "meeting", "choice", "committed")
OURS: Layout = {role: (role,) for role in ROLES}
NAME_GAME: Layout = {
    "group": ("ExpID",),
    "round": ("Agent_A_roundnum", "Agent_B_roundnum"),
    "agent": ("Agent_A_id", "Agent_B_id"),
    "choice": ("Agent_A_output", "Agent_B_output"),
    "committed": ("Agent_A_isconfed", "Agent_B_isconfed"),
}
# A participant's code opens their pages, and their label may be their name. So neither is read.
OTREE: Layout = {
    "group": ("session.code",),
    "round": ("subsession.round_number",),
    "agent": ("participant.id_in_session",),
    "meeting": ("group.id_in_subsession",),
}
KNOWN = OURS, NAME_GAME, OTREE
_OF_EVERY_OTREE_APP = ("player.id_in_group", "player.role", "player.payoff")
_OF_ALL_OTREE_APPS = re.compile(r".+\.\d+\.subsession\.round_number")


def checked_columns(columns: GivenColumns | None) -> Layout:
    """Return the columns that a user named, with a tuple for each role."""
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns should be as in {{'choice': 'answer'}} (got {columns!r:.80})")
    given = {}
    for role, names in (columns or {}).items():
        if role not in ROLES:
            raise unknown("role of a column", role, ROLES)
        given[role] = tuple(map(str, names)) if isinstance(names, list | tuple) else (str(names),)
        if len(given[role]) not in (1, 2):
            raise InputError(f"{role} should be one column, or one for each side (got {names!r})")
    return given


def agent_columns(given: Layout) -> list[str]:
    """List the names by which a header can be known."""
    return [layout["agent"][0] for layout in (given, *KNOWN) if "agent" in layout]


def places_in(header: Sequence[str], given: Layout) -> dict[str, list[int]]:
    """Return the places of each role's columns: those `given`, and the rest of a known layout."""
    if any(map(_OF_ALL_OTREE_APPS.fullmatch, header)):
        raise InputError("this is oTree's wide export of all apps. Export the one app by itself")
    present = [
        {role: names for role, names in layout.items() if {*plain(names)} <= {*plain(header)}}
        for layout in KNOWN
    ]
    layout = max(present, key=len)
    if "choice" not in given and layout.get("meeting") == OTREE["meeting"]:
        layout["choice"] = (_only_field_of_player(header),)
    taken = {name for names in given.values() for name in plain(names)}
    layout = {role: x for role, x in layout.items() if taken.isdisjoint(plain(x))} | given
    if "meeting" in given or len(layout.get("agent", ())) == 2:
        layout.pop("partner", None)
    if "partner" in layout or len(layout.get("agent", ())) == 2:
        layout.pop("meeting", None)
    _require_enough(layout, header)
    return {role: [_place(name, header) for name in names] for role, names in layout.items()}


def _only_field_of_player(header: Sequence[str]) -> str:
    fields = [x for x in header if x.lower().startswith("player.")]
    fields = [x for x in fields if plain([x])[0] not in plain(_OF_EVERY_OTREE_APP)]
    if len(fields) != 1:
        raise _not_found("choice", fields or header)
    return fields[0]


def _require_enough(layout: Layout, header: Sequence[str]) -> None:
    for role in "agent", "choice":
        if role not in layout:
            raise _not_found(role, header)
    sides = len(layout["agent"])
    if len(layout["choice"]) != sides or max(map(len, layout.values())) > sides:
        raise InputError("where a row is a whole meeting, agent and choice both need two columns")
    if sides == 1 and not layout.keys() & {"partner", "meeting"}:
        raise _not_found("partner", header)


def _not_found(role: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"no column is known to hold the {role}, among {listed(names)}. Name it with "
        f"--column {role}=NAME (columns={{{role!r}: NAME}} in Python)"
    )


def _place(name: str, header: Sequence[str]) -> int:
    alike = [place for place, other in enumerate(plain(header)) if [other] == plain([name])]
    places = [place for place in alike if header[place] == name] or alike
    if not places:
        raise unknown("column", name, filter(None, header))
    if len(places) > 1:
        raise InputError(f"several columns are named {name!r}")
    return places[0]
