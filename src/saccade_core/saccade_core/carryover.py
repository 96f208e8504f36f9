"""What outlives the death of a core's node, so that nothing is done or said twice."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class NamedNumber:
    name: str
    value: float


@dataclass(frozen=True, slots=True)
class Carryover:
    entries: tuple[NamedNumber, ...] = ()

    @classmethod
    def of(cls, numbers: dict[str, float]) -> "Carryover":
        return cls(tuple(NamedNumber(name, value) for name, value in numbers.items()))

    def numbers(self) -> dict[str, float]:
        return {entry.name: entry.value for entry in self.entries}
