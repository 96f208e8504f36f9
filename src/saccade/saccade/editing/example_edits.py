"""Gives a watch an example, or takes one away. All raise `BadInput`."""

from pathlib import Path

from saccade.editing.change_log import ChangeLog, ExampleChange, LoggedChange
from saccade.home.examples import Example, Examples, Teaching, id_of, place_of
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput, quoted


def teach(
    home: Path, watch: Watch, image: bytes, *, met: bool, origin: str, sensor: str
) -> LoggedChange:
    """`image` is a whole frame of that sensor, as a JPEG."""
    region, store = place_of(watch.region, watch.plan.polygon), Examples(home, watch.text)
    example = Example(id=id_of(image, region), met=met, origin=origin, sensor=sensor, region=region)
    known = store.read()
    before = next((it for it in known if it.id == example.id), None)
    if before and (before.met, before.correction) == (met, False):
        raise BadInput(f"this picture is a {example.side} example already")
    if Teaching.by([*known, example]).decides:
        from saccade_drivers.perceivers import encoder

        encoder.fetch()  # first, so that no watch is left with examples that it cannot use
    store.add([(example, image)])
    summary = f"Taught {quoted(store.text)} a {example.side} example"
    taught = ExampleChange(words=store.text, before=before, after=example)
    return ChangeLog(home).record(LoggedChange(about="examples", summary=summary, example=taught))


def forget(home: Path, words: str, example_id: str) -> LoggedChange:
    store = Examples(home, words)
    example, image = read(store, example_id)
    store.remove([example_id])
    summary = f"Removed a {example.side} example of {quoted(store.text)}"
    removed = ExampleChange(words=store.text, before=example, after=None)
    return ChangeLog(home).record(
        LoggedChange(about="examples", summary=summary, example=removed), image
    )


def revert(
    home: Path, change: ExampleChange, image: bytes, summary: str, number: int
) -> LoggedChange:
    """`image` is the one that the log has kept, if the change removed an example."""
    store = Examples(home, change.words)
    if change.after:
        present, image = read(store, change.after.id)
        if present.met != change.after.met:
            raise BadInput("that example has been changed since: undo the later change first")
        if not change.before or change.before.correction:  # `add` never makes one of a lesson
            store.remove([present.id])
    if change.before:
        if not image:
            raise BadInput("that example's picture is no longer in the log")
        store.add([(change.before, image)])
    back = ExampleChange(words=change.words, before=change.after, after=change.before)
    undoing = LoggedChange(about="examples", summary=summary, example=back, undoes=number)
    return ChangeLog(home).record(undoing, b"" if change.before else image)


def read(store: Examples, example_id: str) -> tuple[Example, bytes]:
    if not (example := next((it for it in store.read() if it.id == example_id), None)):
        raise BadInput(f"{quoted(store.text)} has no such example any more")
    try:
        return example, store.path(example).read_bytes()
    except OSError as error:
        raise BadInput(f"{store.path(example)}: cannot be read: {error.strerror}") from None
