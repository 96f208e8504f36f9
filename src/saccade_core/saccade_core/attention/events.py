"""What Glance and Focus take in and give out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from saccade_core.attention.plan import NO_PLAN, Plan
from saccade_core.carryover import NamedNumber
from saccade_core.objects import Polygon
from saccade_core.observations import NO_HEADER, Header, Region, Source
from saccade_core.senses.events import Signal

EARLY_S = 0.001  # a tick this much before its time still counts, as sums of periods are rounded
DAY_MIN = 24 * 60
SPEECH = "speech"  # Glance's model is to hear this, though none of the watches is for it to judge


class Role(StrEnum):
    GLANCE = "glance"
    FOCUS = "focus"
    REFLECT = "reflect"


class Task(StrEnum):
    """What a request asks for, and so which part of the `Answer` is filled in."""

    GLANCE = "glance"  # sighting
    JUDGE = "judge"  # judgement
    GOAL = "goal"  # step
    REFLECT = "reflect"  # reflection


@dataclass(frozen=True, slots=True)
class Today:
    """The wall clock and the day's spending, as an input, so that a replay has them too."""

    origin_unix_s: float = 0.0  # the wall clock at t = 0
    utc_offset_s: int = 0
    spent_tokens: int = 0  # since local midnight


@dataclass(frozen=True, slots=True)
class Watch:
    text: str
    sensor: str = ""  # empty: all of them
    region: Region | None = None
    quiet_from_min: int = 0  # after local midnight
    quiet_to_min: int = 0  # the same as `quiet_from_min`: no quiet hours
    snoozed_until_unix_s: float = 0.0
    plan: Plan = NO_PLAN
    severity: str = ""  # of its incidents; empty for the default

    @property
    def name(self) -> str:
        """Tells it from a watch of the same words on another sensor, region or polygon."""
        corners = (f"{x},{y}" for x, y in self.plan.polygon)
        scope = " ".join(map(str, (self.sensor, *(self.region or ()), *corners))).strip()
        return f"{self.text} ({scope})" if scope else self.text

    def rests(self, today: Today, t: float) -> bool:
        """Whether it is snoozed, or in its quiet hours, which may span midnight."""
        unix_s = today.origin_unix_s + t
        into_quiet_min = ((unix_s + today.utc_offset_s) / 60 - self.quiet_from_min) % DAY_MIN
        quiet_min = (self.quiet_to_min - self.quiet_from_min) % DAY_MIN
        return unix_s < self.snoozed_until_unix_s or into_quiet_min < quiet_min


@dataclass(frozen=True, slots=True)
class Note:
    """A prompt or memory file, as it was read."""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Recall:
    """The memory that bears on the next request, as an input, so that a replay has it too."""

    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Traits:
    """What a role's model can take, and how much of it."""

    reads: bool = False  # if not, it only scores watches on images
    hears: bool = False
    hosted: bool = False
    daily_tokens: int = 0  # 0: no cap
    calls_per_minute: int = 0  # 0: no limit


@dataclass(frozen=True, slots=True)
class Learning:
    on: bool = False
    traits: Traits = Traits()  # if its model does not read, none is asked
    period_s: float = 30.0
    shadow_s: float = 60.0
    approves_input: bool = False


@dataclass(frozen=True, slots=True)
class Attention:
    """The user's settings and files, as an input, so that a replay has them too."""

    watches: tuple[Watch, ...] = ()
    interval_s: float = 1.0  # between glances, at the full rate
    max_interval_s: float = 15.0  # the longest rest that a model may choose
    follow_s: float = 0.5  # how far Focus's clip reaches past the glance
    glance: bool = True
    focus: bool = True
    glance_traits: Traits = Traits()
    focus_traits: Traits = Traits()
    sources: tuple[Source, ...] = ()
    prompts: tuple[Note, ...] = ()
    preferences: str = ""
    memory: tuple[Note, ...] = ()
    goal: str = ""
    goal_steps: int = 30
    heeds_tripwires: bool = True
    learning: Learning = Learning()
    ros_outputs: tuple[str, ...] = ()  # how to use each
    # Both are off in the bags that were written before them, which so replay as they ran.
    checks_rests: bool = False  # a rest lasts only while `Unchanged` comes before each beat
    patience_s: float = 0.0  # with Focus, before an incident is told as unconfirmed; 0: never

    @property
    def traits(self) -> dict[Role, Traits]:
        each = self.glance_traits, self.focus_traits, self.learning.traits
        return dict(zip(Role, each, strict=True))

    @property
    def scorers(self) -> list[Role]:
        """The roles that a watch must pass, and whose model only scores pictures."""
        roles = (Role.GLANCE, Role.FOCUS)[: self.glance * (1 + self.focus)]
        return [role for role in roles if not self.traits[role].reads]

    def is_local_only(self, source: str) -> bool:
        return any(it.local_only and it.name == source for it in self.sources)


@dataclass(frozen=True, slots=True)
class Tick:
    """The run's clock. The frames up to `t` went out before it."""

    t: float
    look: bool = False  # a rule asked for a glance now
    last: bool = False
    stamp_ns: int = 0  # `t` on ROS's clock


@dataclass(frozen=True, slots=True)
class Unchanged:
    """At the tick of time `t`, the watched pictures look as they did at the last glance."""

    t: float
    glanced_t: float


@dataclass(frozen=True, slots=True)
class Frame:
    """A compressed picture of a source, or of a region of it."""

    t: float
    source: str
    region: Region
    digest: str
    image: bytes = field(repr=False)
    blank: bool = False  # a live sensor's all-black picture, which is not to be watched
    header: Header = NO_HEADER
    doubt: str = ""  # why no absence may be concluded from it, such as "frozen"
    perishable: bool = False  # a camera's, which tells only of its own moment; a screen's stands


def digest_of(image: bytes) -> str:
    return hashlib.blake2b(image, digest_size=8).hexdigest()


class Moment(StrEnum):
    BEFORE = "before"
    GLANCED = "glanced"
    AFTER = "after"


@dataclass(frozen=True, slots=True)
class Shot:
    """Names a frame that a model is shown."""

    t: float
    source: str
    digest: str
    moment: Moment = Moment.GLANCED
    region: Region | None = None  # the model is shown this crop alone
    polygon: Polygon = ()  # or this part

    @classmethod
    def of(
        cls,
        frame: Frame,
        moment: Moment = Moment.GLANCED,
        region: Region | None = None,
        polygon: Polygon = (),
    ) -> "Shot":
        return cls(frame.t, frame.source, frame.digest, moment, region, polygon)


@dataclass(frozen=True, slots=True)
class Question:
    watch: str  # its name, which the verdict repeats
    open: bool = False  # it has an incident now, or is being timed
    text: str = ""  # its words; empty if they are its name
    sensor: str = ""  # empty: all of them
    shots: tuple[int, ...] = ()  # the positions of those that it is about; (): all, or none
    plan: Plan = NO_PLAN
    severity: str = ""


@dataclass(frozen=True, slots=True)
class ModelRequest:
    t: float
    role: Role
    number: int
    shots: tuple[Shot, ...]
    questions: tuple[Question, ...]
    context: str = ""  # for Focus: what Glance saw. For Glance: `SPEECH`, or nothing
    task: Task = Task.GLANCE
    system: str = ""  # the standing instructions, for a model that reads text
    prompt: str = ""  # all that is particular to this request; its watches count from 1
    sounds: tuple[bytes, ...] = field(default=(), repr=False, compare=False)  # WAV files
    images: tuple[bytes, ...] = field(default=(), repr=False, compare=False)  # one for each shot

    def narrowed(self, questions: Sequence[Question]) -> "ModelRequest":
        """With these questions in place of its own, and only the shots that they are about."""
        if tuple(questions) == self.questions:
            return self
        kept = sorted({at for it in questions for at in it.shots})
        if self.task is not Task.GLANCE:  # its one question is about them all
            kept = list(range(len(self.shots)))
        return replace(
            self,
            shots=tuple(self.shots[at] for at in kept),
            images=tuple(self.images[at] for at in kept),
            questions=tuple(
                replace(it, shots=tuple(map(kept.index, it.shots))) for it in questions
            ),
        )


@dataclass(frozen=True, slots=True)
class Verdict:
    """On the whole of a watch's words at one moment, however long they have held."""

    watch: str
    met: bool
    score: float = 0.0
    source: str = ""  # where it came nearest to holding, if the model can tell
    unknown: bool = False  # neither met nor not met
    note: str = ""  # what it rests on, or why it is unknown
    tracks: tuple[int, ...] = ()  # the ids of the objects that were counted
    settled: bool = True  # if not, the same picture may give another verdict next time
    held_s: float = 0.0  # by Glance's books, of a watch that must last


@dataclass(frozen=True, slots=True)
class Sighting:
    """A model's answer to Glance."""

    summary: str = ""
    salience: float = 0.0
    escalate: bool = False  # counts only where there is no watch
    verdicts: tuple[Verdict, ...] = ()
    next_look_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Judgement:
    """A model's answer to Focus."""

    speak: bool = False
    text: str = ""
    reason: str = ""
    preference: str = ""  # a lasting wish that the user has just spoken


@dataclass(frozen=True, slots=True)
class Step:
    """A model's next move towards a goal."""

    clx: str = ""
    status: str = "working"  # or "done", or "stuck"
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    text: str  # the rule and its gauges, as a rule file; empty retires it
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Reflection:
    """A model's answer to Reflect."""

    proposals: tuple[Proposal, ...] = ()
    notes: tuple[Note, ...] = ()
    strategy: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    tokens_in: int = 0
    tokens_out: int = 0
    sighting: Sighting = field(default_factory=Sighting)
    judgement: Judgement = field(default_factory=Judgement)
    step: Step = field(default_factory=Step)
    reflection: Reflection = field(default_factory=Reflection)


@dataclass(frozen=True, slots=True)
class ModelReply:
    t: float  # of the request
    role: Role
    number: int  # of the request
    backend: str
    answer: Answer = field(default_factory=Answer)
    error: str = ""
    latency_s: float = 0.0
    retry_after_s: float = 0.0
    received_t: float = 0.0  # later than the last tick, in real time


@dataclass(frozen=True, slots=True)
class Percept:
    t: float
    summary: str
    salience: float
    escalate: bool
    watches: tuple[str, ...]  # those that are met, and have lasted if they must
    opened: tuple[str, ...]  # those whose incident starts here
    shots: tuple[Shot, ...]
    questions: tuple[Question, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    local_only: bool = False  # it rests on a local-only sensor, so no hosted model may read it

    @property
    def judged(self) -> set[str]:
        """The watches that are known to be met or not."""
        return {it.watch for it in self.questions} - {
            it.watch for it in self.verdicts if it.unknown
        }


@dataclass(frozen=True, slots=True)
class Unjudged:
    """An incident that waits for Focus, with all that a later run needs to judge it."""

    id: str
    t: float
    question: Question  # without a name for an escalation that has no watch
    summary: str = ""
    score: float = 0.0
    local_only: bool = False
    shots: tuple[Shot, ...] = ()
    images: tuple[bytes, ...] = field(default=(), repr=False)  # one for each shot
    lines: tuple[Signal, ...] = ()
    seen_at: str = ""  # the local date and time, if it is of an earlier run


@dataclass(frozen=True, slots=True)
class Decision:
    t: float
    speak: bool
    text: str
    reason: str
    watch: str = ""
    preference: str = ""  # to be kept
    unconfirmed: bool = False  # Focus could not judge it, so it is told on Glance's word


@dataclass(frozen=True, slots=True)
class Utterance:
    t: float
    text: str
    watch: str = ""
    reason: str = ""
    local_only: bool = False  # it rests on a local-only sensor, so no hosted voice may read it
    snapshot: bytes = field(default=b"", repr=False)  # a JPEG of what it is about
    unconfirmed: bool = False  # Focus could not judge it, so it is told on Glance's word
    severity: str = ""  # of its incident; empty if it is none, as a goal's words
    seen_t: float = 0.0  # the capture time of what it is about
    values: tuple[NamedNumber, ...] = ()  # those that fired it
