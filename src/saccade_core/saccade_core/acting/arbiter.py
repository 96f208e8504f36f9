"""Settles who gets a velocity: the highest priority for as long as it holds, and among equals zero.

Nothing is kept for a loser, so a robot never sets off on an old command.
"""

from collections.abc import Iterator
from typing import NamedTuple

from saccade_core.acting.held import Held
from saccade_core.acting.ros_outputs import Outlets
from saccade_core.commands import Command, Holding, RuleHold
from saccade_core.effects import Drive

NO_SCRIPT = 0


class Bid(NamedTuple):
    """What one rule or script asks of one velocity."""

    priority: int
    zero: bool
    rule: str  # empty for the command line and Focus, whose priority is 0
    script: int = NO_SCRIPT  # its number, while it runs

    def beats(self, other: "Bid") -> bool:
        same_sender = self.rule == other.rule and (bool(self.rule) or self.script == other.script)
        if same_sender or (self.zero and other.zero):
            return False
        return (self.priority, self.zero) > (other.priority, other.zero)


class Arbiter:
    def __init__(self, outlets: Outlets) -> None:
        self._outlets = outlets
        self._t = 0.0
        self._rules: dict[str, RuleHold] = {}
        self._moving: dict[str, Bid] = {}  # by topic
        self._halts: dict[tuple[str, int], Bid] = {}  # of running scripts, by topic and script

    def priority_of(self, command: Command) -> int:
        return self._rules[command.rule].priority if command.rule in self._rules else 0

    def is_blind(self, command: Command) -> bool:
        """Whether its rule has become unknown since it fired."""
        rule = self._rules.get(command.rule)
        return bool(rule and rule.unknown and command.t <= self._t)

    def objection(self, topic: str, bid: Bid) -> str:
        """Why the bid loses; empty if it wins."""
        if not (winners := [it for it in self._bids(topic) if it.beats(bid)]):
            return ""
        winner = max(winners)
        who = f"rule {winner.rule}" if winner.rule else "another script"
        return f"outranked: {who} holds {topic}" + " at zero" * winner.zero

    def grant(self, topic: str, bid: Bid) -> None:
        if bid.zero:
            self._moving.pop(topic, None)
            if bid.script != NO_SCRIPT:
                self._halts[topic, bid.script] = bid
        else:
            self._moving[topic] = bid
            self._halts.pop((topic, bid.script), None)

    def update(self, holding: Holding) -> list[str]:
        """Returns the topics that must now come to rest."""
        self._t, self._rules = holding.t, {rule.name: rule for rule in holding.rules}
        blind = {rule.name for rule in holding.rules if rule.unknown}
        return [
            topic
            for topic, bid in self._moving.items()
            if bid.rule in blind
            or self.objection(topic, bid)
            or (not self._stands(bid) and any(self._bids(topic)))
        ]

    def keep_moving(self, held: Held) -> None:
        """Forgets each velocity that has come to rest, however that came about."""
        for topic in [topic for topic in self._moving if Drive(topic) not in held.releases]:
            del self._moving[topic]

    def ended(self, script: int) -> None:
        for topic, bid in self._moving.items():
            if bid.script == script:
                self._moving[topic] = bid._replace(script=NO_SCRIPT)
        for key in [key for key in self._halts if key[1] == script]:
            del self._halts[key]

    def _bids(self, topic: str) -> Iterator[Bid]:
        for rule in self._rules.values():
            if rule.zeroes and any(self._outlets[name].target == topic for name in rule.zeroes):
                yield Bid(rule.priority, True, rule.name)
        if self._halts:
            yield from (it for (its_topic, _), it in self._halts.items() if its_topic == topic)
        if (bid := self._moving.get(topic)) and self._stands(bid):
            yield bid

    def _stands(self, bid: Bid) -> bool:
        rule = self._rules.get(bid.rule)
        return bid.script != NO_SCRIPT or bool(rule and rule.holds)
