"""Turns a filter into SQL. Whatever a person typed is bound as a value."""

from collections.abc import Sequence

from saccade.history.entries import Filter
from saccade.home.examples import key_of

LAST_NS = 2**63 - 1


def condition_of(wanted: Filter) -> tuple[str, list[object]]:
    values: list[object] = [bounded(wanted.since_ns), bounded(wanted.until_ns)]

    def among(column: str, given: Sequence[str]) -> str:
        values.extend(map(as_text, given))
        return f"{column} IN ({', '.join('?' * len(given))})"

    clauses = ["unix_ns BETWEEN ? AND ?"]
    exact = {
        "kind": wanted.kinds,
        "severity": wanted.severities,
        "run": [wanted.run] * bool(wanted.run),
    }
    clauses += [among(column, given) for column, given in exact.items() if given]
    if wanted.watches or wanted.rules:
        keys = [key_of(it) or it for it in wanted.watches]
        causes = among("watch_key", keys), among("words_key", keys), among("rule", wanted.rules)
        clauses.append(f"({' OR '.join(causes)})")
    return " AND ".join(clauses), values


def bounded(ns: float) -> int:
    return int(max(-LAST_NS, min(LAST_NS, ns)))


def as_text(given: str) -> str:
    """SQLite takes only what is valid UTF-8, and a command line need not be."""
    return str(given).encode(errors="replace").decode()
