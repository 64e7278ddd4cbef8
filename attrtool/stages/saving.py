"""Writing a stage's result, in the form that the name of its file asks for."""

import logging
from pathlib import Path
from typing import Any

from attrtool.settings import Settings
from attrtool.settings.answers import PredictSettings
from attrtool.storage.headers import Provenance

log = logging.getLogger(__name__)

TABLES = {".csv": ("associations", "features", "vocabulary", "evaluation", "answers"), ".tex": ("evaluation",)}


def save(result: Any, path: Path, provenance: Provenance, settings: Settings) -> None:
    """Write an artifact or answers, and say what was written."""
    if isinstance(settings, PredictSettings):
        _save_answers(result, path, settings)
        return
    result.provenance = provenance
    if path.suffix.lower() not in TABLES:
        result.save(path)
    elif result.kind == "evaluation":
        from attrtool.evaluation.tables import write_table

        write_table(path, result.figures)
    else:
        from attrtool.inputs import exports

        getattr(exports, f"write_{result.kind}")(path, result)
    log.info("%s: %s", path, result.summary())


def _save_answers(answers: Any, path: Path, settings: PredictSettings) -> None:
    from attrtool.prediction import sorting, views

    answers = list(answers) if settings.sort_into else answers
    tally = views.tally(views.write(answers, settings.format or "jsonl", path))
    log.info("%s", tally if str(path) == "-" else f"{path}: {tally}")
    if settings.sort_into:
        sorting.sort_into(settings.sort_into, answers)
        log.info("sorted into %s", settings.sort_into)
