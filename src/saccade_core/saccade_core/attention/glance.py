"""Paces the cheap model, and turns its verdicts into incidents."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from saccade_core.attention import blindness, prompts
from saccade_core.attention.call_limits import CallLimits
from saccade_core.attention.cases import NEXT_GLANCE_S
from saccade_core.attention.events import (
    EARLY_S,
    SPEECH,
    Attention,
    Frame,
    ModelReply,
    ModelRequest,
    Percept,
    Question,
    Role,
    Shot,
    Sighting,
    Tick,
    Today,
    Unchanged,
    Verdict,
    Watch,
)
from saccade_core.attention.glance_skipping import GlanceSkipper, View
from saccade_core.attention.lines import BACKGROUND, Lines, cut, is_private, may_read, newest_sound
from saccade_core.attention.tripwire_coverage import TripwireCoverage
from saccade_core.attention.watch_durations import WatchDurations, has_lasted
from saccade_core.carryover import Carryover
from saccade_core.observations import Region
from saccade_core.rules import RuleTable, parse_table
from saccade_core.senses.events import Sense, Signal, quoted

MISSES_TO_CLOSE = 2
ESCALATE_AGAIN_S = 30.0  # without watches, while the model keeps finding the scene salient
RECENT_S = 10.0  # a line is shown for this long after the model first saw it
UNREAD_S = 300.0  # and waits this long for that
LINE_CHARACTERS = 3000
SLOWEST_GLANCE_S = 90.0  # after a longer wait than this and a rest, a watch is timed afresh
HISTORY_KEPT = 6
SUMMARY_CHARACTERS = 200
TRIPWIRES = "set: a change in the picture wakes you, so you can rest as long as you may"

Input = Attention | Today | RuleTable | Frame | Signal | Unchanged | Tick | ModelReply | Carryover

_ANYTHING = Watch("")  # stands in where there is no watch


class PicturePair(NamedTuple):
    region: Region | None
    glanced: bytes
    latest: bytes


class Glance:
    """Asks about the latest of each input, one request at a time."""

    def __init__(self) -> None:
        self._settings = Attention(glance=False)
        self._allowance = CallLimits()
        self._latest: dict[str, Frame] = {}
        self._lines = Lines(LINE_CHARACTERS)
        self._history: deque[Percept] = deque(maxlen=HISTORY_KEPT)
        self._misses: dict[str, int] = {}  # open incidents: glances in a row that said no
        self._tentative: set[str] = set()  # those that the next glance must bear out
        self._durations = WatchDurations()
        self._blind: dict[str, str] = {}  # as of the last percept
        self._calm = MISSES_TO_CLOSE  # without watches: glances in a row that did not escalate
        self._escalated_t = -math.inf
        self._now = self._due = self._read_t = 0.0
        self._woken = self._ended = self._watches_changed = self._read_private = False
        self._asked: View | None = None
        self._known: tuple[View, Sighting] | None = None
        self._guards, self._skipper = TripwireCoverage(), GlanceSkipper()
        self._held: tuple[View, Sighting] | None = None  # while the beat before it is asked about
        self._glanced_t = self._speech_t = -math.inf
        self._requests = 0

    def carryover(self) -> dict[str, float]:
        """The open incidents. Under no name, when a salient stretch that still lasts escalated."""
        salient = {"": self._escalated_t} if self._calm < MISSES_TO_CLOSE else {}
        return salient | self._misses

    def to_compare(self, event: Tick | ModelReply) -> tuple[Unchanged, list[PicturePair]] | None:
        """What to tell it first, if each pair looks alike: before a tick that it could rest
        through, and before a reply that could earn it a rest."""
        if not self._known:
            return None
        glanced, asked = self._known[0].request, self._asked
        if isinstance(event, Tick):
            if not (self._skipper.granted and event.t >= self._due - EARLY_S):
                return None
            t, images = (
                max(self._now, event.t),
                [self._latest[it.source].image for it in glanced.shots],
            )
        else:
            if not (asked and event.role is Role.GLANCE and self._settings.max_interval_s):
                return None
            if not glanced.shots or asked.differs_beyond_pixels(self._known[0]):
                return None
            t, images = asked.request.t, list(asked.request.images)
        pairs = zip(glanced.shots, glanced.images, images, strict=True)
        return Unchanged(t, glanced.t), [PicturePair(shot.region, *both) for shot, *both in pairs]

    def step(self, event: Input) -> list[ModelRequest | Percept]:
        match event:
            case Carryover():
                incidents = event.numbers()
                if "" in incidents:
                    self._calm, self._escalated_t = 0, incidents.pop("")
                self._misses = {watch: int(misses) for watch, misses in incidents.items()}
            case Attention():
                self._adopt(event)
            case Today():
                self._allowance.today = event
            case RuleTable():
                before, self._guards = self._guards, TripwireCoverage(parse_table(event.files))
                if not self._guards.keep(before):
                    self._due = min(self._due, self._glanced_t + self._settings.interval_s)
                    self._skipper.end()
            case Frame():
                self._see(event)
            case Unchanged() if self._asked:
                self._skipper.repeated_t = event.t
            case Unchanged():
                self._skipper.unchanged = event
            case Signal() if not event.image:  # its frames show Glance more
                if may_read(self._settings.glance_traits, event, self._settings):
                    self._lines.add(event, self._now)
            case Tick():
                self._now = max(self._now, event.t)
                # A tripwire's look comes a moment after the frame that tripped it.
                seen = self._only_trips() and event.t <= self._glanced_t + EARLY_S
                self._woken |= event.look and not seen
                self._ended = event.last
                return self._look()
            case ModelReply():
                return self._on_reply(event)
        return []

    def _see(self, frame: Frame) -> None:
        self._latest[frame.source], self._skipper.unchanged = frame, None
        for watch in self._settings.watches if frame.blank or frame.doubt else ():
            if watch.sensor in ("", frame.source) and not blindness.serves(frame, watch):
                self._durations.go_blind(watch, frame.source, frame.t)

    def _adopt(self, settings: Attention) -> None:
        before, self._settings = self._settings, settings
        self._allowance.traits = settings.glance_traits
        if settings.watches != before.watches:
            self._due, self._watches_changed = min(self._due, self._now), True
            self._durations.keep_only([it for it in settings.watches if it in before.watches])
        if settings != before:
            self._skipper.end()
        if (settings.prompts, settings.preferences) != (before.prompts, before.preferences):
            self._known = None

    def _awake(self) -> list[Watch]:
        return [w for w in self._settings.watches if not w.rests(self._allowance.today, self._now)]

    def _only_trips(self) -> bool:
        """Whether a look waits for the next beat, so that the beats stay those of the full rate."""
        return self._settings.checks_rests and self._guards.alone_in_looking

    def _look(self) -> list[ModelRequest | Percept]:
        awake = self._awake()
        self._misses = {w.name: self._misses[w.name] for w in awake if w.name in self._misses}
        self._durations.keep_only(awake)
        on_time = self._now >= self._due - EARLY_S and not self._ended
        woken = self._woken and not self._allowance.failures
        if self._only_trips():
            woken = False
        elif woken and self._guards.alone_in_looking and self._settings.max_interval_s:
            woken = self._now >= self._glanced_t + self._settings.interval_s - EARLY_S
        if self._asked or not (self._settings.glance and (on_time or woken)):
            return []
        if self._allowance.backing_off(self._now) or not self._allowance.permits(self._now):
            return []
        judges_salience = self._settings.glance_traits.reads and not self._settings.watches
        view = self._view([_ANYTHING] if judges_salience else awake)
        if not (view.request.shots or view.news):
            return self._see_nothing(view)
        tripped, self._woken, self._watches_changed = self._woken, False, False
        self._skipper.tripped |= tripped
        timing = not self._durations.states().keys() <= self._misses.keys()
        if woken or not self._known:
            self._skipper.end()
        elif self._skipper.leaves_out(view, self._known[0], tripped=tripped, timing=timing):
            self._due, self._read_t = self._now + self._settings.interval_s, self._now
            return []
        self._glanced_t = self._now
        settled = self._known and all(verdict.settled for verdict in self._known[1].verdicts)
        if self._known and settled and not view.adds_to(self._known[0]):
            self._read_t = self._now
            return [self._perceive(view, self._known[1], repeated=True)]
        return [self._ask(view)]

    def _ask(self, view: View) -> ModelRequest:
        self._requests += 1
        view = self._asked = replace(view, request=replace(view.request, number=self._requests))
        self._allowance.called(self._now)
        self._read_private |= any(is_private(line, self._settings) for line in view.lines)
        return self._worded(view) if self._settings.glance_traits.reads else view.request

    def _see_nothing(self, view: View) -> list[ModelRequest | Percept]:
        """The lines have all grown old, which ends an incident. A blank picture ends none."""
        self._read_t, self._calm = self._now, MISSES_TO_CLOSE
        self._skipper.end()
        if view.blind:
            if view.blind == self._blind or not self._latest:
                return []
            return [self._perceive(view, Sighting("there is no picture to judge"), repeated=True)]
        if not self._misses or any(frame.blank for frame in self._latest.values()):
            return []
        return [self._perceive(view, Sighting("no sensor reports anything"), repeated=True)]

    def _view(self, watches: list[Watch]) -> View:
        settings, traits = self._settings, self._settings.glance_traits
        frames = [
            frame
            for source, frame in sorted(self._latest.items())
            if not (frame.blank or (traits.hosted and settings.is_local_only(source)))
        ]
        recent = self._lines.since(max(self._read_t - RECENT_S, self._now - UNREAD_S))
        images: dict[Shot, bytes] = {}
        told: set[str] = set()
        questions, blind = [], {}
        for watch in watches:
            plan = watch.plan
            own = {
                Shot.of(frame, region=watch.region, polygon=plan.polygon): frame.image
                for frame in frames
                if watch.sensor in ("", frame.source) and blindness.serves(frame, watch)
            }
            # A sensor's lines tell of its whole picture, so a watch on a region goes without.
            telling = {
                line.source
                for line in recent
                if watch.sensor in ("", line.source) and not (watch.region or plan.polygon)
                if line.sense not in BACKGROUND and plan.is_asked(reads=traits.reads)
            }
            images |= own
            told |= telling
            if watch.text and (own or telling):
                at = tuple(map(list(images).index, own))
                is_open = watch.name in self._misses or watch.name in self._durations
                questions.append(
                    Question(
                        watch.name, is_open, watch.text, watch.sensor, at, plan, watch.severity
                    )
                )
            if (plan.is_absence or not telling) and (
                cause := blindness.cause(watch, self._latest, settings)
            ):
                blind[watch.name] = cause
        if traits.reads and not all(it.plan.is_asked(reads=True) for it in watches):
            told |= {line.source for line in recent if line.sense is Sense.VOICE}
        lines = tuple(line for line in recent if line.source in told or line.sense in BACKGROUND)
        request = ModelRequest(
            self._now,
            Role.GLANCE,
            0,
            tuple(images),
            tuple(questions),
            sounds=newest_sound(lines, traits),
            images=tuple(images.values()),
        )
        return View(request, lines, self._guards, blind)

    def _worded(self, view: View) -> ModelRequest:
        settings = self._settings
        history = (
            f"t={it.t:.1f}{', escalated' * it.escalate}: "
            + quoted(cut(it.summary, SUMMARY_CHARACTERS))
            for it in self._history
        )
        asked = [it for it in view.request.questions if it.plan.is_asked(reads=True)]
        request = view.request.narrowed(asked)  # the model is given no more than this
        worded = prompts.worded(
            request,
            settings,
            view.lines,
            watches=prompts.watches(request),
            history=prompts.listed(history),
            tripwires=TRIPWIRES * self._is_guarded(view, tuple(self._misses)),
            min_look_s=f"{settings.interval_s:g}",
            max_look_s=f"{max(settings.interval_s, settings.max_interval_s):g}",
        )
        spoken = any(it.sense is Sense.VOICE and it.t > self._speech_t for it in view.lines)
        context = SPEECH * bool(spoken and view.request.questions and not asked)
        return replace(view.request, system=worded.system, prompt=worded.prompt, context=context)

    def _on_reply(self, reply: ModelReply) -> list[ModelRequest | Percept]:
        view = self._asked
        if not view or (reply.role, reply.number) != (Role.GLANCE, view.request.number):
            return []
        self._asked = None
        self._allowance.replied(reply, self._now)
        seen = reply.answer.sighting
        if reply.error:
            self._durations.fail()
        if held := self._held:
            # Without an answer it counts as a no too: a second alert is better than a lost one.
            self._held = None
            percepts = [self._learn(view, held[1] if reply.error else seen), self._learn(*held)]
            view = held[0]
        elif reply.error:
            self._due = self._now
            return []
        elif (unseen := self._skipper.unseen) and _has_a_no(unseen, seen):
            if self._allowance.permits(self._now):
                self._held = view, seen
                return [self._ask(unseen)]
            percepts = [self._learn(unseen, seen), self._learn(view, seen)]
        else:
            percepts = [self._learn(view, seen)]
        # Without a newer tick there is nothing newer to see, however short the interval.
        behind = self._now > view.request.t and not self._skipper.granted
        called = self._woken and not self._only_trips()
        return [*percepts, *(self._look() if behind or called else [])]

    def _learn(self, view: View, seen: Sighting) -> Percept:
        self._known, self._read_t = (view, seen), view.request.t
        percept = self._perceive(view, seen, repeated=False)
        if percept.escalate or not self._history or self._history[-1].summary != percept.summary:
            self._history.append(percept)
        return percept

    def _perceive(self, view: View, seen: Sighting, *, repeated: bool) -> Percept:
        settings, request = self._settings, view.request
        awake = {watch.name: watch for watch in self._awake()}
        timed_before = self._durations.states()
        verdicts = self._verdicts(view, seen, awake)
        met, opened = self._keep_incidents(verdicts, awake)
        timed = self._durations.states()

        # A watch that has now lasted opens an incident, though no verdict has changed.
        turned = any(it not in timed_before for it in opened) or timed != timed_before
        changed = turned or any(self._misses.values()) or self._watches_changed
        wanted_s = seen.next_look_s
        if not settings.glance_traits.reads and self._is_guarded(view, met):
            # A model that only scores names an interval only when it is in doubt.
            wanted_s = (settings.checks_rests and wanted_s) or math.inf
        if not repeated or changed:
            unsure = changed or bool(opened) or not all(it.settled for it in seen.verdicts)
            in_doubt = 0 < seen.next_look_s <= settings.interval_s
            earned_s = self._skipper.earned_s(request.t, verdict_changed=unsure, in_doubt=in_doubt)
            wanted_s = max(wanted_s, earned_s)
        left_s = (
            awake[it.watch].plan.lasting_s - it.held_s
            for it in verdicts
            if it.watch in timed and it.watch not in self._misses
        )
        rest_s = 0.0 if changed or opened else min(wanted_s, settings.max_interval_s, *left_s)

        escalate = bool(opened)
        if not (settings.watches or request.questions):
            escalate = self._is_new_escalation(seen.escalate and not repeated, request.t)
        self._plan(request.t, rest_s, verdict_changed=changed)
        # What the user says to the agent is for Focus, whatever the watches or the last escalation.
        if speech_t := max((it.t for it in view.lines if it.sense is Sense.VOICE), default=0.0):
            escalate |= seen.escalate and not repeated and speech_t > self._speech_t
            self._speech_t = speech_t
        private = any(settings.is_local_only(shot.source) for shot in request.shots)
        if settings.glance_traits.reads:  # its history carries what it once saw into all it writes
            private = self._read_private = self._read_private or private
        return Percept(
            request.t,
            seen.summary,
            seen.salience,
            escalate,
            met,
            opened,
            request.shots,
            request.questions,
            verdicts,
            private,
        )

    def _verdicts(self, view: View, seen: Sighting, awake: dict[str, Watch]) -> tuple[Verdict, ...]:
        """Those of the models, less what a blind camera leaves unknown, and each with its time."""
        self._blind = view.blind
        # An absence is refuted by any one camera, whatever the others show.
        verdicts = [it for it in seen.verdicts if not (it.met and it.watch in view.blind)]
        known = {it.watch for it in verdicts}
        verdicts += [
            Verdict(watch, False, unknown=True, note=cause)
            for watch, cause in view.blind.items()
            if watch not in known
        ]
        return tuple(self._timed(it, awake.get(it.watch), view.request) for it in verdicts)

    def _timed(self, verdict: Verdict, watch: Watch | None, request: ModelRequest) -> Verdict:
        if not (watch and watch.plan.lasting_s):
            return verdict
        t, settings = request.t, self._settings
        if watch.plan.is_absence:  # a camera that repeats a picture may have frozen
            shots = (it for it in request.shots if watch.sensor in ("", it.source))
            t = min((it.t for it in shots if self._latest[it.source].perishable), default=t)
        longest_gap_s = max(settings.interval_s, settings.max_interval_s) + SLOWEST_GLANCE_S
        return replace(verdict, held_s=self._durations.held_s(watch, verdict, t, longest_gap_s))

    def _keep_incidents(
        self, verdicts: tuple[Verdict, ...], awake: dict[str, Watch]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The watches that are met, and those of them whose incident opens."""
        yes = {
            it.watch
            for it in verdicts
            if it.met and it.watch in awake
            if it.watch in self._misses or has_lasted(awake[it.watch], it)
        }
        unknown = {it.watch for it in verdicts if it.unknown}
        met = tuple(watch for watch in awake if watch in yes)
        opened = tuple(watch for watch in met if watch not in self._misses)
        missed = {w: 0 if w in unknown else n + 1 for w, n in self._misses.items()}
        # Focus drops a tentative incident that is not borne out, so it must be free to open again.
        self._misses = {
            w: n for w, n in missed.items() if n < MISSES_TO_CLOSE and w not in self._tentative
        } | dict.fromkeys(met, 0)
        awaited = self._settings.focus and self._settings.interval_s <= NEXT_GLANCE_S
        self._tentative = {it for it in opened if awaited and awake[it].plan.is_tentative}
        return met, opened

    def _plan(self, t: float, rest_s: float, *, verdict_changed: bool) -> None:
        interval_s = self._settings.interval_s
        if not self._settings.checks_rests:
            self._due = t + max(interval_s, rest_s)
            return
        self._due = t + interval_s
        self._skipper.glanced(t, verdict_changed=verdict_changed)
        if rest_s > interval_s and not 0 < self._calm < MISSES_TO_CLOSE:
            self._skipper.grant(t, rest_s)

    def _is_guarded(self, view: View, met: tuple[str, ...]) -> bool:
        return all(
            it.cover(view.request, met, self._settings) for it in (view.guards, self._guards)
        )

    def _is_new_escalation(self, escalate: bool, t: float) -> bool:
        """A salient stretch is kept like a watch's incident, but is looked at again if it lasts."""
        standing = self._calm < MISSES_TO_CLOSE and t - self._escalated_t < ESCALATE_AGAIN_S
        self._calm = 0 if escalate else self._calm + 1
        if standing or not escalate:
            return False
        self._escalated_t = t
        return True


def _has_a_no(view: View, seen: Sighting) -> bool:
    yes = {verdict.watch for verdict in seen.verdicts if verdict.met}
    return any(question.watch not in yes for question in view.request.questions)
