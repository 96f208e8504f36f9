"""Drawn instruments: seven-segment displays of many builds, and printed readings."""

import io
import random
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SEGMENTS = {
    "0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg",
    "6": "acdefg", "7": "abc", "8": "abcdefg", "9": "abcdfg", "-": "g", " ": "",
    "C": "adef", "E": "adefg", "F": "aefg", "H": "bcefg", "L": "def", "r": "eg",
}  # fmt: skip
COLOURS = [  # ink and background
    ((255, 40, 30), (20, 5, 5)),
    ((60, 255, 90), (0, 0, 0)),
    ((25, 30, 25), (170, 185, 160)),
    ((235, 240, 255), (20, 50, 200)),
    ((10, 10, 10), (240, 240, 240)),
    ((255, 180, 20), (35, 30, 30)),
]
DRAWN_PX = 160  # a digit's height before the picture is shrunk


@dataclass(frozen=True)
class Build:
    """Lengths are shares of a digit's height."""

    height_px: int = 48
    width: float = 0.55
    stroke: float = 0.12
    slit: float = 0.015
    spacing: float = 0.28
    slant: float = 0.0
    pointed: bool = True
    round_point: bool = True
    point_has_a_place: bool = False
    unlit: float = 0.0  # how strongly the segments that are off show
    colours: tuple = COLOURS[0]
    unit: str = ""
    bezel: bool = False


def any_build(dice: random.Random) -> Build:
    stroke = dice.uniform(0.07, 0.16)
    return Build(
        height_px=dice.choice([22, 30, 40, 56, 80, 120]),
        width=dice.uniform(0.48, 0.62),
        stroke=stroke,
        slit=dice.choice([0, 0.008, 0.015, 0.025]),
        spacing=stroke + dice.uniform(0.07, 0.2),
        slant=dice.choice([0, 0, 0.09, 0.17]),
        pointed=dice.random() < 0.65,
        round_point=dice.random() < 0.5,
        point_has_a_place=dice.random() < 0.25,
        unlit=dice.choice([0, 0, 0.08, 0.16]),
        colours=dice.choice(COLOURS),
        unit=dice.choice(["", "", "", "V", "kg", "°C"]),
        bezel=dice.random() < 0.25,
    )


def any_reading(dice: random.Random) -> str:
    digits = dice.choice([1, 2, 3, 3, 3, 4, 4])
    decimals = dice.randrange(digits)
    size = dice.randrange(1, 10**digits) / 10**decimals
    return dice.choice(["", "", "", "", "-", "-", "- "]) + f"{size:.{decimals}f}"


def segment_display(text: str, build: Build) -> Image.Image:
    ink, paper = build.colours
    dim = tuple(round(b + build.unlit * (a - b)) for a, b in zip(ink, paper, strict=True))
    pitch, margin = build.width + build.spacing, 0.45
    places = len(text) - text.count(".") * (0.65 if build.point_has_a_place else 1)
    length = places * pitch + 2 * margin + 0.4 * len(build.unit)
    image = Image.new("RGB", (round(length * DRAWN_PX), round((1 + 2 * margin) * DRAWN_PX)), paper)
    draw = ImageDraw.Draw(image)

    def at(x, y):
        return (x + build.slant * (0.5 - y)) * DRAWN_PX, (y + margin) * DRAWN_PX

    left = margin
    for character in text:
        if character == ".":
            extra = 0.35 * pitch * build.point_has_a_place
            x, y = at(left + (extra - build.spacing) / 2, 1 - build.stroke / 2)
            radius = build.stroke * DRAWN_PX / 2
            shape = draw.ellipse if build.round_point else draw.rectangle
            shape((x - radius, y - radius, x + radius, y + radius), ink)
            left += extra
            continue
        for name in sorted("abcdefg", key=lambda it: it in SEGMENTS[character]):
            corners = [at(left + x, y) for x, y in _bar(name, build)]
            draw.polygon(corners, ink if name in SEGMENTS[character] else dim)
        left += pitch
    draw.text(at(left, 1), build.unit, ink, ImageFont.load_default(DRAWN_PX // 2), anchor="ls")
    if build.bezel:
        draw.rectangle((0, 0, *image.size), outline=(70, 70, 75), width=DRAWN_PX // 6)
    scale = build.height_px / DRAWN_PX
    return image.resize((round(image.width * scale), round(image.height * scale)), Image.LANCZOS)


def _bar(name: str, build: Build) -> list[tuple[float, float]]:
    half = build.stroke / 2
    left, right, top, bottom = half, build.width - half, half, 1 - half
    level, start, end = {
        "a": (top, left, right), "g": (0.5, left, right), "d": (bottom, left, right),
        "f": (left, top, 0.5), "e": (left, 0.5, bottom),
        "b": (right, top, 0.5), "c": (right, 0.5, bottom),
    }[name]  # fmt: skip
    lying = name in "adg"
    if build.pointed:
        start, end, tip = start + build.slit, end - build.slit, half
    elif not build.slit:
        start, end, tip = start - half, end + half, 0
    else:
        inset = build.slit + half * lying
        start, end, tip = start + inset, end - inset, 0
    outline = [(start, 0), (start + tip, -half), (end - tip, -half)]
    outline += [(end, 0), (end - tip, half), (start + tip, half)]
    return [(a, level + b) if lying else (level + b, a) for a, b in outline]


def printed(text: str, font: str, size_px: int, colours: tuple = COLOURS[4]) -> Image.Image:
    face = ImageFont.truetype(font, size_px)
    image = Image.new("RGB", (round(face.getlength(text)) + 2 * size_px, 2 * size_px), colours[1])
    ImageDraw.Draw(image).text((size_px, size_px), text, colours[0], face, anchor="lm")
    return image


def filmed(image: Image.Image, dice: random.Random) -> Image.Image:
    """As a camera sees it: tilted, blurred, unevenly lit, noisy and compressed."""
    corner = image.getpixel((0, 0))
    image = image.rotate(dice.uniform(-3, 3), Image.BICUBIC, fillcolor=corner)
    image = image.filter(ImageFilter.GaussianBlur(dice.uniform(0.3, 0.4 + image.height / 120)))
    light = np.linspace(dice.uniform(0.75, 1), dice.uniform(0.75, 1), image.width)[:, None]
    noise = np.random.default_rng(dice.getrandbits(32)).normal(0, 4, (image.height, image.width, 3))
    file = io.BytesIO()
    lit = (np.asarray(image) * light + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(lit).save(file, "JPEG", quality=80)
    return Image.open(file)


def pixels_of(image: Image.Image) -> np.ndarray:
    return np.asarray(image)[:, :, ::-1]
