"""Finds recorded text by the words of a query, none of which is ever taken for an operator."""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from saccade.history.search.database import Database, spaced
from saccade.history.search.vectors import Hit, Scope

MOST_WORDS = 32
MOST_FOR_PARTS = 8  # a longer query is looked for only with all its words
MOST_TEXTS = 2000  # of one match: the newest
SHOWN_CHARACTERS = 300
_COMMON = """
a about an and any are as at be been by did do does for from had has have he her his i in into is
it its me my near no not of on or our she so some that the their them then there they this to was
we were what when where which who why will with you your
"""
COMMON = frozenset(_COMMON.split())

_WORD = re.compile(r"[^\W_]+")
QUOTES = "\"'“”„‘’«»"
_CODE = re.compile(r"\d|\w[_/:.]\w|^/|[a-z][A-Z]|^[A-Z]{3,}$")  # E42, map_server, NullPointer, IMU
# Each text once. With a lone `max`, SQLite takes `id` from the row that has it.
_MATCHING = """
WITH matches AS MATERIALIZED (
  SELECT id, texts.text, unix_ns FROM words CROSS JOIN texts ON id = words.rowid
  WHERE words MATCH :match AND NOT stale AND unix_ns BETWEEN :since AND :until
    AND source NOT IN (SELECT value FROM json_each(:hidden)) AND NOT (:shared AND local_only))
SELECT text, count, first_ns, last_ns, id
FROM (SELECT text, id, max(unix_ns) AS last_ns FROM matches GROUP BY text)
JOIN (SELECT text, count(*) AS count, min(unix_ns) AS first_ns FROM matches GROUP BY text)
USING (text) ORDER BY last_ns DESC LIMIT :count"""


class Match(IntEnum):
    """The surest first."""

    EXACT = 0  # a phrase or a name, which is hardly there by chance
    ALL_WORDS = 1
    MOST_WORDS = 2


class TextHit(NamedTuple):
    hit: Hit
    match: Match
    shown: str  # of a screen's text, the rows that matched


def matching(
    database: Database, query: str, scope: Scope, limit: int, *, shared_only: bool
) -> list[TextHit]:
    """The surest first, and then the newest. A text that recurs is given once, as last seen."""
    found: dict[str, TextHit] = {}
    taken: set[str] = set()
    words = _telling(_words(query))
    for match, expression in _expressions(query):
        arguments = scope.arguments(match=expression, shared=shared_only, count=MOST_TEXTS)
        for text, *seen, id_ in database.execute(_MATCHING, arguments):
            if text not in taken:
                taken.add(text)
                new = TextHit(Hit(id_, 0.0, *seen), match, shown := _shown(text, words))
                found[shown] = _merged(found[shown], new) if shown in found else new
        if len(found) >= limit:
            break
    return sorted(found.values(), key=lambda it: (it.match, -it.hit.last_ns))[:limit]


def _merged(one: TextHit, other: TextHit) -> TextHit:
    hits = one.hit, other.hit
    last, first_ns = max(hits, key=lambda it: it.last_ns), min(it.first_ns for it in hits)
    return one._replace(hit=last._replace(twins=sum(it.twins for it in hits), first_ns=first_ns))


def _expressions(query: str) -> Iterable[tuple[Match, str]]:
    words, bare = _words(query), query.strip()
    telling = list(dict.fromkeys(_telling(words)))
    in_quotes = len(bare) > 2 and bare[0] in QUOTES and bare[-1] in QUOTES
    if words and (in_quotes or _is_phrase(words) or _CODE.search(bare)):
        yield Match.EXACT, _phrase(words)
    if telling and not in_quotes:
        yield Match.ALL_WORDS, _all_of(telling)
        if 3 <= len(telling) <= MOST_FOR_PARTS:
            parts = combinations(telling, -(-2 * len(telling) // 3))
            yield Match.MOST_WORDS, " OR ".join(f"({_all_of(it)})" for it in parts)


def _is_phrase(words: list[str]) -> bool:
    """Unlike "the door" and "a person", "no map" and "is not responding" are phrases."""
    return len(words[1:] if words[0] in ("a", "an", "the") else words) > 1


def _words(text: str) -> list[str]:
    composed = unicodedata.normalize("NFC", text).lower()
    return _WORD.findall(spaced(composed))[:MOST_WORDS]


def _telling(words: list[str]) -> list[str]:
    return [it for it in words if it not in COMMON]


def _phrase(words: Iterable[str]) -> str:
    return f'"{" ".join(words)}"'


def _all_of(words: Iterable[str]) -> str:
    return " AND ".join(_phrase([it]) for it in words)


def _shown(text: str, words: list[str]) -> str:
    """The index matches stems, for which a word's first letters stand here."""
    rows = text.split("\n")
    stems = [it[: max(4, len(it) - 3)] for it in words]
    kept = [row for row in rows if any(it in row.lower() for it in stems)] if rows[1:] else rows
    shown = " ".join(kept or rows)
    return shown if len(shown) <= SHOWN_CHARACTERS else f"{shown[:SHOWN_CHARACTERS]}…"
