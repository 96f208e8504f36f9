"""Verbs and structure: from a statement's tokens to its tree."""

import re
from collections.abc import Callable, Collection

from saccade_core.clx import input_grammar, sense_grammar
from saccade_core.clx import statements as st
from saccade_core.clx.cursor import TokenCursor
from saccade_core.clx.errors import ClxError, shown, unknown
from saccade_core.clx.tokens import Token
from saccade_core.clx.values import ANY_NUMBER, DIGITS, Bounds, Duration, Number, Span, Variable

MAX_BRANCHES = 16

# From 1, so that no variable or filled value can turn a repeat into an endless one.
_COUNT = Bounds("a repeat count", 1, 1_000_000, whole=True, clamps=False)
_PIXELS = Bounds("a number of pixels", 0, 1_000_000_000, whole=True)
_BRIGHTNESS = Bounds("a brightness", 0, 255, whole=True)

_ASSIGNMENT = re.compile(r"\$(\w+)(?:(=)(.*))?")
_BARE_AMOUNT = re.compile(rf"{DIGITS}|\{{.*\}}")
_HAS_UNIT = re.compile(r"[^$]*[0-9.}][A-Za-z]+")
_SCAN_OPTION = re.compile(r"(dark>|bright<|cooldown)(.*)", re.IGNORECASE | re.ASCII)

_SIMPLE_VERBS: dict[str, Callable[[TokenCursor], st.Statement]] = {
    "k": input_grammar.key,
    "m": input_grammar.mouse,
    "p": input_grammar.pad,
    "M": input_grammar.midi,
    "w": lambda cursor: st.WaitStatement(cursor.duration()),
    "wf": sense_grammar.wait_for,
    "scan_stop": lambda cursor: st.ScanStopStatement(cursor.name('the id of a scan, or "all"')),
    "look": lambda _: st.LookStatement(),
    "v": lambda cursor: st.SayStatement(cursor.text("text to speak")),
    "ros": sense_grammar.ros,
    "S": sense_grammar.sense,
    "?": sense_grammar.query,
}
VERBS = (*_SIMPLE_VERBS, "r", "j", "scan")

_VERBS_IN_WORDS = {
    **dict.fromkeys(("key", "press", "type"), "k"),
    **dict.fromkeys(("mouse", "move", "click", "scroll"), "m"),
    **dict.fromkeys(("wait", "sleep"), "w"),
    **dict.fromkeys(("say", "speak"), "v"),
    **dict.fromkeys(("repeat", "loop"), "r"),
    **dict.fromkeys(("jump", "goto"), "j"),
    "pad": "p",
    "midi": "M",
    "s": "S",
}


class _Labels:
    """The labels of one block, and the jumps made in it."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.jumps: list[Token] = []

    def unresolved(self) -> list[Token]:
        return [jump for jump in self.jumps if jump.text not in self.names]

    def cause(self, jump: Token) -> str:
        if self.names:
            return unknown("label", jump.text, self.names)
        fix = f"put {shown(':' + jump.text)} in this block, or in a repeat or script around it"
        return f"unknown label {shown(jump.text)}: {fix}"


class Grammar:
    """Parses the top-level statements of one script, in order."""

    def __init__(self, placeholders: Collection[str]) -> None:
        self._placeholders = placeholders
        self._variables: dict[str, Number | Duration] = {}
        self._labels = _Labels()

    def statement(self, tokens: list[Token]) -> st.Statement:
        cursor = TokenCursor(tokens, self._placeholders, self._variables)
        try:
            statement = _parallel(cursor, self._labels)
            _end(cursor)
        except ClxError as error:
            raise cursor.taken.error(error.cause) from None
        return statement

    def finish(self) -> None:
        """A jump may go forward, so only now is its label known to be missing."""
        if jumps := self._labels.unresolved():
            raise jumps[0].error(self._labels.cause(jumps[0]))


def _end(cursor: TokenCursor) -> None:
    if cursor.take().kind != "end":
        raise cursor.expected('the end of the statement (";" or a new line)')


def _parallel(cursor: TokenCursor, labels: _Labels) -> st.Statement:
    jumps_before = len(labels.jumps)
    branches = [_single(cursor, labels)]
    while cursor.accept("|"):
        if len(branches) == MAX_BRANCHES:
            raise ClxError(f"at most {MAX_BRANCHES} statements can run at once")
        branches.append(_single(cursor, labels))
    if len(branches) == 1:
        return branches[0]
    if any(isinstance(branch, st.LabelStatement) for branch in branches):
        raise ClxError('a label cannot be joined with "|": end it with ";"')
    if len(labels.jumps) > jumps_before:
        cursor.taken = labels.jumps[jumps_before]
        raise ClxError('a jump cannot leave its side of "|": put the label in the same block')
    return st.ParallelStatement(tuple(branches))


def _single(cursor: TokenCursor, labels: _Labels) -> st.Statement:
    if cursor.ahead.text == "{":
        return st.RepeatStatement(1, _repeated(cursor, labels))
    verb = cursor.word("a statement")
    if verb in _SIMPLE_VERBS:
        return _SIMPLE_VERBS[verb](cursor)
    if verb == "r":
        count = 0 if cursor.accept("0") else cursor.number(_COUNT)
        return st.RepeatStatement(count, _repeated(cursor, labels))
    if verb == "j":
        label = cursor.name("a label")
        labels.jumps.append(cursor.taken)
        return st.JumpStatement(label)
    if verb == "scan":
        return _scan(cursor)
    if verb.startswith(":"):
        return _label(labels, cursor.name("a label", verb[1:]))
    if verb.startswith("$"):
        return _assignment(cursor, verb)
    if verb.startswith("@") and verb.endswith(":"):
        port = cursor.name("a MIDI port", verb[1:-1])
        if cursor.take().text != "M":
            raise cursor.expected('"M" after a MIDI port')
        return input_grammar.midi(cursor, port)
    if meant := _VERBS_IN_WORDS.get(verb.lower()):
        raise ClxError(f'unknown verb {shown(verb)}: did you mean "{meant}"?')
    raise ClxError(unknown("verb", verb, VERBS))


def _block(cursor: TokenCursor, labels: _Labels) -> st.Script:
    opening = cursor.take()
    if opening.text != "{":
        raise cursor.expected('"{" and a block')
    body = []
    while not cursor.accept("}"):
        if cursor.is_exhausted:
            cursor.taken = opening
            raise ClxError('this "{" is never closed: add "}"')
        if cursor.ahead.kind != "end":
            body.append(_parallel(cursor, labels))
        if cursor.ahead.text != "}":
            _end(cursor)
    return tuple(body)


def _repeated(cursor: TokenCursor, outer: _Labels) -> st.Script:
    """A jump may leave a repeat, but not enter one."""
    labels = _Labels()
    body = _block(cursor, labels)
    outer.jumps += labels.unresolved()
    return body


def _label(labels: _Labels, name: str) -> st.Statement:
    if name in labels.names:
        raise ClxError(f"the label {shown(name)} is already in this block: rename one")
    labels.names.add(name)
    return st.LabelStatement(name)


def _assignment(cursor: TokenCursor, verb: str) -> st.Statement:
    match = _ASSIGNMENT.fullmatch(verb)
    if match is None:
        raise cursor.expected('an assignment, as in "$x = 500"')
    name, equals, word = match.groups()
    if not equals:
        if not cursor.take().text.startswith("="):
            raise cursor.expected(f'"=" after ${name}')
        word = cursor.taken.text[1:]
    word = word or cursor.word("a number or a duration")

    copies_duration = word.startswith("$") and isinstance(cursor.value_of(word[1:]), Duration)
    timed = copies_duration or bool(_HAS_UNIT.fullmatch(word))
    value = cursor.duration(word) if timed else cursor.number(ANY_NUMBER, word)
    if name in cursor.variables and timed != isinstance(cursor.variables[name], Duration):
        raise ClxError(f"${name} cannot hold both a number and a duration: rename one")
    copied = isinstance(value, Variable) and not value.negated
    cursor.variables[name] = cursor.value_of(word.lstrip("+$")) if copied else value
    return st.AssignStatement(name, value)


def _scan(cursor: TokenCursor) -> st.Statement:
    name = cursor.name("an id for the scan")
    if name == "all":
        raise ClxError('"all" stands for every scan: choose another id')
    region = cursor.region()
    pixels: Number | None = None
    brightness: Number = st.DEFAULT_BRIGHTNESS
    cooldown: Span = st.DEFAULT_COOLDOWN
    while cursor.has_argument:
        match = _SCAN_OPTION.fullmatch(cursor.take().text)
        if match is None:
            raise cursor.expected('"dark>N", "bright<M", "cooldown MS" or "{"')
        option, word = match[1].lower(), match[2] or cursor.word("a number")
        if option == "dark>":
            pixels = cursor.number(_PIXELS, word)
        elif option == "bright<":
            brightness = cursor.number(_BRIGHTNESS, word)
        else:
            cooldown = cursor.duration(f"{word}ms" if _BARE_AMOUNT.fullmatch(word) else word)
    if pixels is None:
        raise ClxError('a scan needs "dark>N": it fires on more than N dark pixels')
    return st.ScanStatement(name, region, pixels, brightness, cooldown, _scan_body(cursor))


def _scan_body(cursor: TokenCursor) -> st.Script:
    """It runs later, as a script of its own, so it shares no variable or label."""
    labels = _Labels()
    outer, cursor.variables = cursor.variables, {}
    body = _block(cursor, labels)
    cursor.variables = outer
    if jumps := labels.unresolved():
        cursor.taken = jumps[0]
        raise ClxError(labels.cause(jumps[0]))
    return body
