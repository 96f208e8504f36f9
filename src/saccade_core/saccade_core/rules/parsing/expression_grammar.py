"""The syntax of expressions. It suits lark 0.12, which ROS's wheels bring, and lark 1."""

import re
import warnings
from functools import cache
from typing import Any

from saccade_core.errors import BadInput, quoted

_GRAMMAR = r"""
?start: either
?either: both (_OR both)*
?both: denied (_AND denied)*
?denied: NOT denied -> prefixed
       | compared
?compared: sum (RELATION sum)*
?sum: sum SIGN product -> infix
    | product
?product: product FACTOR signed -> infix
        | signed
?signed: SIGN signed -> prefixed
       | atom
?atom: NUMBER | NAME | call | "(" either ")"
call: NAME "(" (either ("," either)*)? ")"

_OR: /or\b/i
_AND: /and\b/i
NOT: /not\b/i
RELATION: /[<>=!]=|[<>=≠≤≥]/
SIGN: /[-+]/
FACTOR: /[*\/]/
NUMBER: /(\d+\.?\d*|\.\d+)(e[-+]?\d+)?(\s*(%|°|(?!(and|or|not)\b)[^\W\d]\w*)|\w*)/i
NAME: /(?!(and|or|not)\b)[^\W\d]\w*/i
%ignore /\s+/
"""
# For what people write in other languages: the text from the error on, and the advice.
_ADVICE = (
    (r"&", 'write "and"'),
    (r"\|", 'write "or", or for a magnitude abs(a)'),
    (r"[<>=]", "the comparisons are < <= > >= == !=, each between two values"),
    (r"!", 'write "not"'),
    (r"[*^]", "there are no powers: multiply, or use hypot"),
    (r",\d", "write a decimal point, as in 0.5"),
    (r"[{}]", "within an expression, a gauge's name needs no braces"),
    (r":", "a number takes no format"),
    (r"[.\[]", "a field of a message needs a [gauge.NAME] with a topic and that field"),
    (r"[\"'\u2018\u201c]", "text is compared in a gauge, with equals or contains"),
)


class ExpressionError(BadInput):
    def __init__(self, cause: str, at: int) -> None:
        super().__init__(cause)
        self.at = at  # characters into the expression


def syntax_tree(text: str) -> Any:
    parser = _parser()
    from lark import UnexpectedInput

    try:
        return parser.parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            lacking = '")"' if text.count("(") > text.count(")") else "a gauge or a number"
            raise ExpressionError(f"it ends too early: add {lacking}", len(text.rstrip())) from None
        at = error.pos_in_stream if token is None else token.start_pos
        raise ExpressionError(_unexpected(text, at or 0), at or 0) from None


def _unexpected(text: str, at: int) -> str:
    fitting = (advice for pattern, advice in _ADVICE if re.match(pattern, text[at:]))
    if advice := next(fitting, ""):
        return f"{quoted(text[at])} is not expected here: {advice}"
    if text[at] == ")" and text.count("(", 0, at) <= text.count(")", 0, at):
        return 'this ")" closes nothing'
    follows_value = re.search(r"[\w)%]\s*$", text[:at]) and not re.search(
        r"\b(and|or|not)\s*$", text[:at], re.IGNORECASE
    )
    return f"expected {'an operator' if follows_value else 'a gauge or a number'} here"


@cache
def _parser() -> Any:
    """Only a file that has an expression pays for the import."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # 0.12 imports `sre_parse`
        from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")
