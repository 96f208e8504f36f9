"""Knows where the excluded windows of an X display are, have just been, or may have been.

Each top-level window is read once, and again whenever the server reports a change to it. A window
is subscribed to before it is read, so a change is either in what was read or in a later event.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from Xlib import X, Xatom
from Xlib.error import CatchError, XError

from saccade_core.observations import Region
from saccade_drivers.x11.connection import connect, disconnect, events_within, reporting_loss
from saccade_drivers.x11.windows import Window

LINGER_S = 1.0  # a window's pixels outlast it until what was beneath repaints, or a fade ends
_MEMORY_S = 10.0  # far longer than a grab takes
_DEPTH = 4  # window managers wrap a program's window in fewer frames than this
_MAX_TEXT_WORDS = 16_384  # of four bytes
_EVERYWHERE = Region(-(2**15), -(2**15), 2**17, 2**17)
_WATCHED = X.PropertyChangeMask | X.SubstructureNotifyMask


class Cover(NamedTuple):
    """Regions of the desktop."""

    excluded: frozenset[Region]
    unsure: frozenset[Region]  # of windows that came, went or took a new name


@dataclass
class _Top:
    """A child of the root: a frame with a program's window in it, or a bare window."""

    region: Region
    shown: bool
    popup: bool  # no window manager handles it: a menu or a tooltip
    members: set[int] = field(default_factory=set)
    matching: set[int] = field(default_factory=set)  # the members that have an excluded name
    owners: set[int] = field(default_factory=set)  # the windows that it is a dialog of


@dataclass
class _WindowChange:
    """What one batch of events says of one top-level window."""

    trail: list[Region] = field(default_factory=list)
    mapped: bool = False
    only_moved: bool = True


class ExcludedWindows:
    """`names` are parts of a class or title. It may be asked from any thread."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._lock = threading.Lock()
        self._tops: dict[int, _Top] = {}
        self._excluded: set[int] = set()
        self._left_at: dict[Region, float] = {}
        self._unsure_at: dict[Region, float] = {}
        self._display: Any = connect()
        self._state = self._display.get_atom("WM_STATE")
        self._naming = {Xatom.WM_CLASS, Xatom.WM_NAME, self._display.get_atom("_NET_WM_NAME")}
        self._watched_atoms = {*self._naming, self._state, Xatom.WM_TRANSIENT_FOR}
        self._root = self._display.screen().root
        with reporting_loss():
            self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
            windows = self._root.query_tree().children
            self._apply({window.id: _WindowChange(only_moved=False) for window in windows})

    def catch_up(self) -> float:
        """The time up to which all changes are now known."""
        with self._lock, reporting_loss():
            self._display.sync()
            if changes := self._changes(events_within(self._display, 0)):
                self._apply(changes)
            return time.monotonic()

    def cover(self, since: float) -> Cover:
        """What to blank in pixels that were grabbed after `since`, a result of `catch_up`."""
        if self.catch_up() - since > _MEMORY_S - LINGER_S:
            return Cover(frozenset(), frozenset({_EVERYWHERE}))
        with self._lock:
            tops = (self._tops[top] for top in self._excluded)
            excluded = {top.region for top in tops if top.shown}
            excluded.update(place for place, t in self._left_at.items() if t > since - LINGER_S)
            unsure = (place for place, t in self._unsure_at.items() if t >= since)
            return Cover(frozenset(excluded), frozenset(unsure))

    def close(self) -> None:
        with self._lock:
            disconnect(self._display)

    def _changes(self, events: list[Any]) -> dict[int, _WindowChange]:
        changes: dict[int, _WindowChange] = defaultdict(_WindowChange)
        for event in events:
            if event.send_event or event.type == X.MappingNotify:
                continue
            if event.type == X.PropertyNotify:
                inner = event.window if event.atom in self._watched_atoms else None
            elif (parent := getattr(event, "event", None) or event.parent) != self._root:
                inner = parent if event.type in (X.CreateNotify, X.ReparentNotify) else None
            else:
                inner, change = None, changes[event.window.id]
                if event.type in (X.CreateNotify, X.ConfigureNotify):
                    change.trail.append(_outline(event))
                change.mapped |= event.type == X.MapNotify
                change.only_moved &= event.type == X.ConfigureNotify
            for top, known in self._tops.items() if inner else ():
                if inner and inner.id in known.members:
                    changes[top].only_moved = False
        return changes

    def _apply(self, changes: dict[int, _WindowChange]) -> None:
        before, were_excluded = dict(self._tops), self._excluded
        for top, change in changes.items():
            known = self._tops.pop(top, None)
            if known and change.only_moved:
                self._tops[top] = replace(known, region=change.trail[-1])
            elif read := self._read(top):
                self._tops[top] = read
        self._excluded = self._find_excluded()

        now = time.monotonic()
        for top in changes.keys() | (were_excluded ^ self._excluded):
            change = changes.get(top, _WindowChange(only_moved=False))
            states = [state for state in (before.get(top), self._tops.get(top)) if state]
            if not (change.mapped or any(state.shown for state in states)):
                continue
            places = [*change.trail, *(state.region for state in states)] or [_EVERYWHERE]
            missed = change.mapped and not any(state.shown for state in states)
            if missed or top in were_excluded or top in self._excluded:
                self._left_at.update(dict.fromkeys(places, now))
            elif not change.only_moved:
                self._unsure_at.update(dict.fromkeys(places, now))
        self._left_at, self._unsure_at = (
            {place: t for place, t in times.items() if now - t < _MEMORY_S}
            for times in (self._left_at, self._unsure_at)
        )

    def _find_excluded(self) -> set[int]:
        """Those named, the popups of their programs, and the dialogs of either."""
        program = ~self._display.display.info.resource_id_mask  # these bits name the X client
        tops = self._tops
        programs = {member & program for top in tops.values() for member in top.matching}
        found = {
            id
            for id, top in tops.items()
            if top.matching or (top.popup and id & program in programs)
        }
        while True:
            members = {member for id in found for member in tops[id].members}
            if not (dialogs := {id for id, top in tops.items() if top.owners & members} - found):
                return found
            found |= dialogs

    def _read(self, id: int) -> _Top | None:
        """None for a window that has gone, or has been put into a frame."""
        window = self._display.create_resource_object("window", id)
        try:
            attributes = window.get_attributes()
            if window.query_tree().parent != self._root or attributes.win_class == X.InputOnly:
                return None
            shown = attributes.map_state == X.IsViewable
            top = _Top(_outline(window.get_geometry()), shown, attributes.override_redirect)
        except XError:
            return None
        for member, properties in self._members(window):
            top.members.add(member.id)
            top.popup &= self._state not in properties
            try:
                if any(self._matches(member, atom) for atom in self._naming & properties):
                    top.matching.add(member.id)
                if Xatom.WM_TRANSIENT_FOR in properties:
                    owner = member.get_full_property(Xatom.WM_TRANSIENT_FOR, Xatom.WINDOW)
                    top.owners.update(owner.value if owner else ())
            except XError:  # it has just closed, which a later event tells
                continue
        return top

    def _members(self, top: Any) -> Iterator[tuple[Any, set[int]]]:
        """Each window with its properties, level by level down to the program's own."""
        level = [top]
        for _ in range(_DEPTH):
            below: list[Any] = []
            managed = False
            for window in level:
                with suppress(XError):
                    window.change_attributes(CatchError(), event_mask=_WATCHED)
                    properties = set(window.list_properties())
                    managed |= self._state in properties
                    yield window, properties
                    below += [] if managed else window.query_tree().children
            if managed:
                return
            level = below

    def _matches(self, window: Any, atom: int) -> bool:
        found = window.get_property(atom, X.AnyPropertyType, 0, _MAX_TEXT_WORDS)
        if found is None or found.format != 8:
            return False
        data = bytes(found.value)
        # Under both of X11's encodings, so that no wrong guess can uncover an excluded window.
        either = (Window(title=data.decode(code, "replace")) for code in ("utf-8", "latin-1"))
        return any(named.matches(name) for named in either for name in self._names)


def _outline(shape: Any) -> Region:
    border = 2 * shape.border_width
    return Region(shape.x, shape.y, shape.width + border, shape.height + border)
