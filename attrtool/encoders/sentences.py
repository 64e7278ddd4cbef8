"""Sentence encoders, as sentence-transformers runs them: with their own prefix, pooling and dense layers."""

from collections.abc import Generator
from typing import Any

from attrtool.arrays import Matrix, spans, unit
from attrtool.encoders import cache, devices
from attrtool.encoders.model_files import TOKENIZER, ModelFiles
from attrtool.encoders.texts import cached
from attrtool.errors import AttrtoolError

_MOST_TOKENS = 48
_BATCH = 32
_MODULES = ("modules.json", "config_sentence_transformers.json")
_WAY_OUT = "; or do without by --text-encoder none"


def revision_of(encoder: str) -> str:
    """Return the present revision of a sentence encoder."""
    return ModelFiles(encoder, "", TOKENIZER + _MODULES, _WAY_OUT).revision


def embed(encoder: str, texts: list[str], device: str, revision: str = "") -> Matrix:
    """Return (texts, width) at unit length. Without a revision, a text is the plain mean of its token states."""
    files = ModelFiles(encoder, revision, TOKENIZER + _MODULES if revision else TOKENIZER, _WAY_OUT)

    def encode(new: list[str]) -> Generator[Matrix, None, None]:
        model = _load(files, device, plain=not revision)
        for span in spans(len(new), _BATCH):
            yield unit(model.encode(new[span], batch_size=_BATCH, show_progress_bar=False))

    return cached(cache.Table("sentence", encoder, files.revision, not revision, _MOST_TOKENS), texts, encode)


def _load(files: ModelFiles, device: str, plain: bool) -> Any:
    from attrtool.encoders.pretrained import loading

    # sentence-transformers reads a layer from a pickle if it finds no other file.
    for pickle in files.folder.rglob("pytorch_model.bin"):
        if not any(pickle.parent.glob("model*.safetensors")):
            raise AttrtoolError(f"{pickle}: a pickle, which is never loaded; save the model as safetensors{_WAY_OUT}")
    where, folder = devices.chosen(device), str(files.folder)
    weights = {"dtype": "float32", "use_safetensors": True, "trust_remote_code": False}
    with loading(files.name):
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

        if plain:
            no_code = {"trust_remote_code": False}
            states = Transformer(folder, model_kwargs=weights, processor_kwargs=no_code, config_kwargs=no_code)
            model = SentenceTransformer(modules=[states, Pooling(states.get_embedding_dimension())], device=where)
        else:
            model = SentenceTransformer(folder, device=where, local_files_only=True, model_kwargs=weights)
        if len(model.tokenizer) <= len(model.tokenizer.all_special_ids):
            raise AttrtoolError(f"{files.name}: its tokenizer's files are missing; fetch the model again{_WAY_OUT}")
    model.max_seq_length = _MOST_TOKENS
    return model
