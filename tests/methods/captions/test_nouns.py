"""The general nouns, and the files that are made from them."""

import numpy as np

from attrtool import hub
from attrtool.encoders.backbones import choose
from attrtool.encoders.texts import embed_texts
from attrtool.methods.captions.nouns import NOUNS, noun_vectors


def test_the_shipped_embeddings_are_those_of_the_list():
    backbone, some = choose(hub.BACKBONES[0]), slice(None, None, len(NOUNS) // 8)
    vectors = noun_vectors(backbone, embed=None)
    assert len(vectors) == len(set(NOUNS)) == len(NOUNS)
    assert np.vecdot(vectors[some], embed_texts(backbone, NOUNS[some])).min() > 0.97
