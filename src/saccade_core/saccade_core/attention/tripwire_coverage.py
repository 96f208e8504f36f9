"""Which watches have a tripwire, so that Glance can rest and still miss nothing."""

from saccade_core import clx
from saccade_core.attention.events import Attention, ModelRequest, Shot
from saccade_core.observations import Kind, source_of
from saccade_core.rules import Rule, State, Table
from saccade_core.rules.definitions import COMPARISONS


class TripwireCoverage:
    def __init__(self, table: Table | None = None) -> None:
        live = [it for it in (table or Table()).enabled_rules if it.state is State.LIVE]
        self._tripwires = [rule for rule in live if rule.guards]
        # A tripwire only ends a rest. Any other rule's `look` is heeded at once.
        self.alone_in_looking = bool(self._tripwires) and not any(
            "look" in clx.verbs(rule.action.script) for rule in live if not rule.guards
        )

    def keep(self, earlier: "TripwireCoverage") -> bool:
        """Whether all that the earlier ones guarded is still guarded."""
        return all(it in self._watched() for it in earlier._watched())

    def _watched(self) -> list[object]:
        return [(rule.name, rule.guards) for rule in self._tripwires]

    def cover(self, request: ModelRequest, met: tuple[str, ...], settings: Attention) -> bool:
        """Whether a change in any picture that a watch is judged on would wake Glance."""
        return (settings.heeds_tripwires and bool(request.questions)) and all(
            question.shots
            and all(
                any(
                    _guards(rule, question.watch, question.watch in met, shot, settings)
                    for rule in self._tripwires
                )
                for shot in (request.shots[at] for at in question.shots)
            )
            for question in request.questions
        )


def _guards(rule: Rule, watch: str, met: bool, shot: Shot, settings: Attention) -> bool:
    if not rule.guards or rule.guards[0] != watch:
        return False
    change = rule.guards[1]
    source = source_of(change, settings.sources)
    verdict = next(it for it in rule.trigger if it.gauge.probe.kind is Kind.WATCH)
    return (
        bool(source and source.name == shot.source)
        and (not change.region or not shot.region or change.region.overlaps(shot.region))
        and COMPARISONS[verdict.comparison](float(met), verdict.threshold)
    )
