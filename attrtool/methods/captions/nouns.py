"""General nouns as rivals of any job's classes: a reference that doesn't depend on the job (Jiang et al. 2024)."""

from functools import cache
from pathlib import Path

import numpy as np

from attrtool.arrays import Matrix, unit
from attrtool.artifacts.features import Backbone
from attrtool.methods.captions.tower import Embed

EMBEDDINGS = Path(__file__).with_name("nouns.npz")  # by the default encoder; tools/embed_nouns.py makes it

_LINES = Path(__file__).with_name("nouns.txt").read_text(encoding="utf-8").splitlines()
NOUNS = [noun for line in _LINES if not line.startswith("#") for noun in line.split(", ")]


@cache
def _shipped() -> tuple[str, str, Matrix]:
    with np.load(EMBEDDINGS) as stored:
        return str(stored["name"]), str(stored["revision"]), unit(stored["vectors"].astype(np.float32))


def are_shipped(backbone: Backbone) -> bool:
    """Return whether a backbone has the weights of the default one, on which the verdicts were fitted too."""
    return (backbone.name, backbone.revision) == _shipped()[:2]


def noun_vectors(backbone: Backbone, embed: Embed) -> Matrix:
    """Return the embeddings of NOUNS, of (nouns, width)."""
    return _shipped()[2] if are_shipped(backbone) else embed(NOUNS)
