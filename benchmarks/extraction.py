"""Time the encoders beside plain scripts around transformers, whole process against whole process.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.extraction [WORK]... [--device cuda]
`bfloat16` runs only if it is named, since a CPU without that type takes very long over it.
With --stand-ins it needs neither the data nor a network: the models have random weights, and the photos are drawn.
"""

import io
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from PIL import Image

from attrtool import hub
from attrtool.arrays import unit
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.features import Features
from benchmarks import generated, stand_ins
from benchmarks.processes import PEERS

_EMBED_TEXTS = """
import sys, numpy, pathlib
from attrtool.encoders import backbones, texts
prompts = [f"this is a photo of a {note.stem}." for note in sorted(pathlib.Path(sys.argv[1]).iterdir())]
numpy.save(sys.argv[4], texts.embed_texts(backbones.choose(sys.argv[2]), prompts, sys.argv[3]))
"""
_FILL_CACHE = """
import sys, numpy, pathlib
from attrtool.encoders import backbones, cache, digests
keys, random = digests.file_digests(sorted(pathlib.Path(sys.argv[1]).iterdir())), numpy.random.default_rng(0)
for backbone in map(backbones.choose, sys.argv[3:]):
    means = random.normal(size=(15, backbones.load(backbone, "cpu").width))
    with cache.Table("image", *backbones.cache_key(backbone, sys.argv[2])) as table:
        table.add(keys, random.normal(means[numpy.arange(len(keys)) % 15]))
"""


@dataclass
class Time:
    """A process's seconds on the clock, and those of all the CPUs, which other work on the machine changes less."""

    seconds: float
    cpu_seconds: float


@dataclass
class Comparison:
    work: str
    ours: Time
    peer: Time
    note: str = ""

    def __str__(self):
        ours, peer = self.ours, self.peer
        return (
            f"{self.work}: {ours.seconds:.1f} s against {peer.seconds:.1f} s, {peer.seconds / ours.seconds:.2f}x; "
            f"CPU time {ours.cpu_seconds:.1f} s against {peer.cpu_seconds:.1f} s, "
            f"{peer.cpu_seconds / ours.cpu_seconds:.2f}x. {self.note}"
        )


class Bench:
    """Runs the comparisons in a folder of its own. Each starts with an empty cache."""

    def __init__(self, folder, data, device="cpu", count=None):
        self.folder, self.device = folder, device
        self.count = count or (450 if device == "cpu" else 20_000)
        if data:
            self.siglip, self.dino = hub.BACKBONES
            self.sources, self.notes = sorted(data.glob("plants/images/*/*")), data / "plants/articles"
        else:
            self.siglip, self.dino = stand_ins.save_encoders(folder)
            self.sources, self.notes = stand_ins.draw_photos(folder / "drawn"), stand_ins.write_notes(folder / "notes")
        self.both = ["--backbone", self.siglip, "--backbone", self.dino, "--frame", "whole"]

    def job(self):
        """Notes and photos to answers, and then the same with a full cache, and one photo with its reasons."""
        photos, cache = self._photos(self.count), self._new()
        peer = self._script(photos)
        for work in (f"Notes and {self.count:,} photos", "The same in a new work folder"):
            yield Comparison(work, self._sort(photos, made := self._new(), cache), peer)
        one = self._photos(1)
        ours = self._attrtool(["predict", made / "model.h5", one, "--explain"])
        yield Comparison("One photo, explained", ours, self._script(one))

    def bfloat16(self):
        """Notes and photos to answers, against the script in bfloat16."""
        photos = self._photos(self.count)
        ours, peer = self._sort(photos, self._new()), self._script(photos, dtype="bfloat16")
        yield Comparison(f"Notes and {self.count:,} photos, against the script in bfloat16", ours, peer)

    def added(self):
        """`run` again, with ten new photos beside 10,000. The cache is given made-up rows for those 10,000."""
        photos, cache, waiting = self._photos(10_010), self._new(), self._new()
        for path in sorted(photos.iterdir())[:10]:
            path.rename(waiting / path.name)
        self._time(["-c", _FILL_CACHE, photos, self.device, self.siglip, self.dino], cache)
        self._sort(photos, made := self._new(), cache)
        peer = self._script(waiting)
        shutil.copytree(waiting, photos, dirs_exist_ok=True)
        yield Comparison("Ten photos added to 10,000, against those ten alone", self._sort(photos, made, cache), peer)

    def features(self):
        """Both encoders' features alone, against the whole script, which has one."""
        yield self._features(f"Features of {self.count:,} photos", self._photos(self.count))

    def large(self):
        count = max(1, self.count // 10)
        yield self._features(f"Features of {count:,} photos of 12 megapixels", self._photos(count, large=True))

    def texts(self):
        notes, count = self._new(), 200 if self.device == "cpu" else 20_000
        for number in range(count):
            (notes / f"bird with {number} red feathers.txt").touch()
        peer = self._script(self._photos(1), notes)
        ours = self._time(["-c", _EMBED_TEXTS, notes, self.siglip, self.device, self.folder / "ours.npy"])
        note = _agreement(np.load(self.folder / "ours.npy"), np.load(self.folder / "peer.npz")["texts"])
        yield Comparison(f"{count:,} texts", ours, peer, note)

    def descriptions(self):
        """From encyclopedia articles to a model, against every sentence of theirs through the text tower."""
        articles, notes = self._new() / "articles.json", self._new()
        generated.write_articles(articles, classes := self.count // 10)
        texts = [entry.articles[0].text for entry in Articles.load(articles).classes]
        sentences = sum(len(re.findall(r"[a-z][.!?](?:\s|$)", text)) for text in texts)
        for number in range(sentences):  # the tower pads every text to one length, so only their number matters
            (notes / f"sentence {number}.txt").touch()
        ours = self._attrtool(["run", "--articles", articles, *self.both, "-o", self._new()])
        yield Comparison(f"{classes:,} articles of {sentences:,} sentences", ours, self._script(self._photos(1), notes))

    def centre(self):
        """DINOv2 on the centre square, against a float32 loop."""
        photos, model = self._photos(self.count), hub.model_folder(self.dino)
        ours = self._extract(photos, ["--backbone", self.dino, "--frame", "centre"])
        peer = self._time([PEERS / "plain_extraction.py", photos, model, self.device, self.folder / "peer.npy"])
        note = _agreement(Features.load(self.folder / "ours.h5").read(), np.load(self.folder / "peer.npy"))
        yield Comparison(f"DINOv2 on the centres of {self.count:,} photos", ours, peer, note)

    def alike(self):
        """SigLIP alone, at the precision of the script: what attrtool's own transformer gains."""
        dtype, flags = ("float32", ["--float32"]) if self.device == "cpu" else ("float16", [])
        options = ["--backbone", self.siglip, "--frame", "whole", *flags]
        yield self._features(f"SigLIP in {dtype}, {self.count:,} photos", self._photos(self.count), options, dtype)

    def _features(self, work, photos, options=None, dtype="float32"):
        ours, peer = self._extract(photos, options or self.both), self._script(photos, dtype=dtype)
        rows = Features.load(self.folder / "ours.h5").matrices[0].values[:]
        return Comparison(work, ours, peer, _agreement(rows, np.load(self.folder / "peer.npz")["photos"]))

    def _sort(self, photos, work, cache=None):
        return self._attrtool(["run", "--articles", self.notes, "--unlabelled", photos, *self.both, "-o", work], cache)

    def _extract(self, photos, options):
        return self._attrtool(["extract-features", photos, *options, "-o", self.folder / "ours.h5"])

    def _script(self, photos, notes=None, dtype="float32"):
        arguments = [photos, notes or self.notes, hub.model_folder(self.siglip), self.device, dtype]
        return self._time([PEERS / "plain_siglip.py", *arguments, self.folder / "peer.npz"])

    def _attrtool(self, arguments, cache=None):
        return self._time(["-m", "attrtool", *arguments, "--device", self.device], cache)

    def _time(self, arguments, cache=None):
        variables = os.environ | {"ATTRTOOL_CACHE": str(cache or self._new())}
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, arguments)], env=variables, capture_output=True, text=True)
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            raise click.ClickException(done.stderr)
        return Time(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    def _photos(self, count, large=False):
        """Return a new folder of photos. Where they must repeat, bytes after the picture make each file distinct."""
        folder, chosen = self._new(), self.sources[:: max(1, len(self.sources) // count)][: 45 if large else count]
        contents = [_enlarged(path) if large else path.read_bytes() for path in chosen]
        for number in range(count):
            repeat, place = divmod(number, len(contents))
            (folder / f"{number:08}.jpg").write_bytes(contents[place] + bytes(repeat))
        return folder

    def _new(self):
        return Path(tempfile.mkdtemp(dir=self.folder))


def _enlarged(path):
    """Return a photo as a JPEG of 4,000 by 3,000 pixels, with a sensor's noise to make it as large as a camera's."""
    pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000), Image.Resampling.BILINEAR))
    noise = np.random.default_rng(0).integers(0, 16, (3000, 4000, 1), np.uint8)
    Image.fromarray(pixels.clip(8, 247) - 8 + noise).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def _agreement(ours, theirs):
    cosines = (unit(ours) * unit(theirs)).sum(1)
    return f"Cosine {cosines.mean():.4f}, at least {cosines.min():.4f}"


WORKS = ("job", "bfloat16", "added", "features", "large", "texts", "descriptions", "centre", "alike")


@click.command(help=__doc__)
@click.argument("works", nargs=-1, type=click.Choice(WORKS))
@click.option("--data", envvar="ATTRTOOL_DATA", type=click.Path(path_type=Path))
@click.option(
    "--stand-ins", "standing_in", is_flag=True, help="Use random models of the real shapes, and drawn photos."
)
@click.option("--device", default="cpu", show_default=True)
@click.option("--photos", type=click.IntRange(1), show_default="450; on a GPU 20,000")
def main(works, data, standing_in, device, photos):
    if not (data or standing_in):
        raise click.UsageError("give --data or --stand-ins")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), None if standing_in else data, device, photos)
        passed_over = {"bfloat16", "descriptions"} if standing_in else {"bfloat16"}
        for work in works or [work for work in WORKS if work not in passed_over]:
            for comparison in getattr(bench, work)():
                click.echo(comparison)


if __name__ == "__main__":
    main()
