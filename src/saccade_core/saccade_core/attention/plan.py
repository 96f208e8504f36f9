"""How a watch is judged, as data."""

from dataclasses import dataclass

from saccade_core.objects import Polygon

NO_LIMIT = -1
_UNITS_S = {"d": 86_400, "h": 3600, "min": 60}


@dataclass(frozen=True, slots=True)
class Plan:
    """A statement to ask or a class to count, with what is done to the answer.

    A model that reads gets the user's words in place of `ask`, `count` and `negated`. Examples
    that decide replace those three as well. The rest holds for whatever judges it.
    """

    ask: str = ""
    count: str = ""
    at_least: int = 0
    at_most: int = NO_LIMIT  # 0 with `ask`: its very words tell of an absence
    negated: bool = False
    polygon: Polygon = ()
    lasting_s: float = 0.0
    stated: bool = False  # the user gave `ask` or `count`, which were not read from the words
    taught: bool = False  # its examples decide
    examples: str = ""  # changes whenever they do; empty if it has none
    obstacle: str = ""  # what only a model that reads can judge, and what to do instead
    caveat: str = ""  # what in its words is left out

    def admits(self, count: int) -> bool:
        within = count >= self.at_least and (self.at_most == NO_LIMIT or count <= self.at_most)
        return within != self.negated

    @property
    def is_absence(self) -> bool:
        """Whether it rests on something not being there, which a blind camera cannot tell."""
        return self.negated or self.at_most != NO_LIMIT

    @property
    def is_tentative(self) -> bool:
        """Whether the next glance must bear its incident out. A picture that is going dark shows
        nobody, and a count is wrong as people pass one another, both with a sure score."""
        return (self.is_absence or bool(self.count)) and not self.lasting_s

    def is_counted(self, *, reads: bool) -> bool:
        return bool(self.count) and not self.taught and (self.stated or not reads)

    def is_asked(self, *, reads: bool) -> bool:
        """Whether the role's own model judges it."""
        return not (self.taught or self.is_counted(reads=reads))

    @property
    def condition(self) -> str:
        inner = self.ask
        if self.count:
            inner = f"count({self.count}) is {self._bounds()}"
        return f"not ({inner})" if self.negated else inner

    def _bounds(self) -> str:
        if self.at_most == NO_LIMIT:
            return f"at least {self.at_least}"
        if self.at_least == self.at_most:
            return f"exactly {self.at_most}"
        return f"{self.at_least} to {self.at_most}" if self.at_least else f"at most {self.at_most}"

    def described(self, *, reads: bool = False) -> str:
        by_words = not self.taught and reads and not self.stated
        parts = ["your own words" if by_words else self.condition]
        if self.taught:
            parts = ["taught by examples"]
        if self.polygon:
            parts.append("inside its polygon")
        if self.lasting_s:
            parts.append(f"lasting {duration_text(self.lasting_s)}")
        if self.examples and not self.taught:
            parts.append("corrected by examples")
        caveat = "" if self.taught or by_words else self.caveat
        return ", ".join(parts) + (caveat and f". Note: {caveat}")

    def __str__(self) -> str:
        return self.described()


NO_PLAN = Plan()  # of a watch that has not been read yet, and in the bags that came before plans


def duration_text(seconds: float) -> str:
    unit = next((it for it, unit_s in _UNITS_S.items() if seconds % unit_s == 0), "s")
    return f"{seconds / _UNITS_S.get(unit, 1):.10g} {unit}"
