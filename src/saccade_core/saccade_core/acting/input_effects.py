"""Turns key, mouse, gamepad and MIDI statements into effects, spread over time."""

from collections.abc import Callable, Sequence
from typing import assert_never

from saccade_core import effects as fx
from saccade_core.acting.held import Grip, rest_of
from saccade_core.acting.script import RunningScript, ScriptError, Steps
from saccade_core.clx import statements as st

CHARACTER_S = 0.004
GLIDE_TICK_S = 0.008
# Toolkits take a release and a press at one instant for auto-repeat, and games poll once a frame.
_REST_PER_TAP = 0.5

_MIDI: dict[str, Callable[..., fx.Effect]] = {
    "n": fx.Note,
    "o": lambda port, note: fx.Note(port, note, 0),
    "cc": fx.Control,
    "pb": fx.Bend,
    "pc": fx.Program,
}


def perform(run: RunningScript, statement: st.InputStatement) -> Steps:
    match statement:
        case st.KeyStatement(stroke, modifiers, key):
            chord = [fx.Key(name, True) for name in modifiers]
            yield from _stroke(run, stroke, [fx.Key(key, True)], modifiers=chord)
        case st.TypeStatement(text):
            yield from _type(run, str(text))
        case st.ClickStatement():
            yield from _click(run, statement)
        case st.MoveStatement():
            yield from _move(run, statement)
        case st.MoveToMatchStatement(click):
            if run.last_match is None:
                raise ScriptError('m @last needs a wf "text" before it that found its text')
            yield from _click(run, click, fx.MoveTo(*run.last_match.centre))
        case st.ScrollStatement(steps):
            _lift_other_chords(run)
            run.apply(fx.Scroll(run.whole(steps)))
        case st.PadButtonStatement(stroke, button):
            yield from _stroke(run, stroke, _pad_presses(button))
        case st.PadAxisStatement():
            yield from _deflect(run, statement)
        case st.MidiStatement(port, message, values):
            run.apply(_MIDI[message](port, *map(run.whole, values)))
        case _:
            assert_never(statement)


def _stroke(
    run: RunningScript,
    stroke: st.Stroke,
    presses: Sequence[fx.Effect],
    modifiers: Sequence[fx.Effect] = (),
    move: fx.Effect | None = None,
) -> Steps:
    """`move` comes with no wait after it, so no other script can take the pointer in between."""
    resting = max(run.resting_until.values(), default=0.0) > run.context.now
    if stroke is st.Stroke.TAP and (resting or run.held.releases):
        yield from _come_to_rest(run, _rests(presses))
    if move:
        run.apply(move)
    if stroke is st.Stroke.UP:
        for rest in reversed(_rests([*modifiers, *presses])):
            run.apply(rest)
        return
    if run.held.releases and isinstance(presses[0], fx.DesktopEffect):
        _lift_other_chords(run, but=_rests([*modifiers, *presses]))
    if stroke is st.Stroke.DOWN:
        for press in (*modifiers, *presses):
            run.apply(press)
    else:
        yield from _tap(run, presses, modifiers)


def _tap(run: RunningScript, presses: Sequence[fx.Effect], modifiers: Sequence[fx.Effect]) -> Steps:
    run.taps = tap = run.taps + 1
    for modifier in modifiers:
        run.apply(modifier, Grip.MODIFIER, tap)
    for press in presses:
        run.apply(press, Grip.TAP, tap)
    yield from run.sleep(run.context.tap_s)
    _delay_next_press(
        run, run.drop(lambda _, claim: (claim.script, claim.tap) == (run.number, tap))
    )


def _come_to_rest(run: RunningScript, rests: list[fx.Effect]) -> Steps:
    """Cuts short an earlier tap of these controls, so that the next press is seen as one."""
    _delay_next_press(run, _lift_taps(run, rests))
    yield from run.sleep_until(max(run.resting_until.get(rest, run.context.now) for rest in rests))
    # A third tap may have got in. Waiting again would let a backlog of late presses grow.
    _lift_taps(run, rests)


def _lift_taps(run: RunningScript, rests: list[fx.Effect]) -> list[fx.Effect]:
    tapped = [rest for rest in rests if run.held.only_tapped(rest)]
    return run.drop(lambda rest, _: rest in tapped)


def _delay_next_press(run: RunningScript, released: list[fx.Effect]) -> None:
    now, resting = run.context.now, run.resting_until
    for rested in [rest for rest, until in resting.items() if until <= now]:
        del resting[rested]
    resting.update(dict.fromkeys(released, now + run.context.tap_s * _REST_PER_TAP))


def _lift_other_chords(run: RunningScript, but: Sequence[fx.Effect] = ()) -> None:
    """One rule's `k c-s` must not turn another's `k w` into Ctrl+W."""
    run.drop(lambda rest, c: c.grip is Grip.MODIFIER and c.script != run.number and rest not in but)


def _rests(presses: Sequence[fx.Effect]) -> list[fx.Effect]:
    return [rest for press in presses if (rest := rest_of(press))]


def _type(run: RunningScript, text: str) -> Steps:
    for character in text:
        _lift_other_chords(run)
        run.apply(fx.Type(character))
        yield from run.sleep(CHARACTER_S)
        yield from run.step()


def _click(
    run: RunningScript, click: st.ClickStatement | None, move: fx.Effect | None = None
) -> Steps:
    if click:
        yield from _stroke(run, click.stroke, [fx.Button(click.button, True)], move=move)
    elif move:
        run.apply(move)


def _glide(run: RunningScript, seconds: float, reach: Callable[[float], None]) -> Steps:
    """Calls `reach` with the share of the way gone. The last step is the caller's."""
    start = run.context.now
    end = start + seconds
    while True:
        yield from run.sleep_until(min(run.context.now + GLIDE_TICK_S, end))
        yield from run.step()
        if run.context.now >= end:
            return
        reach((run.context.now - start) / seconds)


def _move(run: RunningScript, move: st.MoveStatement) -> Steps:
    x, y = run.whole(move.x), run.whole(move.y)
    at = (0, 0) if move.relative else None

    def toward(to: tuple[int, int]) -> fx.Effect:
        return fx.MoveBy(to[0] - at[0], to[1] - at[1]) if move.relative and at else fx.MoveTo(*to)

    if move.glide:
        seconds = run.amount(move.glide)
        # From an unknown position there is no path: the pointer jumps when the time is up.
        at = at or _pointer(run) or (x, y)
        from_x, from_y = at

        def reach(share: float) -> None:
            nonlocal at
            to = round(from_x + (x - from_x) * share), round(from_y + (y - from_y) * share)
            if to != at:
                run.apply(toward(to))
                at = to

        yield from _glide(run, seconds, reach)
    yield from _click(run, move.click, toward((x, y)))


def _pointer(run: RunningScript) -> tuple[int, int] | None:
    """Where it will be, once the node has applied the moves that it has not been handed yet."""
    at = run.context.pointer() if run.live else None
    for output in run.context.outputs:
        if isinstance(output, fx.MoveTo):
            at = output.x, output.y
        elif isinstance(output, fx.MoveBy) and at:
            at = at[0] + output.dx, at[1] + output.dy
    return at


def _pad_presses(button: str) -> list[fx.Effect]:
    if button in ("lt", "rt"):
        return [fx.PadAxis(button, 1.0)]
    return [fx.PadButton(name, True) for name in st.DPAD.get(button, (button,))]


def _deflect(run: RunningScript, statement: st.PadAxisStatement) -> Steps:
    axes = st.PAD_AXES[statement.control]
    targets = dict(zip(axes, map(run.amount, statement.values), strict=True))
    starts = {axis: run.held.axis(axis) for axis in axes}

    def reach(share: float) -> None:
        for axis, target in targets.items():
            run.apply(fx.PadAxis(axis, starts[axis] * (1 - share) + target * share))

    if statement.glide:
        yield from _glide(run, run.amount(statement.glide), reach)
    for axis, target in targets.items():
        run.apply(fx.PadAxis(axis, target))
