"""Why a message gives a gauge no number."""

from collections.abc import Sequence


class NoValue(Exception):
    """It says why, and what to write instead."""


class NotNamed(NoValue):
    """The message is about other items than the one that the field names."""

    def __init__(self, name: str, others: Sequence[str]) -> None:
        super().__init__(f'nothing in it is named "{name}"')
        self.name, self.others = name, others
