"""The list of stages that take images and articles to a model. `run`, its scripts and the demo all read it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from attrtool.errors import AttrtoolError, UsageError
from attrtool.pipeline import class_split
from attrtool.pipeline import work as own
from attrtool.pipeline.class_split import ClassSplit
from attrtool.settings.text import TfIdfSettings
from attrtool.settings.training import OptimizeSettings
from attrtool.stages import STAGES
from attrtool.stages.declaration import Stage

_SHARD = own.NOTES + "/shard-{}-of-{}.h5"
_TASK = "TASK"  # job.sh puts the number of its array task in this one's place


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked of `run`. Each of `options` goes to every stage that has such a setting."""

    images: Sequence[Path]
    articles: Sequence[Path | str]
    work: Path
    classes: Path | None = None
    unseen: Path | None = None
    shots: Path | None = None
    titles: Path | None = None
    recipe: str = "default"
    seed: int = 0
    device: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)
    stage_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # further ones, by stage
    shards: int = 0  # tasks of the job array; 0 extracts in one piece

    def reads(self, path: Path) -> bool:
        """Return whether a file is one of the user's inputs."""
        given = [*self.images, *self.articles, self.shots]
        return path.resolve() in [one.resolve() for one in given if isinstance(one, Path)]


@dataclass(frozen=True)
class Step:
    """One call of a stage, and the steps that it waits for. An array has `tasks`, and writes a shard for each."""

    name: str
    stage: Stage
    inputs: dict[str, Any]
    options: dict[str, Any]
    output: Path
    after: list[str]
    gains_from_gpu: bool
    tasks: int


@dataclass
class Plan:
    """The small files to write first, those of an earlier run to remove, and the steps in an order that works."""

    request: Request
    split: ClassSplit
    files: dict[Path, str] = field(default_factory=dict)
    outdated: list[Path] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    makers: dict[Path, str] = field(default_factory=dict)  # the step that writes each file

    def add(self, stage: str, to: str, name: str = "", gpu: bool = False, tasks: int = 0, **given: Any) -> Path:
        """Add a step with these inputs and settings, and return its output. It waits for the makers of its inputs."""
        request, declared, output = self.request, STAGES[stage], self.request.work / to
        if request.reads(output):
            raise AttrtoolError(f"{output} is an input, and `run` keeps a result under that name; choose another -o")
        own.require_replaceable(request.work, to)
        inputs = {key: given[key] for key in declared.inputs if given.get(key)}
        device = {} if request.device == "auto" else {"device": request.device if gpu else "cpu"}
        options = {**request.options, **request.stage_options.get(stage, {}), **given, **device}
        options = {
            key: value for key, value in options.items() if key in declared.settings.options() and value is not None
        }
        paths = [path for value in inputs.values() for path in (value if isinstance(value, tuple) else [value])]
        after = list(dict.fromkeys(self.makers[path] for path in paths if path in self.makers))
        self.steps.append(Step(name or stage, declared, inputs, options, output, after, gpu, tasks))
        self.makers[output] = name or stage
        return output


def plan(request: Request) -> Plan:
    """Return the plan. One that would replace a file of the user's is an error."""
    training, shots = OptimizeSettings.of(request.recipe, **request.options), request.shots
    if training.on_pixels and shots:
        raise UsageError("--shots needs a model on features, so it doesn't go with --network or --fine-tune")
    split = class_split.find(
        request.images, request.articles, request.classes, request.unseen, shots, request.work / own.FEATURES, training
    )
    if training.on_pixels and split.form != "photos":
        raise UsageError(f"{request.images[0]}: --network and --fine-tune train on pixels; give the folder of images")

    made = Plan(request, split)
    assoc, data = _associations(made), request.images[0] if training.on_pixels else _features(made)
    assoc = made.add("optimize-assoc", own.OPTIMIZED, gpu=training.is_joint, assoc=assoc, features=data)
    model = made.add(
        "train-attributes",
        own.TEXT_ONLY_MODEL if shots else own.MODEL,
        gpu=training.is_joint,
        assoc=assoc,
        features=data,
    )
    if split.tested:
        made.add("evaluate zero-shot", own.ZERO_SHOT, "evaluate", training.on_pixels, model=model, features=data)
    if shots:
        if split.form_of_shots == "foreign":
            shots = made.add("import-features", f"{own.NOTES}/shots.h5", "import-shots", files=(shots,))
        gpu = training.is_joint or split.form_of_shots == "photos"
        model = made.add("augment", own.MODEL, gpu=gpu, model=model, shots=shots)
        if split.has_tests_beside_shots:
            made.add("evaluate zero-shot", own.WITH_SHOTS, "evaluate-shots", model=model, features=data)
    _add_notes(made, None if training.on_pixels else data)
    return made


def _associations(made: Plan) -> Path:
    request = made.request
    classes, unseen = request.work / own.NOTES / "classes.json", request.work / own.NOTES / "unseen.json"
    made.files[classes] = _lines(
        [{key: value for key, value in asdict(one).items() if value} for one in made.split.classes]
    )
    made.files[unseen] = _lines(made.split.unseen)
    kept = f"{own.NOTES}/{own.ARTICLES}" if request.reads(request.work / own.ARTICLES) else own.ARTICLES
    articles = made.add(
        "fetch-articles",
        kept,
        classes=classes,
        sources=tuple(request.articles),
        titles=request.titles,
        allow_missing=True,
    )
    encodes = TfIdfSettings.of(request.recipe, **request.options).text_encoder != "none"
    tfidf = made.add("tfidf", own.TFIDF, gpu=encodes, articles=articles, unseen=made.split.unseen and unseen)
    topics = made.add("topics", own.TOPICS, tfidf=tfidf)
    vocab = made.add("select-vocab", own.VOCABULARY, tfidf=tfidf, topics=topics)
    return made.add("init-assoc", own.ASSOCIATIONS, tfidf=tfidf, vocab=vocab)


def _features(made: Plan) -> Path:
    images, count = made.request.images, made.request.shards
    if made.split.form == "foreign":
        return made.add("import-features", own.FEATURES, files=tuple(images))
    if made.split.form == "features":
        return images[0]
    if not count:
        return made.add("extract-features", own.FEATURES, gpu=True, images=images[0])
    made.add("extract-features", _SHARD.format(_TASK, count), gpu=True, tasks=count, images=images[0], shard="auto")
    shards = tuple(made.request.work / _SHARD.format(task, count) for task in range(count))
    made.makers |= dict.fromkeys(shards, "extract-features")
    # Shards name their own encoders.
    return made.add("import-features", own.FEATURES, files=shards, backbone=None, size=None, frame=None)


def _add_notes(made: Plan, features: Path | None) -> None:
    work = made.request.work
    earlier = own.claimed(work)
    made.outdated = [
        work / name
        for name in (own.ZERO_SHOT, own.WITH_SHOTS, own.TEXT_ONLY_MODEL)
        if name in earlier and work / name not in made.makers and own.own_document(work / name)
    ]
    origins = own.Sources(
        images=str(made.request.images[0].absolute()) if made.split.form == "photos" else None,
        features=str(features.absolute()) if features else None,
    )
    taken = earlier | {path.name for path in made.makers if path.parent == work}
    made.files[work / own.SOURCES] = json.dumps(asdict(origins)) + "\n"
    made.files[work / own.CLAIMED] = json.dumps(sorted(taken - {path.name for path in made.outdated})) + "\n"


def _lines(entries: Sequence[object]) -> str:
    """Return a JSON list with an entry a line."""
    return "[\n" + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries) + "\n]\n"
