"""The day's tokens, in `spending.json` in the home, which all runs on that home share."""

import datetime
import json
import threading
from collections import Counter, defaultdict
from pathlib import Path

from saccade.home import files
from saccade.settings import Settings
from saccade_core.attention.call_limits import CAP_REACHED
from saccade_core.errors import BadInput

NAME = "spending.json"
FORMAT_VERSION = 1
FREE = frozenset({"local", "stub"})
HOSTED_DAILY_TOKENS = 10_000_000

_unsaved: defaultdict[Path, Counter[str]] = defaultdict(Counter)  # by home, and by role
_adding = threading.Lock()


def cap_of(settings: Settings, backend: str, *, hosted: bool) -> int:
    """0 is no cap, and then nothing is counted."""
    if backend in FREE:
        return 0
    cap = settings.daily_token_cap
    return HOSTED_DAILY_TOKENS * hosted if cap < 0 else cap


def today(home: Path) -> dict[str, int]:
    """Tokens since local midnight, by role. Raises `BadInput`: an unknown count is not zero."""
    path = home / NAME
    if not (text := files.read(path)):
        return {}
    try:
        kept = json.loads(text)
        if kept["version"] > FORMAT_VERSION:
            raise BadInput(f"{path}: is of a newer format: upgrade saccade, or delete the file")
        tokens = {role: max(0, int(count)) for role, count in kept["tokens"].items()}
        return tokens if kept["day"] == _day() else {}
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise BadInput(f"{path}: is damaged: delete it, and today's count starts anew") from None


def total(home: Path) -> int:
    """With what this process could not write down. Raises `BadInput`."""
    with _adding:
        return sum(today(home).values()) + _unsaved[home].total()


def add(home: Path, role: str, tokens: int) -> None:
    """Raises `BadInput`. The tokens then still count in this process, and are written later."""
    with _adding:
        _unsaved[home][role] += tokens
        with files.locked(home):
            day, spent = _day(), Counter(today(home)) + _unsaved[home]
            kept = {"version": FORMAT_VERSION, "day": day, "tokens": spent}
            files.write(home / NAME, json.dumps(kept) + "\n", durable=False)
        _unsaved[home].clear()


def refusal(home: Path, cap: int) -> str:
    """Why no more may be spent; empty if more may. 0 is no cap."""
    try:
        reached = cap and total(home) >= cap
    except BadInput as error:
        return str(error)
    return f"{CAP_REACHED}: SACCADE_DAILY_TOKEN_CAP raises it" if reached else ""


def _day() -> str:
    return datetime.date.today().isoformat()
