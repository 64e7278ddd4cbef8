"""The report: one HTML page that holds its own style, script, figures and photos."""

import base64
import hashlib
import re
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from attrtool import __version__, names
from attrtool.artifacts.topics import Topics
from attrtool.report import figures, glossary, photos
from attrtool.report.commands import commands
from attrtool.report.folder import Folder
from attrtool.report.results import Result, gather
from attrtool.report.sampled_evaluation import SampledEvaluation, try_model
from attrtool.settings.answers import Choices

_TOPIC_WORDS = 10


def render(folder: Folder, choices: Choices) -> str:
    """Return the page for a folder."""
    sampled = try_model(folder, choices)
    results = gather(folder, sampled)
    associations = folder.associations
    attribute_result = _surest(results, folder, "attributes")
    if attribute_result and attribute_result.mismatch:
        attribute_result = None
    entries = glossary.glossary(folder, attribute_result.figures if attribute_result else None)
    example_photos = _add_photos(folder, sampled, entries) if sampled and entries else {}

    templates = resources.files(__package__) / "templates"
    style, script = ((templates / name).read_text(encoding="utf-8") for name in ("style.css", "script.js"))
    template = _environment(glossary.shown_names(associations.classes if associations else [])).get_template(
        "page.html"
    )
    return template.render(
        title=folder.path.resolve().name,
        version=__version__,
        folder=folder,
        model=folder.model,
        on_pixels=bool(folder.model and folder.model.encoders.kind == "pixel network"),
        sampled=sampled,
        results=results,
        recognition=_surest(results, folder, "zero-shot") or _surest(results, folder, "generalized"),
        attribute_result=attribute_result,
        glossary=entries,
        example_photos=example_photos,
        changes=glossary.changes(associations) if associations and associations.initial is not None else None,
        topic_words=_topic_words(folder.topics) if folder.topics else [],
        commands=commands(folder, sampled),
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _topic_words(topics: Topics) -> list[list[str]]:
    """Return each topic's likeliest words, without those that have only the prior's share of it."""
    own = (topics.word_given_topic > topics.word_given_topic.min(axis=1, keepdims=True)).sum(axis=1)
    return [words[:count] for words, count in zip(topics.top_words(_TOPIC_WORDS), own, strict=True)]


def _surest(results: list[Result], folder: Folder, protocol: str) -> Result | None:
    """Return the result of a protocol that is likeliest to be the final model's."""
    final = folder.paths.get("model")
    own = [result for result in results if result.protocol == protocol]
    return min(own, key=lambda result: (bool(result.mismatch), result.model != final), default=None)


def _add_photos(folder: Folder, sampled: SampledEvaluation, entries: dict[str, Any]) -> dict[int, str]:
    """Add the top-scoring photos to the glossary, and return those of the examples."""
    if not (folder.images and sampled.data.images and folder.associations):
        return {}
    best = photos.top_rows(sampled.scores, sampled.data.labels)
    rows = np.unique(best).tolist()
    urls = photos.thumbnails(sampled.data, folder.images, rows)
    if lost := [sampled.data.images[row] for row in rows if row not in urls]:
        folder.warn(
            f"{len(lost):,} of {len(rows):,} photos are not in {folder.images} as they were when "
            f"{sampled.path.name} was made, such as {names.listed(lost[:1])}; --images says where they are."
        )
    glossary.add_photos(entries, sampled, folder.associations.present, best, urls)
    return photos.thumbnails(sampled.data, folder.images, [example["row"] for example in sampled.examples], large=True)


def _environment(shown: dict[str, str]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1f}%".format,
        "signed": "{:+z.2f}".format,
        "shown": lambda name: shown.get(name, name),
        "excerpt": glossary.excerpt,
        "plot": lambda result: "data:image/svg+xml;base64," + base64.b64encode(figures.render(result, "svg")).decode(),
    }
    environment.tests["web_address"] = lambda url: bool(re.match(r"https?://", url, re.IGNORECASE))
    return environment
