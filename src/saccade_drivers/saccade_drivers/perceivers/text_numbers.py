"""The first number in some lines of text, as instruments write it. In doubt it is NaN."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from saccade_core.observations import Region
from saccade_drivers.perceivers.text_lines import Line, bounds, level_with

# With no neighbour to go by, the model reads a 0 as one of these, above all a dotted one.
_TAKEN_FOR_ZERO = frozenset("OoØθ〇日")
_LOOKALIKES = str.maketrans("−–—‐‑‒―一ー‘’′×*∙⋅•", "---------'''xx···")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_LETTER = "A-Za-zÀ-ɏͰ-Ͽ"

_NUMERAL = re.compile(
    rf"""(?<![\d^])(?<!\^[-+])(?<!\d/)
    (?: (?<![{_LETTER}])(?<![{_LETTER}]-)[1-9]\d{{0,2}}(?:\ \d{{3}}(?![\d:/]))+(?:[.,]\d+)*
      | \d+(?:[.,']\d+)*
      | (?<![{_LETTER}.])\.\d+ )""",
    re.VERBOSE | re.ASCII,
)
_POWER = re.compile(
    r"""\.?[Ee](?P<e>\ ?[-+]\ ?\d{1,3}|\d{1,3})(?![.,]?\d)
      | \ [Ee](?P<spaced>\ ?[-+]\ ?\d{1,3})(?![.,]?\d)
      | \ ?[xX·]\ ?10(?P<ten>\ ?\^\ ?[-+]?\d{1,3}|\ ?-\d{1,2})(?![.,]?\d)""",
    re.VERBOSE | re.ASCII,
)
_GROUPED = re.compile(
    r"""(?P<whole> [1-9]\d{0,2}(?P<mark>[ ',.])\d{3}(?:(?P=mark)\d{3})*
                 | [1-9]\d?(?:,\d\d)+,\d{3} )  # as in India
    (?:(?!(?P=mark))[.,](?P<part>\d+))?""",
    re.VERBOSE,
)
_WORD_BEFORE = re.compile(rf"([{_LETTER}]+)-?$")
# Gases, particle sizes and an instrument's channels. The model may read an O as a 0.
_SERIES = r"(?i:CH|PM|PT|TC|AI|AO|DI|DO)"
_PREFIX = rf"[A-Z]|(?i:CO|NO|SO|NH|SpO)|{_SERIES}"
# Not T25, T-18 or CO35, which may be readings that have lost their space.
_NAME = re.compile(rf"(?:{_PREFIX})0?\d|{_SERIES}-?\d\d?|(?i:PM-?\d[.,]\d|PT-?1000?|Sp02)")
_UNIT = re.compile(rf" ?[°%]| [CFKVAW]\b|(?![OSH](?![a-z]))[µ{_LETTER}]")  # but H2O goes on

_GARBLED_BEFORE = re.compile(r"(?:(?<!\w)[Oo][.,]|(?<!\S),|(?<!\S)\. |--\s*|(?<!\S)_ ?|(?<!\w)日)$")
_GARBLED_AFTER = re.compile(
    r"""[OolI|]+(?:[.,]?\d|(?<=[Oo])(?![a-zA-Z]))  # a letter in place of a digit
      | \.?[Ee](?![a-zA-Z]) | \ [Ee]\d  # what is left of an exponent
      | \ ?\^ | \ ?⁄ | \ ?[¼-¾⅐-⅞]  # a power or a fraction
      | \ ?·\ ?\d | \ [.,]\ ?\d | \.\ \d | ,\ \d{3}(?!\d) | \.\.\d  # a point that has come loose
      | :\d+[.,]\d  # a lap time, or a reading after its channel
      | [kRV]\d  # 4k7, 3V3
      | -(?!\ ?\w|-)  # a minus behind""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Numeral:
    """Digits with their separators and exponent, and the rest of their line."""

    line: Line
    digits: str
    power: str
    before: str
    after: str
    origin: list[int]  # for each character of those, the one in the line that it came from

    @property
    def word(self) -> str:
        """The letters that it is joined to, as in CO2 and Level-3."""
        match = _WORD_BEFORE.search(self.before[-32:])
        return match[0] if match else ""

    @property
    def more_digits(self) -> str:
        """What follows after a space, and may be another number or the rest of this one."""
        match = re.match(r"(?:[ .,]+\d+)*", self.after)
        return match[0] if match else ""

    @property
    def row_box(self) -> Region:
        """That of its digits and of `more_digits`."""
        return self.box(len(self.before), len(self.more_digits))

    def box(self, start: int, more: int = 0) -> Region:
        end = len(self.origin) - len(self.after) - 1 + more
        return bounds(self.line.boxes[self.origin[start] : self.origin[end] + 1])


@dataclass(frozen=True)
class Number:
    value: float
    box: Region  # with its sign
    numeral: Numeral | None = None


def find_number(lines: Sequence[Line]) -> Number | None:
    """None if there is none. Its value is NaN if there is more than one way to read it."""
    if len(lines) == 1 and lines[0].text in _TAKEN_FOR_ZERO:
        return Number(0.0, lines[0].box)
    numerals = [it for line in lines for it in _numerals(line)]
    for index, numeral in enumerate(numerals):
        following = numerals[index + 1] if index + 1 < len(numerals) else None
        if _is_label(numeral, following):
            continue
        sign, start = _sign(numeral, lines)
        doubtful = _is_garbled(numeral) or _may_be_label(numeral, following)
        value = math.nan if doubtful else sign * _size(numeral)
        return Number(value if math.isfinite(value) else math.nan, numeral.box(start), numeral)
    return None


def _numerals(line: Line) -> Iterator[Numeral]:
    parts = [_plain(line.text, index) for index in range(len(line.text))]
    text, origin = "".join(parts), [index for index, part in enumerate(parts) for _ in part]
    end = 0
    while match := _NUMERAL.search(text, end):
        power = _POWER.match(text, match.end())
        end = (power or match).end()
        exponent = re.sub("[ ^]", "", power[power.lastindex or 0]) if power else ""
        yield Numeral(line, match[0], exponent, text[: match.start()], text[end:], origin)


def _plain(text: str, index: int) -> str:
    """Raised and lowered digits are not those of a number: m² is m^2, and CO₂ has none."""
    character = text[index]
    if "₀" <= character <= "₉":
        return " "
    if unicodedata.category(character) == "No" and character not in _RAISED:
        return character
    # The model reads a raised minus as an ordinary one.
    is_raised = character in _RAISED or (character == "-" and _is_raised(text, index + 1))
    begins_power = is_raised and not (_is_raised(text, index - 1) or text[index - 1 : index] == "-")
    return "^" * begins_power + unicodedata.normalize("NFKC", character).translate(_LOOKALIKES)


def _is_raised(text: str, index: int) -> bool:
    return 0 <= index < len(text) and text[index] in _RAISED


def _is_label(numeral: Numeral, following: Numeral | None) -> bool:
    """As in "CO2 850 ppm", "Temp1 23.5" and "Zone 2: 40"."""
    if numeral.power or _UNIT.match(numeral.after):
        return False
    if _NAME.fullmatch(numeral.word + numeral.digits) and numeral.word:
        return True
    if not (following and numeral.digits.isdigit()):
        return False
    if re.match(r" ?(?:: |=|:$)", numeral.after):
        return len(numeral.digits) <= 2 and bool(re.search(rf"[{_LETTER}#] ?$", numeral.before))
    is_next = re.fullmatch(r"[-+\s]*", numeral.after) or re.match(r"[ :][-+ ]*\.?\d", numeral.after)
    # The hyphen of "Temp-5 60%" may be a sign.
    return bool(numeral.word[-1:].isalpha() and len(numeral.digits) == 1 and is_next)


def _may_be_label(numeral: Numeral, following: Numeral | None) -> bool:
    """The model loses narrow spaces, so "HP40" is a reading unless something speaks against it."""
    digits, after = numeral.digits, numeral.after
    if word := numeral.word:
        if following or re.fullmatch(rf"(?:{_PREFIX})-?|[OolI]", word):
            return True
        if word.endswith("-"):  # a hyphen in "Level-3", but a sign in "Temp-3.5" and "Temp-3°C"
            return bool(after or numeral.power or not digits.isdigit())
        return bool(re.match(" ?[:=]", after) or (len(digits) == 1 and after[:1] not in "/%"))
    text = digits + after
    if re.match(r"0[23]:? [-+]?\d", text):  # O2
        return True
    # "Tank 2 500 l" may hold 500 or 2,500, and "HP 80 100" may be two readings.
    may_be_two = " " in digits or re.match(r"\d [-+]?\d", text)
    return bool(may_be_two and re.search(rf"(?:[{_LETTER}] |#)$", numeral.before))


def _is_garbled(numeral: Numeral) -> bool:
    digits, after = numeral.digits, numeral.after
    if _GARBLED_BEFORE.search(numeral.before[-8:]) or _GARBLED_AFTER.match(after):
        return True
    if digits == "0" and re.match(r"\.?L\b", after):  # a meter's overload
        return True
    has_point = bool(re.search("[.,]", digits))
    # An exponent that has lost its height or its letter: 2.5x103, 10-3, 2.5-6.
    if (has_point or len(digits) == 1) and re.match(r" ?[xX] ?10", after):
        return True
    return (has_point or digits == "10") and bool(re.match(r"[-+]\d\d?(?![.,]?\d)", after))


def _sign(numeral: Numeral, lines: Sequence[Line]) -> tuple[float, int]:
    """1, -1 or NaN, and where the number starts in its line."""
    start = len(numeral.before)
    before = numeral.before.rstrip()
    if not before:
        # A balance shows its sign at the far left, where it is a line of its own.
        row = [it for it in lines if level_with(numeral.line.box, it.box)]
        left = [it for it in row if it.box.x < numeral.line.box.x]
        if left and (text := left[-1].text.translate(_LOOKALIKES)).endswith("-"):
            return (-1 if text == "-" and len(left) == 1 else math.nan), start
    if numeral.word or not before.endswith("-"):
        # "-$5"
        return (-1, start - 2) if re.search(r"(?<!\w)-[$€£¥]$", before) else (1, start)
    lead = before[:-1]
    if before == numeral.before:
        is_sign = not lead[-1:].isdigit()
    else:  # "Oven - 180" has a dash, and "- 5 +" two buttons
        is_sign = lead.rstrip()[-1:] in ":=([" and not numeral.after.strip().startswith(("+", "-"))
    return (-1 if is_sign else math.nan), len(lead)


def _size(numeral: Numeral) -> float:
    """One comma before three digits groups thousands. One point is a decimal point."""
    digits = numeral.digits
    if re.fullmatch(r"\d*\.?\d+", digits):
        plain = digits
    elif (match := _GROUPED.fullmatch(digits)) and not (numeral.power and digits.count(",") == 1):
        plain = re.sub(r"\D", "", match["whole"]) + "." + (match["part"] or "0")
    elif re.fullmatch(r"\d+,\d+", digits):
        plain = digits.replace(",", ".")
    elif re.fullmatch(r"\d\d?(?:,\d\d?){2,}", digits):  # a list
        plain = digits.partition(",")[0]
    else:
        return math.nan
    return float(f"{plain}e{numeral.power or 0}")
