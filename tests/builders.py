"""Small generated data sets. Their features are sums of a direction a trait, so no test needs a backbone."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrtool.pipeline import demo_data

PAPER_TRAINING = ["--hidden", 64, "--epochs", 60, "--learning-rate", 0.01]


@dataclass
class Toy:
    """A folder with articles/, classes.txt, unseen.txt and features.npz. `stages` adds the artifacts."""

    folder: Path
    creatures: list
    unseen: list

    def __truediv__(self, name):
        return self.folder / name


def trait_features(creatures, images, seed=0, width=32, noise=0.7, own=0.2):
    """Return X and y, with `images` rows a creature. `own` is the size of what no trait explains."""
    rng = np.random.default_rng(seed)
    traits = [(creature.colour, creature.shape, creature.pattern, creature.home) for creature in creatures]
    directions = {trait: rng.normal(size=width) / 2 for trait in sorted({trait for four in traits for trait in four})}
    means = np.array([sum(directions[trait] for trait in four) + own * rng.normal(size=width) for four in traits])
    y = np.repeat(np.arange(len(creatures)), images)
    return (means[y] + noise * rng.normal(size=(len(y), width))).astype(np.float32), y


def write_toy(folder, classes=48, images=20, seed=0):
    rng = random.Random(seed)
    creatures = demo_data.creatures(classes, rng)
    names = [creature.name for creature in creatures]
    (folder / "articles").mkdir(parents=True)
    for creature in creatures:
        (folder / "articles" / f"{creature.name}.txt").write_text(demo_data.article(creature, rng))
    (folder / "classes.txt").write_text("\n".join(names))
    (folder / "unseen.txt").write_text("\n".join(names[: classes // 4]))
    x, y = trait_features(creatures, images, seed)
    np.savez(folder / "features.npz", X=x, y=y, classes=names)
    return Toy(folder, creatures, names[: classes // 4])


def stages(cli, toy, *options, unseen=True, training=()):
    """Run the stages into the toy's folder, under the names that `run` gives its files."""
    split = ["--unseen", toy / "unseen.txt"] if unseen else []
    for arguments, output in (
        (["fetch-articles", "--source", toy / "articles"], "articles.json"),
        (["import-features", toy / "features.npz"], "features.h5"),
        (["tfidf", toy / "articles.json", *split, "--text-encoder", "none"], "tfidf.h5"),
        (["topics", toy / "tfidf.h5", "--topics", 10], "topics.h5"),
        (["select-vocab", toy / "tfidf.h5", toy / "topics.h5"], "vocab.json"),
        (["init-assoc", toy / "tfidf.h5", toy / "vocab.json"], "assoc.h5"),
        (["optimize-assoc", toy / "assoc.h5", toy / "features.h5", *training], "optimized.h5"),
        (["train-attributes", toy / "optimized.h5", toy / "features.h5", *training], "model.h5"),
    ):
        cli(*arguments, *options, "-o", toy / output)
    return toy
