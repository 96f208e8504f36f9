"""Which rules' `v` statements rest on a local-only sensor."""

from saccade_core.observations import Source
from saccade_core.rules import RuleTable, Table, parse_table
from saccade_core.rules.privacy import is_local_only


class PrivateRules:
    """The table is parsed only once it is needed, since that could hold up a reflex."""

    def __init__(self) -> None:
        self._given: RuleTable | None = None
        self._table = Table()

    def follow(self, table: RuleTable) -> None:
        self._given = table

    def includes(self, name: str, sources: tuple[Source, ...]) -> bool:
        """A scan's rule is in no table, so it may read any sensor."""
        if not (name and any(source.local_only for source in sources)):
            return False
        if self._given:
            self._table, self._given = parse_table(self._given.files), None
        rule = next((it for it in self._table.rules if it.name == name), None)
        return rule is None or is_local_only(rule, sources)
