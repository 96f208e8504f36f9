"""Parses an expression, and finds the gauges that it names."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

from saccade_core.errors import quoted, suggestion
from saccade_core.observations import MESSAGE_KINDS, Kind
from saccade_core.rules.definitions import Gauge
from saccade_core.rules.expressions import (
    ARRIVALS,
    LOGIC,
    LONGEST_WINDOW_S,
    MAX_DEPTH,
    MAX_PARTS,
    NEGATION,
    RELATIONS,
    SHORTEST_WINDOW_S,
    WINDOWS,
    Expression,
    Literal,
    Operation,
    Reference,
    inside,
    keys_read,
    parts,
    resolved,
    text_of,
    timed_parts,
)
from saccade_core.rules.parsing.expression_grammar import ExpressionError, syntax_tree

_LONGEST_TEXT = 20_000  # more than the most parts need, with the longest names
_MOST_PIECES = 64  # of a name, between its hyphens
# The least and the most operands of each, and how it is written.
FUNCTIONS: Mapping[str, tuple[int, float, str]] = {
    "abs": (1, 1, "abs(a - b)"),
    "min": (2, math.inf, "min(a, b), or over time lowest(a, 2s)"),
    "max": (2, math.inf, "max(a, b), or over time highest(a, 2s)"),
    "clamp": (3, 3, "clamp(value, low, high)"),
    "hypot": (2, math.inf, "hypot(x, y)"),
    "known": (1, 1, "known(gauge)"),
    "age": (1, 1, "age(gauge)"),
    **{name: (2, 2, f"{name}(gauge, 2s)") for name in WINDOWS},
}
_SPELLINGS = {"=": "==", "\u2264": "<=", "\u2265": ">=", "\u2260": "!="}
# As a word processor writes them. One character for one, so that columns stay as they are.
_TYPOGRAPHY = str.maketrans(
    "\u2212\u2010\u2011\u2013\u2014\u00d7\u00b7\u00f7\u00ba\u200b", "-----**/\u00b0 "
)
_POWERS_OF_TEN = {"": 0, "s": 0, "deg": 0, "rad": 0, "ms": -3, "%": -2}
_NUMBER = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(|ms|s|deg|rad|%)")
_UNITS = "the units are s ms deg rad %, so write 120s for 2 minutes, and 0.5 for 0.5 m"
_WORDS = re.compile(r"[\w.][\w.-]*")
_TOO_DEEP = f"it is nested too deeply: the limit is {MAX_DEPTH} levels, with its gauges' own"
_TOO_LARGE = f"it has too many parts: the limit is {MAX_PARTS}, with its gauges' own"

Undefined = Callable[[str, int], Gauge]  # gives the gauge for a name at some place, or raises


def parse_expression(text: str, gauges: Mapping[str, Gauge], undefined: Undefined) -> Expression:
    """Raises `ExpressionError`."""
    if len(text) > _LONGEST_TEXT:
        raise ExpressionError(f"it is too long: the limit is {_LONGEST_TEXT:,} characters", 0)
    text, open_brackets = text.translate(_TYPOGRAPHY), 0
    for at, character in enumerate(text):
        open_brackets += (character == "(") - (character == ")")
        if open_brackets > MAX_DEPTH:
            raise ExpressionError(_TOO_DEEP, at)
    expression = _Builder(text, gauges, undefined).build(syntax_tree(_masked(text, gauges)), 1)
    _check_size(expression, 0)
    if _depth(expression) > MAX_DEPTH:
        raise ExpressionError(_TOO_DEEP, 0)
    return expression


def check_is_condition(expression: Expression, at: int = 0) -> None:
    """A bare gauge is one: it is true unless it is 0."""
    name = expression.name if isinstance(expression, Operation) else ""
    if not (isinstance(expression, Reference) or name in (*LOGIC, *RELATIONS, "known")):
        shown = quoted(text_of(expression))
        raise ExpressionError(f"{shown} is a number: compare it with something, as in > 0", at)


def names_in(text: str, names: Collection[str]) -> list[tuple[int, str]]:
    """Each of `names` with its place. Where a `-` could be either, it is part of the name."""
    found = []
    for words in _WORDS.finditer(text.translate(_TYPOGRAPHY)):
        pieces, at, first = words[0].split("-"), words.start(), 0
        while first < len(pieces):
            ends = range(min(len(pieces), first + _MOST_PIECES), first, -1)
            joined = ("-".join(pieces[first:end]) for end in ends)
            written = next((it for it in joined if it.lower() in names), pieces[first])
            name, is_call = written.lower(), text[at + len(written) :].lstrip().startswith("(")
            if name in names and not (is_call or name in LOGIC or _NUMBER.fullmatch(name)):
                found.append((at, name))
            at, first = at + len(written) + 1, first + written.count("-") + 1
    return found


def _masked(text: str, names: Collection[str]) -> str:
    """The grammar's names have no hyphens and start with a letter, so the gauges' are hidden."""
    characters = list(text)
    for at, name in names_in(text, names):
        characters[at : at + len(name)] = "_" * len(name)
    return "".join(characters)


def _check_size(expression: Expression, at: int) -> None:
    if next(islice(parts(expression), MAX_PARTS, None), None):
        raise ExpressionError(_TOO_LARGE, at)


def _depth(expression: Expression) -> int:
    return 1 + max(map(_depth, inside(expression)), default=0)


def _start(node: Any) -> int:
    while not isinstance(node, str):
        node = node.children[0]
    token: Any = node
    return int(token.start_pos)


def _literal(amount: float, unit: str) -> Literal:
    # In decimal, so that 7% is exactly what 0.07 is. Adding 0 turns -0 into 0.
    value = float(Decimal(repr(amount)).scaleb(_POWERS_OF_TEN[unit])) + 0.0
    text = repr(amount + 0.0).removesuffix(".0") + unit
    return Literal(math.radians(value) if unit == "deg" else value, text)


class _Builder:
    def __init__(self, text: str, gauges: Mapping[str, Gauge], undefined: Undefined) -> None:
        self._text, self._gauges, self._undefined = text, gauges, undefined
        self._undefined_until = -2  # where the last name that is no gauge's ended
        self._built = 0

    def build(self, node: Any, depth: int) -> Expression:
        self._built += 1
        if depth > MAX_DEPTH:
            raise ExpressionError(_TOO_DEEP, _start(node))
        if self._built > 2 * MAX_PARTS:
            raise ExpressionError(_TOO_LARGE, _start(node))
        if isinstance(node, str):
            return self._leaf(node)
        kind, children = str(node.data), node.children
        if kind in ("either", "both"):
            operands = [self._condition(it, depth + 1) for it in children]
            return _joined("or" if kind == "either" else "and", operands)
        if kind == "call":
            return self._call(children[0], children[1:], depth)
        if kind == "prefixed":
            return self._prefixed(self._word(children[0]), children[1], depth)
        operands = [self.build(it, depth + 1) for it in children[::2]]
        pairs = zip(map(self._word, children[1::2]), pairwise(operands), strict=True)
        joined = _joined("and", [Operation(*it) for it in pairs])
        if len(operands) > 2:  # a range, as in 1 < a < 2, holds its middle twice
            _check_size(joined, _start(node))
        return joined

    def _word(self, token: Any) -> str:
        word = self._text[token.start_pos : token.start_pos + len(token)].lower()
        return _SPELLINGS.get(word, word)

    def _condition(self, node: Any, depth: int) -> Expression:
        check_is_condition(expression := self.build(node, depth), _start(node))
        return expression

    def _prefixed(self, sign: str, node: Any, depth: int) -> Expression:
        if sign == "not":
            return Operation("not", (self._condition(node, depth + 1),))
        operand = self.build(node, depth + (not isinstance(node, str)))
        if sign == "+":
            return operand
        if isinstance(operand, Literal) and (number := _NUMBER.fullmatch(operand.text.lstrip("-"))):
            return _literal(math.copysign(float(number[1]), -operand.value), number[2])
        return Operation(NEGATION, (operand,))

    def _leaf(self, token: Any) -> Expression:
        word, at = self._word(token), token.start_pos
        if token.type == "NUMBER":
            if not (number := _NUMBER.fullmatch(word.replace("\u00b0", "deg"))):
                raise ExpressionError(f"{quoted(word)} is no number: {_UNITS}", at)
            if not math.isfinite(amount := float(number[1])):
                raise ExpressionError(f"{quoted(word)} is too large", at)
            return _literal(amount, number[2])
        if gauge := self._gauges.get(word):
            return Reference(gauge)
        if at == self._undefined_until + 1 and self._text[at - 1] == "-":
            whole = next(it for it in _WORDS.finditer(self._text) if it.end() > at)
            advice = suggestion(whole[0].lower(), self._gauges) or (
                "define it, or to subtract put spaces round the minus"
            )
            raise ExpressionError(f"no gauge is named {quoted(whole[0])}: {advice}", whole.start())
        self._undefined_until = at + len(token)
        return Reference(self._undefined(word, at))

    def _call(self, token: Any, nodes: list[Any], depth: int) -> Expression:
        name, at = self._word(token), token.start_pos
        if name not in FUNCTIONS:
            advice = suggestion(name, FUNCTIONS) or f"choose from {', '.join(FUNCTIONS)}"
            raise ExpressionError(f"unknown function {quoted(name)}: {advice}", at)
        least, most, example = FUNCTIONS[name]
        if not least <= len(nodes) <= most:
            raise ExpressionError(f"{name} is written {example}", at)
        operands = tuple(self.build(it, depth + 1) for it in nodes)
        _check_size(operands[0], at)
        if name in ARRIVALS:
            _check_has_messages(name, resolved(operands[0]), _start(nodes[0]))
        if name in WINDOWS:
            _check_can_be_kept(name, operands[0], _start(nodes[0]))
            _check_window(operands[1], _start(nodes[1]))
        return Operation(name, operands)


def _joined(name: str, operands: list[Expression]) -> Expression:
    groups = (
        it.operands if isinstance(it, Operation) and it.name == name else (it,) for it in operands
    )
    flat = tuple(it for group in groups for it in group)
    return Operation(name, flat) if len(flat) > 1 else flat[0]


def _check_has_messages(name: str, operand: Expression, at: int) -> None:
    if not (isinstance(operand, Reference) and operand.gauge.probe.kind in MESSAGE_KINDS):
        cause = f"{name} needs the gauge of a topic or of another node, which has messages"
        raise ExpressionError(f"{cause}; for a sensor that stops, use a silent trigger", at)


def _check_can_be_kept(name: str, operand: Expression, at: int) -> None:
    if timed := timed_parts(operand):
        cause = f"{name} cannot be taken of {text_of(timed[0])}, which changes between readings"
        raise ExpressionError(cause, at)
    keys = keys_read(operand)
    if not keys or any(key.kind is Kind.EXPRESSION for key in keys):
        raise ExpressionError(f"{name} needs a gauge, as in {FUNCTIONS[name][2]}", at)


def _check_window(window: Expression, at: int) -> None:
    if not (isinstance(window, Literal) and window.text.endswith("s")):
        raise ExpressionError("a window is a duration with its unit, such as 2s or 500ms", at)
    if not SHORTEST_WINDOW_S <= window.value <= LONGEST_WINDOW_S:
        limits = f"{SHORTEST_WINDOW_S * 1000:g}ms to {LONGEST_WINDOW_S}s"
        raise ExpressionError(f"a window of {window.text} is beyond the limits, {limits}", at)
