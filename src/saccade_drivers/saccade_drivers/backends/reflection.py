"""Reflect's reply, and its rule updates as the text of a rule file."""

import json
from typing import Literal

from pydantic import Field

from saccade_core.attention.events import Answer, ModelRequest, Note, Proposal, Reflection
from saccade_drivers.backends.replies import CLX_CHARACTERS, Prose, Strict

MOST_CHANGES = 4
MOST_CLAUSES = 6
WORD_CHARACTERS = 200
CONTENT_CHARACTERS = 4000
_WHEN = ("when", "is")  # the signal and the op of a clause that holds an expression


class GaugeReply(Strict):
    name: str = Field(max_length=WORD_CHARACTERS)
    source: str = Field(max_length=WORD_CHARACTERS)
    region: list[float] = Field(max_length=4)
    kind: Literal["color", "dark", "change", "read", "expr"]
    value: str = Field(max_length=WORD_CHARACTERS)

    def toml(self) -> str:
        lines = [f"[gauge.{_string(self.name)}]", f"{self.kind} = {_string(self.value)}"]
        lines += [f"source = {_string(self.source)}"] * bool(self.source)
        lines += [f"region = {[round(it) for it in self.region]}"] * bool(self.region)
        return "\n".join(lines)


class Clause(Strict):
    signal: str = Field(max_length=WORD_CHARACTERS)
    op: Literal["<", "<=", ">", ">=", "==", "!=", "is"]
    value: str = Field(max_length=WORD_CHARACTERS)


class RuleUpdate(Strict):
    op: Literal["propose", "retire"]
    id: str = Field(max_length=WORD_CHARACTERS)
    gauges: list[GaugeReply] = Field(max_length=MOST_CLAUSES)
    trigger: list[Clause] = Field(max_length=MOST_CLAUSES)
    action: str = Field(max_length=CLX_CHARACTERS)
    expect: list[Clause] = Field(max_length=MOST_CLAUSES)
    cooldown_s: float = Field(ge=0)
    note: Prose

    def proposal(self) -> Proposal:
        """Every value is a TOML string or number, so none can add a key."""
        lines = [
            *(gauge.toml() for gauge in self.gauges),
            "[[rule]]",
            f"trigger = {_conditions(self.trigger)}",
            f"action = {_string(self.action)}",
            f'cooldown = "{self.cooldown_s:.3f}s"',
            f"note = {_string(self.note)}",
            *[f"expect = {_conditions(self.expect)}"] * bool(self.expect),
        ]
        return Proposal(self.id, "\n".join(lines) if self.op == "propose" else "", self.note)


class MemoryWrite(Strict):
    file: str = Field(max_length=WORD_CHARACTERS)
    content: str = Field(max_length=CONTENT_CHARACTERS)


class ReflectReply(Strict):
    rule_updates: list[RuleUpdate] = Field(max_length=MOST_CHANGES)
    memory_writes: list[MemoryWrite] = Field(max_length=MOST_CHANGES)
    strategy_note: Prose

    def answer(self, request: ModelRequest) -> Answer:
        proposals = tuple(update.proposal() for update in self.rule_updates)
        notes = tuple(Note(write.file, write.content) for write in self.memory_writes)
        return Answer(reflection=Reflection(proposals, notes, self.strategy_note))


def _conditions(clauses: list[Clause]) -> str:
    values: dict[str, list[str]] = {}
    if whens := [f"({it.value})" for it in clauses if (it.signal, it.op) == _WHEN]:
        values["when"] = [_string(" and ".join(whens))]
    for clause in (it for it in clauses if (it.signal, it.op) != _WHEN):
        value = _string(clause.op.removeprefix("is") + clause.value)
        if clause.signal == "region":
            parts = map(str.strip, clause.value.strip("[] ").split(","))
            value = f"[{', '.join(it if it.isdecimal() else _string(it) for it in parts)}]"
        values.setdefault(clause.signal, []).append(value)
    pairs = (
        f"{_string(signal)} = {each[0] if len(each) == 1 else '[' + ', '.join(each) + ']'}"
        for signal, each in values.items()
    )
    return f"{{ {', '.join(pairs)} }}"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
