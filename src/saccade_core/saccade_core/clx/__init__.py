"""CLX, the command language of rules, models and reported input. See docs/reference/clx.md.

Every statement's class is in `saccade_core.clx.statements`.
"""

from saccade_core.clx.errors import ClxError
from saccade_core.clx.grammar import VERBS
from saccade_core.clx.keys import KEY_NAMES, MODIFIERS, join_chord, parse_chord, split_chord
from saccade_core.clx.needs import devices, probes, verbs, walk
from saccade_core.clx.parser import StreamParser, parse
from saccade_core.clx.printer import render
from saccade_core.clx.slots import fill, placeholders_in, renamed
from saccade_core.clx.statements import PAD_BUTTONS, ScanStatement, Script, Statement
from saccade_core.clx.values import parse_duration_s

__all__ = [
    "KEY_NAMES",
    "MODIFIERS",
    "PAD_BUTTONS",
    "VERBS",
    "ClxError",
    "ScanStatement",
    "Script",
    "Statement",
    "StreamParser",
    "devices",
    "fill",
    "join_chord",
    "parse",
    "parse_chord",
    "parse_duration_s",
    "placeholders_in",
    "probes",
    "renamed",
    "render",
    "split_chord",
    "verbs",
    "walk",
]
