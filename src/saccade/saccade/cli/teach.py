"""`saccade watch teach`, `examples` and `forget`. A running agent follows the files by itself."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from saccade.cli import options
from saccade.cli.watch import region_of
from saccade_core.errors import BadInput, quoted, suggestion

if TYPE_CHECKING:
    from saccade.home.examples import Example, Examples
    from saccade.settings import Settings
    from saccade.teaching.judge import FittedExamples
    from saccade_core.attention.events import Watch

DOUBTS_SHOWN = 10
PICTURES = "an image, a folder of them, or a moment of a run or a video as PATH@12.5. Repeatable."

Which = Annotated[str, Argument(metavar="WATCH", help="Its words, or its number in `list`.")]


def teach(
    which: Which,
    yes: Annotated[
        list[str] | None, Option(metavar="PATH", help=f"Where it holds: {PICTURES}")
    ] = None,
    no: Annotated[list[str] | None, Option(metavar="PATH", help="Where it does not.")] = None,
    sensor: Annotated[str, Option(metavar="NAME", help="The sensor that these are of.")] = "",
    region: Annotated[
        str, Option(metavar="X,Y,W,H", help="The part that they are about, if not a kept watch's.")
    ] = "",
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Teach a watch by examples, which decide it from then on. With none, report on those it has.

    saccade watch teach "the fume hood is open" --yes open/ --no shut/ --no other.jpg

    saccade watch teach 1 --yes bags/20270104-093000-5f2c1a@12.5 --no bench.mp4@1:23
    """
    from saccade.evaluation import example_sources
    from saccade.home import examples
    from saccade.settings import layers
    from saccade.teaching.judge import ExampleJudge
    from saccade_drivers.perceivers import encoder

    settings = layers.load({"home": home}, config)
    watch, is_kept = _watch(which, settings, sensor, region)
    store = examples.Examples(Path(settings.home), watch.text)
    before = {it.id for it in store.read()}
    if not (yes or no or before):
        raise BadInput(f"{quoted(watch.text)} has no examples: give it some with --yes and --no")
    pictures = example_sources.examples_of(watch, yes or (), no or (), settings)
    encoder.fetch()  # first, so that no watch is left with examples that it cannot use
    if pictures:
        for moved in store.add(pictures):
            _print(f"now a {moved.side} example, and no longer the opposite: {moved.origin}")
        store.drop_unlabelled(Path(example.origin) for example, _ in pictures)
        new = len({example.id for example, _ in pictures} - before)
        _print(f"kept {new} new example{'s' * (new != 1)} in {store.folder}")
    judge = ExampleJudge(settings, logging.warning)
    fit = judge.fit(watch.text, watch.sensor, watch.region, watch.plan.polygon)
    for line in _report(watch, fit):
        _print(line)
    _print_unlabelled(store)
    if not is_kept:
        _print(f"no kept watch has these words: saccade watch add {shlex.quote(watch.text)}")


def list_examples(
    which: Annotated[
        str, Argument(metavar="[WATCH]", help="Its words or its number. If none, all in brief.")
    ] = "",
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """List the examples of a watch, and the pictures that wait for a label.

    saccade watch examples

    saccade watch examples "the fume hood is open"
    """
    from saccade.home import examples
    from saccade.settings import layers

    folder = Path(layers.load({"home": home}, config).home)
    if which:
        store = _taught(which, folder)
        _print(f"{store.text}: {examples.Teaching.by(store.read())}, in {store.folder}")
        for example in store.read():
            _print(f"  {_described(example)}")
        _print_unlabelled(store)
        return
    for text in (texts := examples.wordings(folder)):
        store = examples.Examples(folder, text)
        _print(f"{text}: {str(examples.Teaching.by(store.read())) or 'no examples'}")
        _print_unlabelled(store)
    if not texts:
        _print("no watch has examples: give one some with `saccade watch teach`")


def forget(
    which: Which,
    ids: Annotated[list[str], Argument(metavar="ID...", help="As `examples` lists them, or all.")],
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Remove examples. A watch that has none left is judged by its words again.

    saccade watch forget "the fume hood is open" 3fa85c01de

    saccade watch forget 1 all
    """
    from saccade.home import examples
    from saccade.settings import layers

    store = _taught(which, Path(layers.load({"home": home}, config).home))
    if (wanted := {it.strip().lower() for it in ids}) == {"all"}:
        store.remove_all()
        _print(f"forgot all examples of {store.text}")
        return
    known = {it.id: it for it in store.read()}
    if unknown := wanted - known.keys():
        raise BadInput(
            f"{quoted(min(unknown))} is no example of {quoted(store.text)}: "
            "`saccade watch examples WATCH` lists their ids"
        )
    store.remove(wanted)
    for id_ in sorted(wanted):
        _print(f"forgot {_described(known[id_])}")
    _print(f"{store.text}: {str(examples.Teaching.by(store.read())) or 'no examples are left'}")


def _kept(which: str, home: Path) -> dict[int, "Watch"]:
    """Those that it names, by their numbers."""
    from saccade.home import watch_file
    from saccade.home.examples import key_of

    watches, key = enumerate(watch_file.read(home), 1), key_of(which)
    named = {number: it for number, it in watches if key in (str(number), key_of(it.text))}
    if key.isdecimal() and not named:
        raise BadInput(f"there is no watch {key}: `saccade watch list` shows them, with numbers")
    return named


def _watch(which: str, settings: "Settings", sensor: str, region: str) -> tuple["Watch", bool]:
    """With the place that its examples are about, and whether a kept watch has its words."""
    from saccade.home.watch_file import checked_text
    from saccade_core.attention.events import Watch

    if "://" in sensor:
        raise BadInput("--sensor takes a camera's name, such as rtsp or rtsp_2, and not its URL")
    kept, place = _kept(which, Path(settings.home)), region_of(region)
    fitting = [
        it
        for it in kept.values()
        if (not sensor or it.sensor in ("", sensor)) and place in (None, it.region)
    ]
    if len({(it.sensor, it.region, it.plan.polygon) for it in fitting}) > 1:
        numbers = " or ".join(map(str, kept))
        raise BadInput(f"several watches read {quoted(which)}: name one by its number, {numbers}")
    if fitting:
        return replace(fitting[0], sensor=sensor or fitting[0].sensor), True
    text = next((it.text for it in kept.values()), which)
    return Watch(checked_text(text), sensor, place), bool(kept)


def _taught(which: str, home: Path) -> "Examples":
    from saccade.home import examples

    store = examples.Examples(home, next((it.text for it in _kept(which, home).values()), which))
    if not store.folder.is_dir():
        advice = suggestion(store.text, examples.wordings(home))
        advice = advice or "`saccade watch examples` lists the watches that have"
        raise BadInput(f"{quoted(store.text)} has no examples: {advice}")
    return store


def _report(watch: "Watch", fit: "FittedExamples") -> Iterator[str]:
    from saccade.teaching.judge import SURE

    yield f"{watch.name}: {str(fit.teaching) or 'none of its examples is of this place'}"
    if not fit.classifier:
        taught = {it.side for it in fit.examples if not it.correction}
        lacking = " and ".join(f"--{side}" for side in ("yes", "no") if side not in taught)
        yield f"its examples count only for pictures very like them, until it has {lacking} too"
        return
    if min(fit.teaching.yes, fit.teaching.no) < 2:
        yield "leave-one-out accuracy takes two examples of each side: five of each are advised"
        return
    own = fit.left_out()
    right = [sum(p > 0.5 for it, p in own.items() if it.met == side) for side in (True, False)]
    yield (
        f"leave-one-out accuracy: {sum(right) / len(own):.2f} "
        f"({right[0]} of {fit.teaching.yes} yes, {right[1]} of {fit.teaching.no} no)"
    )
    yield from _doubts(sorted((it for it in own.items() if it[1] < SURE), key=lambda it: it[1]))


def _doubts(doubtful: Sequence[tuple["Example", float]]) -> Iterator[str]:
    """Each comes with the score of its own side, which is negative if there is none."""
    for example, score in doubtful[:DOUBTS_SHOWN]:
        cause = "is a close call" if score > 0.5 else "looks like the other side"
        cause = "is unlike all the others" if score < 0 else cause
        yield f"doubtful: {_described(example)} {cause}"
    if more := doubtful[DOUBTS_SHOWN:]:
        yield f"and {len(more)} more are doubtful"
    if doubtful:
        yield "add more like those, or remove a wrong one with `saccade watch forget WATCH ID`"
    else:
        yield "no example is doubtful"


def _described(example: "Example") -> str:
    region = ",".join(map(str, example.region or ()))
    notes = "; ".join(filter(None, ("correction" * example.correction, example.sensor, region)))
    return f"{example.id}  {example.side:3}  {example.origin}" + (notes and f" ({notes})")


def _print_unlabelled(store: "Examples") -> None:
    for path in store.unlabelled():
        _print(f"  unlike any example, to label with --yes or --no: {path}")


def _print(line: str) -> None:
    from saccade_drivers.speakers.terminal import write_line

    write_line(line)
