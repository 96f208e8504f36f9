"""How often a number gauge is right, unknown and wrong on drawn instruments."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from PIL import Image, ImageFont

from benchmarks.report import Report, Target, Timing
from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers.text import TextReader
from saccade_drivers.perceivers.text_numbers import find_number
from saccade_drivers.settings.vision import VisionSettings
from testbed import displays

SEED = 8191  # the reader was developed on pictures of other seeds
PRINT_FONTS = [
    f"DejaVu{it}.ttf" for it in ("SansCondensed", "Sans-Oblique", "SansMono-Bold", "Serif-Bold")
]
SEGMENT_FONTS = [
    f"DSEG7{family}-{weight}.ttf"
    for family in ("Modern", "ModernMini", "ClassicMini")
    for weight in ("Light", "Regular", "Bold", "LightItalic", "Italic", "BoldItalic")
]

Case = tuple[Image.Image, float]


def _display(dice: random.Random) -> Case:
    text = displays.any_reading(dice)
    return displays.segment_display(text, displays.any_build(dice)), float(text.replace(" ", ""))


def _segment_font(dice: random.Random) -> Case:
    text = displays.any_reading(dice)
    look = dice.choice(SEGMENT_FONTS), dice.choice([24, 36, 60]), dice.choice(displays.COLOURS)
    # In these fonts a "!" is a blank digit.
    return displays.printed(text.replace(" ", "!"), *look), float(text.replace(" ", ""))


def _print(dice: random.Random) -> Case:
    whole, part, power = dice.randrange(1, 99), dice.randrange(100, 999), dice.randrange(1, 10)
    text, value = dice.choice(
        [
            (f"{whole}.{part} V", f"{whole}.{part}"),
            (f"- {whole / 10} mg", -whole / 10),
            (f"Flow: −{whole} ml", -whole),
            (f"{whole / 10}e-{power} Pa", f"{whole / 10}e-{power}"),
            (f"{whole} {part} lx", f"{whole}{part}"),
            (f"{whole}.{part},{power}", f"{whole}{part}.{power}"),
            (f"CH4 {part} ppm", part),
            (f"{whole}%", whole),
        ]
    )
    look = dice.choice(PRINT_FONTS), dice.choice([16, 22, 32]), dice.choice(displays.COLOURS)
    return displays.printed(text, *look), float(str(value))


def _filmed(draw: Callable[[random.Random], Case], dice: random.Random) -> Case:
    image, value = draw(dice)
    return displays.filmed(image, dice), value


def _has_segment_fonts() -> bool:
    try:
        ImageFont.truetype(SEGMENT_FONTS[0])
    except OSError:
        return False
    return True


def _verdict(read: float, value: float) -> str:
    return "right" if read == value else "unknown" if math.isnan(read) else "wrong"


def _counts(verdicts: Counter[str]) -> str:
    return ", ".join(f"{verdicts[it]} {it}" for it in ("right", "unknown", "wrong"))


def run(rounds: int = 100) -> Report:
    kinds: dict[str, Callable[[random.Random], Case]] = {"print": _print, "segments": _display}
    notes = ["In brackets: the model's text alone, without the check against the ink."]
    if _has_segment_fonts():
        kinds["DSEG fonts"] = _segment_font
    else:
        notes.append("The DSEG fonts are left out, as they are not installed (fonts-dseg).")
    kinds |= {f"{name}, filmed": partial(_filmed, draw) for name, draw in kinds.items()}
    reader, timings, targets = TextReader(VisionSettings()), [], []
    for name, draw in kinds.items():
        dice, timing = random.Random(f"{SEED} {name}"), Timing(name, [])
        ours: Counter[str] = Counter()
        unchecked: Counter[str] = Counter()
        for _ in range(rounds):
            image, value = draw(dice)
            pixels, region = displays.pixels_of(image), Region(0, 0, *image.size)
            started = time.perf_counter()
            [reading] = reader.read(pixels, region, [Probe(Kind.NUMBER)])
            timing.samples_ms.append((time.perf_counter() - started) * 1000)
            ours[_verdict(reading.value, value)] += 1
            number = find_number(reader.lines(pixels, region))
            unchecked[_verdict(number.value if number else math.nan, value)] += 1
        timings.append(timing)
        claim = f"{name}: {_counts(ours)} ({_counts(unchecked)}; target: none wrong)"
        targets.append(Target(claim, not ours["wrong"]))
    return Report("Numbers on drawn instruments", timings, targets, notes)
