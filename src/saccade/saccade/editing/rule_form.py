"""A draft as the fields of a form. Only a field that is changed is written anew."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from pydantic import BaseModel

from saccade.editing import blocks
from saccade_core.errors import BadInput
from saccade_core.rules.parsing.triggers import EVENTS

_COMPARISON = r"(<=|>=|==|!=|<|>)\s*([+-]?(?:\d+\.?\d*|\.\d+)%?)"

Fields = dict[str, Any]  # as in the file; an empty value leaves its key out


class GaugeForm(BaseModel):
    name: str
    was: str = ""  # its name in the text; empty if it is new
    fields: Fields


class RuleForm(BaseModel):
    gauges: list[GaugeForm]
    rule: Fields  # its `trigger` is text: an expression, or a table in braces


def form_of(text: str) -> RuleForm | None:
    """None unless the text is valid TOML, of one rule and its gauges."""
    with suppress(ValueError, BadInput):
        tomllib.loads(text)
        found = blocks.blocks_of(text)
        (rule,) = (blocks.fields_of(it.text) for it in found if it.kind != "gauge")
        gauges = [
            GaugeForm(name=it.name, was=it.name, fields=blocks.fields_of(it.text))
            for it in found
            if it.kind == "gauge"
        ]
        return RuleForm(gauges=gauges, rule=rule | {"trigger": _in_words(rule.get("trigger", ""))})
    return None


def text_of(form: RuleForm, text: str) -> str:
    """`text` is what the form was made from, or is empty."""
    before = form_of(text or "[[rule]]")
    if not before:
        raise BadInput("the text is no single rule, so it has no form")
    lines, done, written = text.split("\n"), 0, {}
    for block in blocks.blocks_of(text):
        remarks = [it for it in lines[done : block.start] if it.lstrip().startswith("#")]
        written[block.kind == "gauge" and block.name], done = (remarks, block.text), block.end
    parts = []
    for gauge in form.gauges:
        remarks, own = written.get(gauge.was, ([], "[gauge.new]"))
        own = with_fields(own, gauge.fields)
        if gauge.name != gauge.was or not gauge.was:
            name = tomlkit.key(gauge.name).as_string() if gauge.name else '""'
            own = f"[gauge.{name}]{own.partition(']')[2]}"
        parts.append("\n".join([*remarks, own]))
    remarks, own = written.get(False, ([], "[[rule]]"))
    trigger = blocks.fields_of(own).get("trigger", "")
    if (words := str(form.rule.get("trigger", ""))) != before.rule["trigger"]:
        trigger = _trigger(words.strip(), as_table=isinstance(trigger, dict))
    own = with_fields(own, form.rule | {"trigger": trigger})
    return (
        "\n\n".join([*parts, "\n".join([*remarks, own, *filter(str.strip, lines[done:])])]) + "\n"
    )


def with_fields(block: str, fields: Fields) -> str:
    document = tomlkit.parse(block + "\n")
    (section,) = document.values()
    (table,) = section.values() if isinstance(section, dict) else section
    before = blocks.fields_of(block)
    set_fields(
        table, {key: it for key in before | fields if (it := fields.get(key)) != before.get(key)}
    )
    written = document.as_string().rstrip("\n")
    # tomlkit puts a blank line above a table within it, such as `[rule.trigger]`.
    return written if "\n\n" in block else re.sub(r"\n\n(?=\[)", "\n", written)


def set_fields(table: Any, fields: Fields) -> None:
    """In a table of tomlkit's, whose keys may be in any case."""
    for key, value in fields.items():
        spelt = next((it for it in table if it.strip().lower() == key), key)
        if value is None or value == "":
            table.pop(spelt, None)
            continue
        try:
            table[spelt] = tomlkit.value(_inline(value)) if isinstance(value, dict) else value
        except (TypeError, ValueError):
            raise BadInput(f"{key} has a value that a TOML file cannot hold") from None


def _inline(value: object) -> str:
    if not isinstance(value, dict):
        return tomlkit.item(value).as_string()
    pairs = (f"{tomlkit.key(key).as_string()} = {_inline(it)}" for key, it in value.items())
    return f"{{ {', '.join(pairs)} }}"


def _in_words(trigger: object) -> str:
    if not isinstance(trigger, dict):
        return str(trigger)
    compared = [
        (name, name.lower() not in EVENTS and re.fullmatch(_COMPARISON, str(it).strip()))
        for name, value in trigger.items()
        for it in (value if isinstance(value, list) else [value])
    ]
    words = [f"{name} {found[1]} {found[2]}" for name, found in compared if found]
    return " and ".join(words) if len(words) == len(compared) else _inline(trigger)


def _trigger(words: str, *, as_table: bool) -> object:
    """One that was written as a table stays one, if it can."""
    if words.startswith("{"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"it = {words}")["it"]
    found = [re.fullmatch(rf"(\w+)\s*{_COMPARISON}", it) for it in re.split(r"\s+and\s+", words)]
    if not (as_table and all(found)):
        return words
    table: dict[str, list[str]] = {}
    for name, sign, number in (it.groups() for it in found if it):
        table.setdefault(name, []).append(sign + number)
    return {name: it if len(it) > 1 else it[0] for name, it in table.items()}
