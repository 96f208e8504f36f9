"""Parses a rule's action, whose placeholders may hold expressions."""

import re
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from typing import NoReturn, cast

from saccade_core import clx
from saccade_core.clx.errors import unknown
from saccade_core.errors import quoted, suggestion
from saccade_core.observations import Kind
from saccade_core.rules.definitions import (
    BOX_KINDS,
    BOX_PLACEHOLDERS,
    MENTION_PLACEHOLDERS,
    Action,
    Condition,
    Gauge,
    box_probe,
    named_in,
)
from saccade_core.rules.expressions import Reference
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.rules.parsing.expression import names_in, parse_expression
from saccade_core.rules.parsing.expression_grammar import ExpressionError
from saccade_core.rules.parsing.triggers import EVENTS

EXAMPLE = '"k left"'

_BRACES = re.compile(r'\{([^{}"\\;#$\n]*)\}')
_STRING_COMMENT_OR_BRACES = re.compile(rf'"(?:[^"\\\n]|\\.)*"?|#[^\n]*|{_BRACES.pattern}')
_ONE_NAME = re.compile(r"[^\W\d][\w.-]*")
_OPERATOR = re.compile(r"[*/<>()]|\s[-+]\s")
_MISSPELT = 0.8  # how like a gauge's name a word must be


def read_action(
    entry: TomlValue, trigger: tuple[Condition, ...], gauges: Mapping[str, Gauge]
) -> Action:
    if not isinstance(entry.value, str):
        raise entry.error(f"should be CLX in quotes, such as {EXAMPLE}")
    found = _Placeholders(entry, entry.value, trigger, gauges)
    try:
        script = clx.parse(found.text, placeholders=found.labels)
    except clx.ClxError as error:
        within = f" in its line {error.line}" if "\n" in entry.value.strip() else ""
        cause = _BRACES.sub(lambda it: f"{{{found.labels.get(it[1], it[1])}}}", error.cause)
        raise entry.error(f"is not valid{within}: {cause}") from None
    script = clx.renamed(script, found.labels)
    action = Action.of(script, entry.place, tuple(found.gauges.values()), tuple(found.doubts))
    if not action.text:
        raise entry.error(f"does nothing: write a statement, such as {EXAMPLE}")
    if misplaced := sorted(action.placeholders - action.spoken - found.gauges.keys()):
        raise entry.error(f"uses {{{misplaced[0]}}}, which can stand only in the text of v")
    return action


class _Placeholders:
    """In `text` each has a plain name in its place, so that CLX need know of no expression."""

    def __init__(
        self,
        entry: TomlValue,
        text: str,
        trigger: tuple[Condition, ...],
        gauges: Mapping[str, Gauge],
    ) -> None:
        self._entry = entry
        own = {it.name: it for it in named_in(it.gauge for it in trigger) if it.name not in EVENTS}
        kinds = {it.gauge.probe.kind for it in trigger}
        mentions = bool(kinds & {Kind.LOG, Kind.DIAGNOSTIC})
        self._texts = [it for it in MENTION_PLACEHOLDERS if mentions and it not in own]
        for name in BOX_PLACEHOLDERS if kinds & BOX_KINDS else ():
            own[name] = Gauge(name, box_probe(name), entry.place, entry.place)
        self._known = ChainMap(own, cast(MutableMapping[str, Gauge], gauges))
        self._prefix = "_" * (1 + max(map(len, re.findall("_+", text)), default=0))
        self.labels: dict[str, str] = {}  # by the plain name
        self.gauges: dict[str, Gauge] = {}  # by label
        self.doubts: list[str] = []
        self.text = _STRING_COMMENT_OR_BRACES.sub(self._replaced, text)

    def _replaced(self, match: re.Match[str]) -> str:
        if match[0].startswith('"'):
            return _BRACES.sub(lambda it: self._in_text(it, match.start()), match[0])
        if match[0].startswith("#") or self._is_block(match[1]):
            return match[0]
        try:
            return self._plain(match[1])
        except ExpressionError as error:
            place = self._entry.place_at(match.start(1) + error.at)
            raise place.error(f"{self._entry.key}: {error}") from None

    def _is_block(self, inner: str) -> bool:
        first, *rest = inner.split() or [""]
        if first.lower() in self._known and first in clx.VERBS:
            try:
                return bool(clx.parse(inner))
            except clx.ClxError:
                return False
        mistyped = bool(rest) and not (names_in(inner, self._known) or _OPERATOR.search(inner))
        return first in ("", *clx.VERBS) or first[0] in ":@" or mistyped

    def _in_text(self, match: re.Match[str], string_at: int) -> str:
        """Text may have braces of its own, so what is no expression of gauges stays as it is."""
        inner = match[1]
        is_own = inner.lower() in (*self._texts, *BOX_PLACEHOLDERS)
        try:
            if is_own or names_in(inner, self._known):
                return self._plain(inner)
            self._check_is_no_misspelling(inner)
        except ExpressionError as error:
            place = self._entry.place_at(string_at + match.start(1) + error.at)
            self.doubts.append(f"{place}: {quoted(match[0])} stays as text: {error}")
        return match[0]

    def _check_is_no_misspelling(self, inner: str) -> None:
        for word in _ONE_NAME.finditer(inner):
            if advice := suggestion(word[0].lower(), self._known, likeness=_MISSPELT):
                cause = f"no gauge is named {quoted(word[0])}: {advice}"
                raise ExpressionError(cause, word.start())

    def _plain(self, inner: str) -> str:
        label = inner.strip().lower()
        if label not in self._texts:
            gauge = self._known.get(label) or self._computed(inner)
            label = gauge.label
            self.gauges[label] = gauge
        self.labels[plain := f"{self._prefix}{len(self.labels)}"] = label
        return f"{{{plain}}}"

    def _computed(self, inner: str) -> Gauge:
        if _ONE_NAME.fullmatch(inner) and not names_in(inner, self._known):
            self._check_is_no_box(inner.lower())
            names = (f"{{{it}}}" for it in (*self._known, *self._texts))
            raise ExpressionError(unknown("placeholder", f"{{{inner}}}", names), 0)
        expression = parse_expression(inner, self._known, self._undefined)
        if isinstance(expression, Reference):
            return expression.gauge
        return Gauge.of(expression, self._entry.place)

    def _undefined(self, name: str, at: int) -> NoReturn:
        self._check_is_no_box(name)
        advice = suggestion(name, self._known) or f"define it as [gauge.{name}]"
        raise ExpressionError(f"no gauge is named {quoted(name)}: {advice}", at)

    def _check_is_no_box(self, name: str) -> None:
        if name in BOX_PLACEHOLDERS:
            raise self._entry.error(
                f"uses {{{name}}}, which needs ocr_contains, template or object"
            )
