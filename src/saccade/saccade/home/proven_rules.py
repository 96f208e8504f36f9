"""Which lines of `memory/rules-learned.md` a model may read."""

from dataclasses import dataclass
from pathlib import Path

from saccade.home import files
from saccade.home.memory import LIST_END, LIST_START
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.rules import Rule, RuleFile, parse_table
from saccade_core.rules.privacy import is_shared


@dataclass(frozen=True)
class Sharing:
    """The list outlives the run that wrote it, so it is checked each time that it is read."""

    sources: tuple[Source, ...] = ()
    guarded: bool = True  # some sensor is local-only, so a rule that is not known is left out

    def shown(self, text: str, home: Path) -> str:
        """What a person wrote round the list stays."""
        before, start, rest = text.partition(LIST_START)
        if not start:
            return text
        listed, _, after = rest.partition(LIST_END)
        rules = _rules_in(home)

        def is_shown(item: str) -> bool:
            rule = rules.get(item.partition(": ")[0])
            return is_shared(rule, self.sources) if rule else not self.guarded

        items = (f"- {it.strip()}\n" for it in listed.split("\n- ")[1:] if is_shown(it))
        return f"{before}{''.join(items)}{after}"


def _rules_in(home: Path) -> dict[str, Rule]:
    path = home / "rules" / "live.toml"
    try:
        table = parse_table((RuleFile(str(path), files.read(path)),))
    except BadInput:
        return {}
    return {rule.name: rule for rule in table.rules}
