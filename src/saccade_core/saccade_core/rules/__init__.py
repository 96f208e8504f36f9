"""The rule table, and the reflexes that run it. The format is in docs/reference/rules.md."""

from saccade_core.rules.model import (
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
from saccade_core.rules.normal_form import render_table
from saccade_core.rules.reflexes import MAX_SCANS, Reflexes
from saccade_core.rules.sources import check_sources, where
from saccade_core.rules.table import parse_table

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
