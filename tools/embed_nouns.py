"""Embed the general nouns with the default encoder, for the package to ship: `python tools/embed_nouns.py`."""

import numpy as np

from attrtool import hub
from attrtool.encoders.backbones import choose
from attrtool.encoders.texts import embed_texts
from attrtool.methods.captions.nouns import EMBEDDINGS, NOUNS
from attrtool.methods.captions.spelling import unpunctuated

if __name__ == "__main__":
    backbone = choose(hub.BACKBONES[0])
    vectors = embed_texts(backbone, list(map(unpunctuated, NOUNS)))
    # A byte a number is enough, since each row is scaled to length 1 again.
    vectors = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    np.savez_compressed(EMBEDDINGS, name=backbone.name, revision=backbone.revision, vectors=vectors)
