import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.inputs.images import file_digests
from tests import builders


class Page(str):
    """A report's HTML."""

    @property
    def glossary(self):
        return json.loads(re.search(r'id="glossary">(.*?)</script>', self, re.DOTALL)[1])

    def section(self, name):
        return re.search(rf'<section id="{name}">(.*?)</section>', self, re.DOTALL)[1]


@pytest.fixture
def report(cli, tmp_path):
    def make(folder, *options):
        cli("report", folder, *options, "-o", tmp_path / "report.html")
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return make


@pytest.fixture
def work(toy, tmp_path):
    """A copy of the toy folder that a test may change."""
    return shutil.copytree(toy.folder, tmp_path / "my work")


@pytest.fixture(scope="session")
def awkward(cli, tmp_path_factory):
    """A folder with photos, whose classes, articles and addresses look like markup."""
    toy = builders.write_toy(tmp_path_factory.mktemp("awkward"), classes=24, images=8)
    names = [creature.name for creature in toy.creatures]
    texts = [(toy / "articles" / f"{name}.txt").read_text() for name in names]
    names[:3] = ["<script>", "</script><img src=x onerror=alert(1)>", "<!-- $x^$ {{7*7}}"]
    classes = [
        {"name": name, "articles": [{"text": text.replace(" lives ", " <i>lives</i> "), "title": name}]}
        for name, text in zip(names, texts, strict=True)
    ]
    classes[0]["articles"][0] |= {"url": "javascript:alert(1)", "doubt": "<b>a film</b>", "rivals": ["<u>Other</u>"]}
    classes[1]["articles"][0] |= {"url": 'https://example.org/"a"', "licence": "CC BY-SA 4.0", "revision": 77}
    (toy / "articles.json").write_text(json.dumps({"classes": classes, "missing": ["<s>yeti</s>"]}))
    (toy / "unseen.json").write_text(json.dumps(names[:6]))

    with np.load(toy / "features.npz") as stored:
        features = Features(matrices=[FeatureMatrix(stored["X"])], labels=stored["y"], classes=names)
    (toy / "photos").mkdir()
    images = [f"{row}.png" for row in range(len(features.labels))]
    for name, label in zip(images, features.labels.tolist(), strict=True):
        Image.new("RGB", (40, 30), (10 * label, 100, int(name[:-4]))).save(toy / "photos" / name)
    digests = file_digests(toy / "photos" / name for name in images)
    replace(features, images=images, file_digests=digests).save(toy / "f.h5")
    for arguments, output in (
        (["tfidf", toy / "articles.json", "--unseen", toy / "unseen.json", "--text-encoder", "none"], "t.h5"),
        (["topics", toy / "t.h5", "--topics", 10], "lda.h5"),
        (["select-vocab", toy / "t.h5", toy / "lda.h5"], "words.json"),
        (["init-assoc", toy / "t.h5", toy / "words.json"], "a.h5"),
        (["train-attributes", toy / "a.h5", toy / "f.h5"], "m.h5"),
    ):
        cli(*arguments, "-o", toy / output)
    return toy
