"""Makes moments of the index's rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from saccade.bag.directory import PICTURES
from saccade.bag.part import Part, number_of
from saccade.history.search.database import Database, read_pose, records, rows
from saccade.history.search.moments import FoundMoment, MomentKind
from saccade.history.search.phrases import TextHit
from saccade.history.search.sources import IndexedSource
from saccade.history.search.vectors import Hit, Scope
from saccade_core.errors import BadInput


class SearchResults:
    def __init__(
        self, database: Database, home: Path, sources: Mapping[int, IndexedSource], scope: Scope
    ) -> None:
        self._database, self._home, self._sources, self._scope = database, home, sources, scope
        self._recorded: dict[tuple[str, int], bool] = {}

    def of_picture(self, hit: Hit) -> FoundMoment:
        [row] = records(self._database, "SELECT * FROM frames WHERE id = ?", hit.id)
        moment = replace(self._moment(row, hit, MomentKind.PICTURE), picture=hit.id)
        if moment.unix_ns < self._scope.since_ns:  # it was still to be seen then
            share = (self._scope.since_ns - moment.unix_ns) / (row["last_ns"] - moment.unix_ns)
            t = moment.t + share * (row["last_t"] - moment.t)
            return replace(moment, t=t, unix_ns=int(self._scope.since_ns))
        return moment

    def of_text(self, found: TextHit) -> FoundMoment:
        [row] = records(self._database, "SELECT * FROM texts WHERE id = ?", found.hit.id)
        moment = self._moment(row, found.hit, MomentKind(row["kind"]))
        private = moment.local_only or bool(row["local_only"])
        picture = self._picture_at(self._sources[row["source"]], moment.t, private)
        return replace(
            moment, text=found.shown, incident=row["incident"], local_only=private, picture=picture
        )

    def _moment(self, row: Mapping[str, Any], hit: Hit, kind: MomentKind) -> FoundMoment:
        it = self._sources[row["source"]]
        return FoundMoment(
            it.run,
            row["t"],
            row["unix_ns"],
            it.source.name,
            hit.score,
            kind,
            pose=read_pose(row["pose"]),
            local_only=it.local_only,
            sensor=it.source.spec,
            recorded=self._is_recorded(it.bag, row["part"]),
            twins=hit.twins,
            first_ns=int(max(hit.first_ns, self._scope.since_ns)),
            last_ns=int(min(hit.last_ns, self._scope.until_ns)),
        )

    def _picture_at(self, told_by: IndexedSource, t: float, private: bool) -> int | None:
        """Its own sensor's, or else that of another which is no more private than the text."""
        others = (it for it in self._sources.values() if it.bag == told_by.bag)
        allowed = (it for it in others if private or not it.local_only)
        query = "SELECT id, stale FROM frames WHERE source = ? AND t <= ? ORDER BY t DESC LIMIT 1"
        for source in [told_by] if told_by.source.pictured else allowed:
            for id_, stale in rows(self._database, query, source.id, t):
                return None if stale else int(id_)
        return None

    def _is_recorded(self, bag: str, part: int) -> bool:
        if (bag, part) not in self._recorded:
            self._recorded[bag, part] = False
            for path in (self._home / "bags" / bag).glob(f"*{part}.mcap"):
                with suppress(BadInput):
                    if number_of(path) == part:
                        self._recorded[bag, part] = PICTURES not in Part(path).header
        return self._recorded[bag, part]
