"""A small generated world for the demo: invented creatures, each with pictures and an article."""

import itertools
import math
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw

_SIDE = 96
_COLOURS = {"red": (215, 40, 40), "blue": (40, 80, 220), "yellow": (245, 215, 40), "purple": (150, 50, 190)}
_SHAPES = {"round": [1.0] * 24, "triangular": [1.25] * 3, "square": [1.15] * 4, "spiky": [1.25, 0.55] * 7}
_PATTERNS = ("smooth", "striped", "spotted")
_HOMES = {"meadow": (80, 160, 70), "desert": (225, 190, 135), "cave": (45, 42, 48)}
_LOOKS = (
    "It has a {shape} body, and its {colour} skin is {pattern}.",
    "Its body is {shape} and {colour}, with a {pattern} skin.",
    "Adults are {colour}, with a {shape} body and {pattern} skin.",
)
_HABITS = (
    "It feeds on {food}, which it gathers before dawn.",
    "Its call is a soft {call}, repeated through the night.",
    "Travellers in the last century thought that meeting one brought {omen}.",
    "The young leave their parents after a few {span}.",
    "Little is known of its numbers, though they are thought to be {trend}.",
)
_FILLINGS = {
    "food": ("seeds", "moss", "beetles", "roots", "berries"),
    "call": ("whistle", "hum", "click", "purr"),
    "omen": ("luck", "rain", "riches", "visitors"),
    "span": ("days", "weeks", "months"),
    "trend": ("rising", "falling", "steady"),
}


@dataclass(frozen=True)
class Creature:
    """A class of the world."""

    name: str
    colour: str
    shape: str
    pattern: str
    home: str


def creatures(count: int, rng: random.Random) -> list[Creature]:
    """Return creatures that differ in at least one trait, with names that give none away."""
    traits = rng.sample(list(itertools.product(_COLOURS, _SHAPES, _PATTERNS, _HOMES)), count)
    syllables = itertools.product(
        ("bor", "dun", "fli", "gla", "kep", "mur", "nim", "quo"), "aeiou", ("ck", "ld", "mp", "x")
    )
    names = rng.sample(["".join(parts) for parts in syllables], count)
    return [Creature(name, *own) for name, own in zip(names, traits, strict=True)]


def article(creature: Creature, rng: random.Random) -> str:
    """Return a few sentences, of which only some say how the creature looks."""
    facts = vars(creature) | {key: rng.choice(values) for key, values in _FILLINGS.items()}
    sentences = [
        "The {name} is a small creature that lives in the {home}.",
        rng.choice(_LOOKS),
        *rng.sample(_HABITS, 3),
    ]
    return " ".join(sentences).format(**facts) + "\n"


def picture(creature: Creature, rng: random.Random) -> Image.Image:
    """Draw one individual, in a random place, size and tilt."""

    def filled(colour: tuple[int, int, int]) -> Image.Image:
        return Image.new("RGB", (_SIDE, _SIDE), tuple(channel + rng.randint(-18, 18) for channel in colour))

    skin = filled(_COLOURS[creature.colour])
    pen, shift = ImageDraw.Draw(skin), rng.randint(0, 11)
    for x, y in itertools.product(range(-shift, _SIDE, 12), repeat=2):
        if creature.pattern == "striped":
            pen.rectangle((x, y, x + 12, y + 3), fill="black")
        elif creature.pattern == "spotted":
            pen.ellipse((x, y, x + 5, y + 5), fill="white")
    reaches, radius, tilt = _SHAPES[creature.shape], rng.uniform(26, 33), rng.uniform(-0.3, 0.3)
    angles = [tilt + math.pi / 2 + math.tau * (corner + 0.5) / len(reaches) for corner in range(len(reaches))]
    outline = [
        (_SIDE / 2 + radius * reach * math.cos(angle), _SIDE / 2 + radius * reach * math.sin(angle))
        for reach, angle in zip(reaches, angles, strict=True)
    ]
    body = Image.new("L", skin.size)
    ImageDraw.Draw(body).polygon(outline, fill=255)
    return Image.composite(
        skin, filled(_HOMES[creature.home]), ImageChops.offset(body, rng.randint(-6, 6), rng.randint(-6, 6))
    )


def draw(folder: Path, seed: int = 0, classes: int = 48, pictures: int = 12, shots: int = 2) -> None:
    """Write images/<class>/*.png, articles/<class>.txt, unseen.txt for a quarter of the classes, and their shots/."""
    _list_unseen(folder, _draw_classes(folder, random.Random(seed), classes, pictures, shots)[: classes // 4])


def _draw_classes(folder: Path, rng: random.Random, classes: int, pictures: int, shots: int) -> list[Creature]:
    every = creatures(classes, rng)
    unseen = every[: classes // 4]
    (folder / "articles").mkdir(parents=True, exist_ok=True)
    for creature in every:
        (folder / "articles" / f"{creature.name}.txt").write_text(article(creature, rng), encoding="utf-8")
        for part, count in (("images", pictures), ("shots", shots if creature in unseen else 0)):
            for number in range(count):
                (folder / part / creature.name).mkdir(parents=True, exist_ok=True)
                picture(creature, rng).save(folder / part / creature.name / f"{number:02}.png")
    return every


def draw_unsorted(folder: Path, seed: int = 0, classes: int = 8, pictures: int = 6) -> None:
    """Write a world in which every class is unseen, and unsorted/ has all the pictures under names that say nothing."""
    every = _draw_classes(folder, random.Random(seed), classes, pictures, 0)
    paths = sorted(folder.glob("images/*/*.png"))
    (folder / "unsorted").mkdir(exist_ok=True)
    for number, path in enumerate(random.Random(seed).sample(paths, len(paths)), 1):
        shutil.copy(path, folder / "unsorted" / f"photo-{number:03}.png")
    _list_unseen(folder, every)


def _list_unseen(folder: Path, unseen: list[Creature]) -> None:
    (folder / "unseen.txt").write_text("".join(f"{creature.name}\n" for creature in unseen), encoding="utf-8")
