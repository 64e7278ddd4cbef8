"""A work folder of `run` with photos to sort, whose classes, articles and addresses look like markup."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.inputs.images import file_digests
from tests import builders

MARKUP = ["<script>", "</script><img src=x onerror=alert(1)>", "<!-- $x^$ {{7*7}}"]
BIRD = "180.Wilson_Warbler"
EACH = 10  # photos/N.png is of class N // EACH, and its red is ten times that. The last two of each are unsorted


def write(cli, folder):
    """Write photos/, their made-up features, and work/. Return the classes, of which the first six are unseen."""
    toy = builders.write_toy(folder, classes=24, images=EACH)
    texts = [(toy / "articles" / f"{creature.name}.txt").read_text() for creature in toy.creatures]
    names = [*MARKUP, BIRD, *(creature.name for creature in toy.creatures[4:])]
    texts[3] += " Its wings are grey."
    classes = [
        {"name": name, "articles": [{"text": text.replace(" lives ", " <i>lives</i> "), "title": name}]}
        for name, text in zip(names, texts, strict=True)
    ]
    classes[0]["articles"][0] |= {"url": "javascript:alert(1)", "doubt": "<b>a film</b>", "rivals": ["<u>Other</u>"]}
    classes[1]["articles"][0] |= {"url": 'https://example.org/"a"', "licence": "CC BY-SA 4.0", "revision": 77}
    classes[2]["articles"][0] |= {"source": str(toy / "notes.txt")}
    (toy / "notes.json").write_text(json.dumps({"classes": classes}))
    (toy / "unseen.json").write_text(json.dumps(names[:6]))

    rows, labels = builders.trait_features(toy.creatures, EACH, noise=1.6)
    (toy / "photos").mkdir()
    paths = [toy / "photos" / f"{row}.png" for row in range(len(labels))]
    for row, path in enumerate(paths):
        Image.new("RGB", (40, 30), (10 * (row // EACH), 100, row)).save(path)
    features = Features(
        matrices=[FeatureMatrix(rows)],
        labels=labels,
        classes=names,
        images=[path.name for path in paths],
        paths=list(map(str, paths)),
        file_digests=file_digests(paths),
    )
    is_unsorted = np.arange(len(labels)) % EACH >= EACH - 2
    features.take(np.flatnonzero(~is_unsorted)).save(toy / "f.h5")
    unsorted = features.take(np.flatnonzero(is_unsorted))
    replace(unsorted, labels=np.full(is_unsorted.sum(), -1), classes=[]).save(toy / "u.h5")
    inputs = [toy / "f.h5", "--unlabelled", toy / "u.h5", "--articles", toy / "notes.json"]
    cli("run", *inputs, "--unseen", toy / "unseen.json", "--text-encoder", "none", "-o", toy / "work")
    return names
