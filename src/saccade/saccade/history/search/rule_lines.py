"""The text that rules met and that the black box kept. Unlike signal lines, any run has it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from saccade.bag.excerpts import Excerpt
from saccade.bag.reader import BagMessage
from saccade.bag.storage import Stream
from saccade.history.search.lines import IndexedLine
from saccade.history.search.moments import MomentKind
from saccade.history.search.sources import RUN_ITSELF
from saccade.robot.message_types import Decoder, in_ros_2
from saccade.robot.own_reports import is_an_agent_s_line
from saccade.robot.summaries import LOG
from saccade_core import observations
from saccade_core.observations import Probe, Region, Source, source_of
from saccade_core.topic_probes import Mention

REPEAT_S = 1.0  # a rule, the black box and the signal stream may each have one line
STANDING_REPEAT_S = 60.0  # a reading that stands is recorded again every few seconds
ANYWHERE = Region(0, 0, 1 << 16, 1 << 16)  # so that any mask takes it
# Most observations have only numbers, and decoding them all would take minutes for a day.
_WORDED = re.compile(rb"(?:text|keyword|log|diagnostic)[\0|]")


def lines_in(
    message: BagMessage, sources: tuple[Source, ...]
) -> Iterator[tuple[IndexedLine, float]]:
    """Each with the time within which the same text is no news."""
    if message.excerpt:
        yield from ((it, REPEAT_S) for it in _logged(message.excerpt, sources))
    elif _WORDED.search(message.stored.data):
        observation = message.decoded().payload
        for it in observation.readings:
            yield from _met(it, observation.t, sources) if it.value == 1 else ()


def _met(
    reading: observations.Reading, t: float, sources: tuple[Source, ...]
) -> Iterator[tuple[IndexedLine, float]]:
    key = reading.probe
    source, words = source_of(Probe(key.kind, key.source), sources), " ".join(key.text.split())
    if key.kind is observations.Kind.TEXT and source:
        box = reading.box or key.region or ANYWHERE
        yield (
            IndexedLine(source.name, MomentKind.OCR, words, t, source.local_only, (box,)),
            STANDING_REPEAT_S,
        )
    elif key.kind is observations.Kind.KEYWORD and source:
        yield IndexedLine(source.name, MomentKind.SPEECH, words, t, source.local_only), REPEAT_S
    elif reading.mention:
        with suppress(ValueError, TypeError):
            line = _log_line(Mention.parse(reading.mention), t, source, sources)
            yield line, REPEAT_S if key.kind is observations.Kind.LOG else STANDING_REPEAT_S


def _logged(it: Excerpt, sources: tuple[Source, ...]) -> Iterator[IndexedLine]:
    said = in_ros_2(it.stream.ros_type) == LOG and _decoder(it.stream)(it.data)
    if said and not is_an_agent_s_line(said):  # its own are indexed as warnings
        source = source_of(Probe(observations.Kind.LOG, it.stream.topic), sources)
        yield _log_line(Mention(said.name, said.msg), it.t, source, sources)


def _log_line(
    said: Mention, t: float, source: Source | None, sources: tuple[Source, ...]
) -> IndexedLine:
    """A topic needs no sensor. It may then be a local-only one's, under another name."""
    text = " | ".join(" ".join(it.split()) for it in said if it.strip())
    private = any(it.local_only for it in ((source,) if source else sources))
    return IndexedLine(source.name if source else RUN_ITSELF, MomentKind.LOG, text, t, private)


@cache
def _decoder(it: Stream) -> Decoder:
    return Decoder(it.topic, it.ros_type, it.definition.decode(errors="replace"), it.serialization)
