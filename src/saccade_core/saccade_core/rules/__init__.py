"""The rule table, and the reflexes that run it. The format is in docs/reference/rules.md."""

from saccade_core.rules.definitions import (
    MAX_FILE_BYTES,
    MAX_GAUGES,
    MAX_NESTING,
    MAX_RULES,
    Rule,
    RuleFile,
    RuleTable,
    State,
    Table,
)
from saccade_core.rules.firing import MAX_SCANS, Reflexes
from saccade_core.rules.normal_form import render_table
from saccade_core.rules.parsing.table import parse_table
from saccade_core.rules.sources import check_sources, where

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_GAUGES",
    "MAX_NESTING",
    "MAX_RULES",
    "MAX_SCANS",
    "Reflexes",
    "Rule",
    "RuleFile",
    "RuleTable",
    "State",
    "Table",
    "check_sources",
    "parse_table",
    "render_table",
    "where",
]
