"""Gives the examples' verdict on a picture, and follows the home's files as they change."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from saccade.home.examples import (
    MAX_UNLABELLED,
    Example,
    Examples,
    Teaching,
    about,
    key_of,
    place_of,
    teaching_of,
    wordings,
)
from saccade.settings import Settings
from saccade.settings.sensor_specs import masks_of, named_specs, source_named
from saccade.teaching.features import Describer, Features, ViewedArea, decoded, encoded
from saccade_core.errors import BadInput, Unavailable
from saccade_core.objects import Polygon
from saccade_core.observations import Region
from saccade_drivers.learners.classifier import Classifier, Floats
from saccade_drivers.perceivers import encoder
from saccade_drivers.sensors import Pixels

RELIT_UP_TO = 40  # examples: more have variety enough, and would take long to fit
COMPARED = 8  # of the examples that override, those with the nearest layout
FITS_KEPT = 64
SURE = 0.6  # an example whose own side scores less without it is doubtful
OFFERED_APART = 0.1  # the cosine distance of gists between two pictures that are both kept
OFFER_PERIOD_S = 60.0  # once there is a full set, as a moving robot always sees something new
WARN_PERIOD_S = 600.0


class Taught(NamedTuple):
    met: bool | None  # None: the picture is unlike any example
    score: float
    reason: str


class FittedExamples:
    """One wording's examples, for one place in one sensor's pictures."""

    def __init__(self, described: dict[Example, Features]) -> None:
        self.examples, self.teaching = list(described), Teaching.by(list(described))
        self.classifier = None
        if self.teaching.decides:
            pooled = [it.pooled for it in described.values()]
            self.classifier = Classifier(pooled, [it.met for it in described])
        # The classifier might outvote a correction, which is to hold whatever the others say.
        self._overriding = {
            example: features
            for example, features in described.items()
            if example.correction or not self.classifier
        }

    def verdict(self, seen: Features) -> Taught | None:
        if twin := self._twin_of(seen):
            return Taught(twin.met, float(twin.met), f"very like the example {twin.file_name}")
        if not self.classifier:
            return None
        if (score := self.classifier.score(seen.pooled)) is None:
            return Taught(None, 0.0, "unlike any example")
        return Taught(score > 0.5, score, f"by {len(self.examples)} examples")

    def left_out(self) -> dict[Example, float]:
        """The score of each example's own side by all the others; -1 if it is unlike them all."""
        scores = (
            zip(self.examples, self.classifier.left_out(), strict=True) if self.classifier else ()
        )
        return {it: -1.0 if p is None else p if it.met else 1 - p for it, p in scores}

    def _twin_of(self, seen: Features) -> Example | None:
        def apart(example: Example) -> float:
            difference = self._overriding[example].pooled.layout[0] - seen.pooled.layout[0]
            return float(difference @ difference)

        nearest = sorted(self._overriding, key=apart)[:COMPARED]
        distances = {it: seen.likeness.distance(self._overriding[it].likeness) for it in nearest}
        twins = (it for it in nearest if distances[it] < 1)
        return min(twins, key=distances.__getitem__, default=None)


class _Wording:
    def __init__(self, store: Examples) -> None:
        self.store = store
        self.stamp: object = None
        self.examples: list[Example] = []
        self.fits: dict[tuple[object, ...], FittedExamples] = {}
        self.offered: deque[Floats] = deque(maxlen=MAX_UNLABELLED)  # their gists
        self.offered_at = self.warned_at = -math.inf


class ExampleJudge:
    """Its methods raise `BadInput`. Several threads may use it."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._settings, self._home, self._warn = settings, Path(settings.home), warn
        self._sensors = named_specs(settings.sensor)
        self._describer = Describer(settings.vision_threads)
        self._wordings: dict[str, _Wording] = {}
        self._lock = threading.Lock()
        self._retry_at = -math.inf

    def fetch(self) -> None:
        """Corrections alone do not keep an agent from starting without the encoder."""
        try:
            encoder.fetch()
        except Unavailable as error:
            if any(teaching_of(self._home, it).decides for it in wordings(self._home)):
                raise
            self._do_without(error)

    def _do_without(self, error: Unavailable) -> None:
        self._retry_at = time.monotonic() + WARN_PERIOD_S
        self._warn(f"{error} (until then, corrections are not heeded)")

    def fit(
        self, text: str, source: str = "", region: Region | None = None, polygon: Polygon = ()
    ) -> FittedExamples:
        with self._lock:
            wording = self._wording(text)
            return self._fit(wording, *self._chosen(wording, source, region, polygon))

    def judge(
        self,
        text: str,
        image: bytes,
        source: str = "",
        region: Region | None = None,
        polygon: Polygon = (),
    ) -> Taught | None:
        """`image` is the whole frame. None if the examples have nothing to say about it."""
        with self._lock:
            wording = self._wording(text)
            examples, place = self._chosen(wording, source, region, polygon)
            decides = Teaching.by(examples).decides
            if not (decides or (examples and time.monotonic() >= self._retry_at)):
                return None
            try:
                pixels = place.cut(decoded(image, "a frame"))
                return self._verdict(wording, examples, place, pixels, lambda: image)
            except Unavailable as error:
                if decides:
                    raise
                self._do_without(error)  # a correction must not take the model down with it
                return None

    def judge_view(
        self, text: str, pixels: Pixels, source: str, region: Region | None
    ) -> Taught | None:
        """As `judge`, of pixels that show `region` alone. None unless the examples decide."""
        with self._lock:
            wording = self._wording(text)
            examples, place = self._chosen(wording, source, region, ())
            if not Teaching.by(examples).decides:
                return None
            part = pixels if region else place.cut(pixels)
            return self._verdict(wording, examples, place, part, lambda: encoded(pixels))

    def _wording(self, text: str) -> _Wording:
        if (key := key_of(text)) not in self._wordings:
            self._wordings[key] = _Wording(Examples(self._home, text))
        wording = self._wordings[key]
        if (stamp := wording.store.stamp()) != wording.stamp:
            wording.stamp = stamp
            try:
                examples = wording.store.read()
            except BadInput as error:
                self._warn(f"{error} (what was last read without a fault stays in force)")
            else:
                if examples != wording.examples:
                    wording.examples, wording.fits = examples, {}
                    wording.offered.clear()
        return wording

    def _chosen(
        self, wording: _Wording, source: str, region: Region | None, polygon: Polygon
    ) -> tuple[list[Example], ViewedArea]:
        own = source_named(source, self._settings)
        others = {it for pair in self._sensors.items() if pair[0] != own.name for it in pair}
        # Examples of a sensor that is not open serve any, so that they can be tried on a file.
        unwanted = others - {own.spec} if own.name in self._sensors else set()
        examples = [it for it in wording.examples if it.sensor not in unwanted]
        examples, region = about(examples, place_of(region, polygon))
        return examples, ViewedArea(region, polygon, tuple(masks_of(own, self._settings)))

    def _fit(self, wording: _Wording, examples: list[Example], place: ViewedArea) -> FittedExamples:
        if (key := (place, *(it.id for it in examples))) not in wording.fits:
            relit = Teaching.by(examples).decides and len(examples) <= RELIT_UP_TO
            described = {}
            for example in examples:
                try:
                    described[example] = self._describer.of_example(
                        wording.store, example, place, relit
                    )
                except Unavailable:
                    raise
                except BadInput as error:
                    self._warn(f"{error} (this example is left out)")
            if len(wording.fits) >= FITS_KEPT:
                wording.fits.clear()
            wording.fits[key] = FittedExamples(described)
        return wording.fits[key]

    def _verdict(
        self,
        wording: _Wording,
        examples: list[Example],
        place: ViewedArea,
        pixels: Pixels,
        jpeg: Callable[[], bytes],
    ) -> Taught | None:
        fit, seen = self._fit(wording, examples, place), self._describer.of_pixels(pixels)
        verdict = fit.verdict(seen)
        if verdict and verdict.met is None:
            self._offer(wording, seen.pooled.gist[0], jpeg)
        return verdict

    def _offer(self, wording: _Wording, gist: Floats, jpeg: Callable[[], bytes]) -> None:
        now, advice = time.monotonic(), ""
        if self._settings.keep_unlabelled:
            is_full = len(wording.offered) == MAX_UNLABELLED
            is_known = any(1 - gist @ it < OFFERED_APART for it in wording.offered)
            if is_known or (is_full and now < wording.offered_at + OFFER_PERIOD_S):
                return
            wording.offered.append(gist)
            wording.offered_at = now
            try:
                path = wording.store.offer(jpeg())
                advice = f". Label it with `saccade watch teach` and --yes or --no {path}"
            except BadInput as error:
                advice = f". It cannot be kept for labelling: {error}"
        if now >= wording.warned_at + WARN_PERIOD_S:
            wording.warned_at, text = now, wording.store.text
            self._warn(f'"{text}" is unknown, as the picture is unlike any example{advice}')
