"""Texts in the space of a captioning backbone's images. Each is encoded once, and then found in the cache."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any

import numpy as np

from attrtool import progress
from attrtool.arrays import Matrix, spans, unit
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones, cache, devices
from attrtool.encoders.model_files import TOKENIZER, ModelFiles
from attrtool.errors import AttrtoolError

_POSITIONS = {"siglip": 64, "clip": 77}


def embed_texts(backbone: Backbone, texts: Sequence[str], device: str = "auto") -> Matrix:
    """Return (texts, width) at unit length. A text is read in lower case, and cut to the model's 64 or 77 tokens."""
    if not texts:
        return np.empty((0, backbones.load(backbone, device).width), np.float32)

    def encode(new: list[str]) -> Generator[Matrix, None, None]:
        if devices.expects_gpu(device) and devices.chosen(device) == "cpu":
            yield embed_texts(backbone, new, "cpu")
            return
        encoder, tokenizer = backbones.load(backbone, device), _tokenizer(backbone)
        batches = (tokenizer.encode_batch(new[span]) for span in spans(len(new), encoder.batch))
        tokens = (np.array([text.ids for text in batch]) for batch in batches)
        yield from devices.in_threads(lambda some: unit(encoder.embed_texts(some)), tokens, encoder.device)

    return cached(cache.Table("text", *backbones.cache_key(backbone, device)), [text.lower() for text in texts], encode)


def cached(
    table: cache.Table, texts: list[str], encode: Callable[[list[str]], Generator[Matrix, None, None]]
) -> Matrix:
    """Return a row a text. `encode` is given the distinct new ones, shortest first, and yields their rows in blocks."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    digests = np.array([cache.digest(text) for text in distinct], np.uint64)
    rows = {distinct[at]: row for places, found in table.find(digests) for at, row in zip(places, found, strict=True)}
    if new := [place for place, text in enumerate(distinct) if text not in rows]:
        with table, closing(encode([distinct[place] for place in new])) as blocks:
            made = (row for block in blocks for row in block)
            for place, row in zip(progress.track(new, "texts", len(new), "text"), made, strict=True):
                if not np.isfinite(row).all():
                    raise AttrtoolError(f"the encoder gave no finite numbers for {distinct[place]!r}; try --device cpu")
                table.add(digests[place, None], row[None])
                rows[distinct[place]] = row
    return np.stack([rows[text] for text in texts])


@lru_cache(maxsize=1)
def _tokenizer(backbone: Backbone) -> Any:
    """Return a tokenizer that pads every text to all the positions, as SigLIP was trained."""
    from tokenizers import Tokenizer

    files = ModelFiles(backbone.name, backbone.revision, TOKENIZER)
    if not (files.folder / "tokenizer.json").is_file():
        raise AttrtoolError(f"{backbone.name}: it has no tokenizer.json, so it can't read texts; add its tokenizer")
    length = files.config["text_config"].get("max_position_embeddings", _POSITIONS[files.config["model_type"]])
    padding = files.read("tokenizer_config.json").get("pad_token")
    tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(padding) if isinstance(padding, str) else 0)
    return tokenizer
