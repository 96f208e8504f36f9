"""Takes one change back, and leaves what has been changed since."""

from pathlib import Path

from saccade.editing import example_edits, rule_edits, watch_edits
from saccade.editing.blocks import Conflict, merged
from saccade.editing.change_log import ChangeLog, LoggedChange
from saccade.settings import Settings
from saccade_core.errors import BadInput

UNDID, REDID = "Undid: ", "Redid: "


def undo(settings: Settings, number: int) -> LoggedChange:
    """That is a change too, which can be undone in its turn. Raises `BadInput`."""
    home = Path(settings.home)
    log = ChangeLog(home)
    change = log[number]
    if any(undone for it, undone in log.newest_first() if it.number == number):
        raise BadInput("that has been undone already")
    first = change.summary.removeprefix(UNDID).removeprefix(REDID)
    summary = (REDID if change.summary.startswith(UNDID) else UNDID) + first
    if change.example:
        return example_edits.revert(home, change.example, log.picture(number), summary, number)
    if not (file := change.file):
        raise BadInput(f"change {number} holds nothing to undo")

    def reverted(text: str) -> str:
        return merged(file.after, file.before, text)

    try:
        if change.about == "watches":
            texts = watch_edits.rewrite(home, reverted)
        else:
            texts = rule_edits.rewrite(settings, home / file.path, reverted)
    except Conflict as error:
        raise BadInput(f"that cannot be undone, as {error}: undo the later change first") from None
    return log.record_file(change.about, summary, home / file.path, texts, undoes=number)
