"""Opening an artifact of whatever kind."""

from pathlib import Path

from attrtool.artifacts.articles import Articles
from attrtool.artifacts.artifact import Artifact
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.evaluation import Evaluation
from attrtool.artifacts.features import Features
from attrtool.artifacts.tfidf import TfIdf
from attrtool.artifacts.topics import Topics
from attrtool.artifacts.vocabulary import Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.model import Model
from attrtool.storage.headers import read_document, read_kind

_ALL: tuple[type[Artifact], ...] = (Articles, TfIdf, Topics, Vocabulary, Associations, Features, Model, Evaluation)
KINDS = {artifact.kind: artifact for artifact in _ALL}


def load_any(path: Path | str) -> Artifact:
    """Return the artifact in a file."""
    path = Path(path)
    kind = read_kind(path)
    if kind in KINDS:
        return KINDS[kind].load(path)
    document = read_document(path) or {}
    for key, written_by_hand in (("classes", Articles), ("attributes", Vocabulary)):
        if key in document and "format" not in document:
            return written_by_hand.load(path)
    raise AttrtoolError(f"{path}: not an attrtool artifact; import-features and init-assoc --table read other files")
