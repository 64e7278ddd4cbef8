"""Time extract-features beside a plain Pillow and transformers loop, whole process against whole process.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.extraction [--device cuda]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from attrtool import hub
from attrtool.arrays import unit
from attrtool.artifacts.features import Features
from attrtool.inputs.images import list_images

PEER = Path(__file__).parent / "peers" / "plain_extraction.py"


@dataclass
class Comparison:
    """The median seconds of each process, and the worst agreement between their features."""

    images: int
    seconds: float
    peer_seconds: float
    lowest_cosine: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def compare(
    data: Path, device: str = "cpu", images: int | None = None, repeats: int = 3, backbone: str = hub.BACKBONE
) -> Comparison:
    """Run both in turn on CUB photos spread over all classes. Past their number, the photos repeat."""
    images = images or (400 if device == "cpu" else 60_000)
    photos, model = list_images(data / "cub" / "images").paths, hub.model_folder(backbone)
    with tempfile.TemporaryDirectory() as temporary:
        folder, ours, theirs = (Path(temporary) / name for name in ("images", "ours.h5", "peer.npy"))
        (folder / "birds").mkdir(parents=True)
        for number in range(images):
            photo = photos[number * max(1, len(photos) // images) % len(photos)]
            (folder / "birds" / f"{number:08}.jpg").symlink_to(photo.resolve())
        commands = (
            ["-m", "attrtool", "extract-features", folder, "--backbone", model, "--device", device, "-q", "-o", ours],
            [PEER, folder, model, device, theirs],
        )
        runs = [[_seconds(command) for command in commands] for _ in range(repeats)]
        cosines = (unit(Features.load(ours).read()) * unit(np.load(theirs))).sum(1)
    return Comparison(images, *map(statistics.median, zip(*runs, strict=True)), float(cosines.min()))


def _seconds(arguments: list) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.option("--data", envvar="ATTRTOOL_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--device", default="cpu", show_default=True)
@click.option("--images", type=click.IntRange(1), show_default="400; on a GPU 60,000")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--backbone", default=hub.BACKBONE, show_default=True, help="A model with ImageNet's mean and deviation.")
def main(**options) -> None:
    result = compare(**options)
    click.echo(
        f"{result.images:,} images: attrtool {result.seconds:.1f} s, the plain loop {result.peer_seconds:.1f} s, "
        f"ratio {result.ratio:.2f}; lowest cosine {result.lowest_cosine:.4f}"
    )


if __name__ == "__main__":
    main()
