"""Why an alert was given, and why each watch gave none."""

from collections.abc import Iterator

from saccade.models.watch_plans import read_as
from saccade.replay.why.evidence import NEAR_S, Evidence
from saccade_core.attention.events import Decision, ModelReply, ModelRequest, Percept, Role, Watch
from saccade_core.attention.plan import NO_PLAN

Call = tuple[ModelRequest, ModelReply | None]


def causes(decision: Decision, evidence: Evidence) -> Iterator[str]:
    verb = "to speak" if decision.speak else "to stay quiet"
    if decision.unconfirmed:
        yield f"It is unconfirmed, and was told on Glance's word alone: {decision.reason}"
    else:
        yield f"Focus decided {verb}: {decision.reason}"
    yield from _reading(decision.watch, evidence)
    if judged := _judgement(decision, evidence):
        yield _told(judged)
    if percept := _escalation(decision.watch, judged[0].t if judged else decision.t, evidence):
        subject = f'found "{decision.watch}" met' if decision.watch else "found the scene salient"
        yield f"Glance {subject} at {percept.t:.2f} s{_seen(percept, decision.watch)}"
        if glance := _glance(percept, evidence):
            yield _told(glance)
        for command in evidence.of("commands"):
            if "look" in command.clx.split() and 0 <= percept.t - command.t <= NEAR_S:
                yield f"rule {command.rule} had asked for a look at {command.t:.2f} s"


def calls_behind(decision: Decision, evidence: Evidence) -> list[Call]:
    judged = _judgement(decision, evidence)
    percept = _escalation(decision.watch, judged[0].t if judged else decision.t, evidence)
    return [call for call in (percept and _glance(percept, evidence), judged) if call]


def latest_calls(evidence: Evidence) -> list[Call]:
    """Each role's, at the moment."""
    each = ([it for it in _calls(role, evidence) if it[0].t <= evidence.t] for role in Role)
    return [calls[-1] for calls in each if calls]


def silence(watch: Watch | None, evidence: Evidence) -> Iterator[str]:
    """Of a watch, or of a run that has none."""
    t, name = evidence.t, watch.name if watch else ""
    if watch and watch.rests(evidence.today, t):
        yield "it was snoozed, or in its quiet hours"
        return
    percept: Percept | None = evidence.latest.get(("percepts", "glance"))
    verdict = next((it for it in percept.verdicts if it.watch == name), None) if percept else None
    yield from _reading(name, evidence)
    if percept is None:
        yield "Glance had not judged anything yet"
    elif verdict and verdict.unknown:
        yield f"it was unknown at {percept.t:.2f} s: {verdict.note}"
    elif watch and verdict and verdict.met and watch.plan.lasting_s and name not in percept.watches:
        held = f"{verdict.held_s:.1f} s of the {watch.plan.lasting_s:g} s that it must last"
        yield f"at {percept.t:.2f} s it had held for {held}"
    elif watch and name not in (question.watch for question in percept.questions):
        yield f"Glance was not asked about it at {percept.t:.2f} s, as no sensor served it"
    elif name in percept.watches or (not watch and percept.escalate):
        yield f"Glance found it met at {percept.t:.2f} s{_seen(percept, name)}"
        yield _incident(name, percept, evidence)
    else:
        found = "not met" if watch else "not worth a closer look"
        yield f"Glance found it {found} at {percept.t:.2f} s{_seen(percept, name)}"
    later = [it for it in evidence.of("percepts") if it.t > t]
    if opened := next((it for it in later if name in it.opened or it.escalate > bool(name)), None):
        yield f"an incident opened later, at {opened.t:.2f} s"


def hindrances(evidence: Evidence) -> Iterator[str]:
    """What kept the models from seeing."""
    attention, t = evidence.attention, evidence.t
    if not attention.glance:
        yield "Glance was off"
    if 0 < attention.glance_traits.daily_tokens <= evidence.today.spent_tokens:
        yield "the daily token cap had been reached"
    for (topic, source), frame in evidence.latest.items():
        if topic == "frames" and frame.blank:
            yield f"{source} had been black or down since {frame.t:.2f} s"
        elif topic == "frames" and frame.doubt:
            yield f"{source} was {frame.doubt} at {frame.t:.2f} s, and so could show no absence"
    for request, reply in latest_calls(evidence):
        role = request.role.capitalize()
        if reply and reply.error:
            yield f"{role}'s call of {request.t:.2f} s failed: {reply.error}"
        elif reply is None or reply.received_t > t:
            yield f"{role} was still waiting for its model, which it asked at {request.t:.2f} s"
        elif (rest_s := reply.answer.sighting.next_look_s) > attention.interval_s:
            rest_s = min(rest_s, attention.max_interval_s)
            if t < request.t + rest_s:
                yield f"Glance's model had chosen to rest for {rest_s:g} s from {request.t:.2f} s"


def _reading(name: str, evidence: Evidence) -> Iterator[str]:
    attention = evidence.attention
    for watch in (it for it in attention.watches if it.name == name and it.plan != NO_PLAN):
        if reading := read_as(watch, reads=attention.glance_traits.reads):
            yield reading


def _incident(name: str, percept: Percept, evidence: Evidence) -> str:
    opening: Percept | None = evidence.latest.get(("opened", name)) if name else percept
    if opening is None:
        return "its incident had long been open, and one incident gives one alert"
    start = f"its incident opened at {opening.t:.2f} s"
    known = (evidence.latest.get(("decisions", name)), *evidence.of("decisions"))
    decision = next((it for it in known if it and it.watch == name and it.t >= opening.t), None)
    if decision is None:
        return (
            f"{start}, and Focus {'had not judged it' if evidence.attention.focus else 'was off'}"
        )
    if decision.unconfirmed:
        return f"{start}, and was told as unconfirmed at {decision.t:.2f} s: {decision.reason}"
    if not decision.speak:
        return f"{start}, and Focus chose at {decision.t:.2f} s to stay quiet: {decision.reason}"
    if decision.t > evidence.t:
        return f"{start}, and its alert came at {decision.t:.2f} s"
    return f"{start} and was told at {decision.t:.2f} s: one incident gives one alert"


def _calls(role: Role, evidence: Evidence) -> list[Call]:
    replies = {reply.number: reply for reply in evidence.of("model_replies", role)}
    return [(it, replies.get(it.number)) for it in evidence.of("model_requests", role)]


def _judgement(decision: Decision, evidence: Evidence) -> Call | None:
    calls = [
        (request, reply)
        for request, reply in _calls(Role.FOCUS, evidence)
        if reply and max(request.t, reply.received_t) <= decision.t
        if decision.reason in (reply.answer.judgement.reason, reply.answer.step.reason)
        if decision.watch == (request.questions[0].watch if request.questions else "")
    ]
    return calls[-1] if calls else None


def _escalation(watch: str, t: float, evidence: Evidence) -> Percept | None:
    earlier = (it for it in reversed(evidence.of("percepts")) if it.t <= t and it.escalate)
    return next((it for it in earlier if not watch or watch in it.opened), None)


def _glance(percept: Percept, evidence: Evidence) -> Call | None:
    """Identical input is not asked about twice, so the call may be an earlier one."""
    calls = [call for call in _calls(Role.GLANCE, evidence) if call[0].t <= percept.t]
    return calls[-1] if calls else None


def _seen(percept: Percept, watch: str) -> str:
    scores = [it.score for it in percept.verdicts if it.watch == watch] or [percept.salience]
    return f', with {scores[0]:.2f}: "{percept.summary}"'


def _told(call: Call) -> str:
    request, reply = call
    shots = ", ".join(f"{shot.source} at {shot.t:.2f} s" for shot in request.shots) or "no picture"
    took = f"; {reply.backend} answered in {reply.latency_s:.1f} s" if reply else ""
    return f"{request.role.capitalize()}'s model was shown {shots}{took}"
