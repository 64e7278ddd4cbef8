"""Texts in the space of a captioning backbone's images."""

from collections.abc import Sequence

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix, spans, unit
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones, inference
from attrtool.encoders.model_files import TOKENIZER, ModelFiles
from attrtool.errors import AttrtoolError

_POSITIONS = {"siglip": 64, "clip": 77}


def embed_texts(backbone: Backbone, texts: Sequence[str], device: str = "auto") -> Matrix:
    """Return (texts, width) at unit length. A text is read in lower case, and cut to the model's 64 or 77 tokens."""
    encoder = backbones.load(backbone, device)
    tokens, places = np.unique(_tokenize(backbone, texts), axis=0, return_inverse=True)
    batches = [tokens[span] for span in spans(len(tokens), inference.batch_size(encoder.device))]
    rows = inference.in_threads(encoder.embed_texts, batches, encoder.device)
    return unit(np.concatenate(list(progress.track(rows, "texts", len(batches), "batch"))))[places]


def _tokenize(backbone: Backbone, texts: Sequence[str]) -> Indices:
    """Return (texts, positions), padded to all the positions, as SigLIP was trained."""
    from tokenizers import Tokenizer

    files = ModelFiles(backbone.name, backbone.revision, TOKENIZER)
    if not (files.folder / "tokenizer.json").is_file():
        raise AttrtoolError(f"{backbone.name}: it has no tokenizer.json, so it can't read texts; add its tokenizer")
    length = files.config["text_config"].get("max_position_embeddings", _POSITIONS[files.config["model_type"]])
    padding = files.read("tokenizer_config.json").get("pad_token")
    tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(padding) if isinstance(padding, str) else 0)
    return np.array([text.ids for text in tokenizer.encode_batch([text.lower() for text in texts])])
