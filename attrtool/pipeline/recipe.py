"""The list of stages that take images and articles to a model. `run`, its scripts and the demo all read it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from attrtool import hub, photos
from attrtool.artifacts.features import Backbone, Features
from attrtool.errors import AttrtoolError, UsageError
from attrtool.photos import Photos
from attrtool.pipeline import class_split
from attrtool.pipeline import work as own
from attrtool.pipeline.class_split import ClassSplit, Given
from attrtool.settings import Settings
from attrtool.settings.photos import EncoderSettings, ListingSettings
from attrtool.settings.text import TfIdfSettings
from attrtool.settings.training import OptimizeSettings
from attrtool.stages import STAGES, ownership
from attrtool.stages.declaration import Stage
from attrtool.stages.ownership import NOTES
from attrtool.stages.provenance import each
from attrtool.storage import upgrade
from attrtool.storage.headers import read_provenance

_SHARD = NOTES + "/shard-{}-of-{}{}.h5"
_OPTIONAL = (own.ZERO_SHOT, own.WITH_SHOTS, own.TEXT_ONLY_MODEL, own.PREDICTIONS, own.OPTIMIZED, own.UNLABELLED)
_TASK = "TASK"  # job.sh puts the number of its array task in this one's place


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked of `run`. Each of `options` goes to every stage that has such a setting."""

    work: Path
    images: Sequence[Path] = ()
    articles: Sequence[Path | str] = ()
    unlabelled: Path | None = None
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
        given = [*self.images, *self.articles, self.shots, self.unlabelled]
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
    set_aside: list[Path] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    makers: dict[Path, str] = field(default_factory=dict)  # the step that writes each file
    listed: dict[str, dict[str, Photos]] = field(default_factory=dict)  # by step: inputs that need no second listing

    def add(self, stage: str, to: str, name: str = "", gpu: bool = False, tasks: int = 0, **given: Any) -> Path:
        """Add a step with these inputs and settings, and return its output. It waits for the makers of its inputs."""
        request, declared, output = self.request, STAGES[stage], self.request.work / to
        if request.reads(output):
            raise AttrtoolError(f"{output} is an input, and `run` keeps a result under that name; choose another -o")
        # A result that was edited in place stays for as long as it is current, so only its stage can tell.
        begun_as = ownership.receipt_of(output).provenance
        if output not in self.set_aside and not (
            begun_as and (to == own.PREDICTIONS or read_provenance(output) == begun_as)
        ):
            ownership.require_replaceable(output)
        inputs = {key: given[key] for key in declared.inputs if given.get(key)}
        device = {} if request.device == "auto" else {"device": request.device if gpu else "cpu"}
        options = {**request.options, **request.stage_options.get(stage, {}), **given, **device}
        options = {
            key: value for key, value in options.items() if key in declared.settings.options() and value is not None
        }
        paths = [path for value in inputs.values() for path in each(value)]
        after = list(dict.fromkeys(self.makers[path] for path in paths if path in self.makers))
        self.steps.append(Step(name or stage, declared, inputs, options, output, after, gpu, tasks))
        self.makers[output] = name or stage
        return output


def plan(request: Request) -> Plan:
    """Return the plan. One that would replace a file of the user's is an error."""
    training = OptimizeSettings.of(request.recipe, **request.options)
    if training.on_pixels and request.shots:
        raise UsageError("--shots needs a model on features, so it doesn't go with --network or --fine-tune")
    labelled = Given.open(request.images, training, request.work / own.FEATURES)
    shots = Given.open([request.shots] if request.shots else [], training)
    unlabelled = Given.open([request.unlabelled] if request.unlabelled else [], training, labelled=False)
    if training.on_pixels and labelled and labelled.form != "photos":
        raise UsageError(f"{request.images[0]}: --network and --fine-tune train on pixels; give the folder of images")
    if labelled and labelled.form == "features" and isinstance(labelled.photos, Features):
        photos.require_chosen(labelled.photos, training)
    by_captions = not training.is_joint and _reads_text(labelled or unlabelled, training)
    if not (by_captions or (request.articles and labelled and labelled.classes)):
        raise AttrtoolError(
            "this recipe or --backbone reads no text, so it needs --articles, and photos in subfolders named after "
            "their classes. The default on photos needs neither"
        )
    split = class_split.find(labelled, request.articles, request.classes, request.unseen, shots, by_captions)

    made = Plan(request, split)
    made.set_aside = [path for path in upgrade.without_receipts(request.work) if not request.reads(path)]
    assoc = _associations(made, by_captions)
    data = request.images[0] if training.on_pixels else _features(made, labelled, own.FEATURES, "")
    # Photos that must suit a network, or features from elsewhere, go through the model's own encoders.
    as_photos = bool(
        labelled and unlabelled and unlabelled.form == "photos" and (training.on_pixels or labelled.form != "photos")
    )
    pool = request.unlabelled if as_photos else _features(made, unlabelled, own.UNLABELLED, "-unlabelled")
    model = _learning(made, assoc, data, pool, shots, training)
    has_loose = bool(labelled and labelled.has_loose) and not (as_photos or training.on_pixels)
    answered = [path for path in (data if has_loose else None, pool) if path]
    if answered:
        made.add(
            "predict",
            own.PREDICTIONS,
            gpu=as_photos,
            model=model,
            inputs=tuple(answered),
            format="csv",
            only_unlabelled=has_loose,
        )

    left = [path for name in _OPTIONAL if (path := request.work / name) not in made.makers and not request.reads(path)]
    made.outdated = list(filter(ownership.is_own, left))
    origins = own.Sources(
        images=str(request.images[0].absolute()) if labelled and labelled.form == "photos" else None,
        features=str(data.absolute()) if data and not training.on_pixels else None,
        unlabelled=[str(path.absolute()) for path in answered],
        directory=str(Path.cwd()),
        listing={
            name: str(value.absolute()) if isinstance(value, Path) else value
            for name in ListingSettings.options()
            if as_photos and name not in Settings.options() and (value := getattr(training, name)) is not None
        },
    )
    made.files[request.work / own.SOURCES] = json.dumps(asdict(origins)) + "\n"
    return made


def _reads_text(given: Given | None, settings: EncoderSettings) -> bool:
    """Return whether the photos will have features from an encoder that also reads text."""
    from attrtool.encoders.backbones import reads_text

    if not given or given.form == "photos":
        chosen = photos.backbones_for(settings) if settings.backbone else []
        return any(map(reads_text, chosen)) if chosen else settings.usual_backbones == hub.BACKBONES
    if given.form == "foreign" and settings.backbone:
        return reads_text(Backbone(settings.backbone[0], settings.size or 224, settings.frame or "centre"))
    return isinstance(given.photos, Features) and any(map(reads_text, given.photos.backbones))


def _associations(made: Plan, by_captions: bool) -> Path:
    request = made.request
    classes, unseen = request.work / NOTES / "classes.json", request.work / NOTES / "unseen.json"
    made.files[classes] = _lines(
        [{key: value for key, value in asdict(one).items() if value} for one in made.split.classes]
    )
    made.files[unseen] = _lines(made.split.unseen)
    kept = f"{NOTES}/{own.ARTICLES}" if request.reads(request.work / own.ARTICLES) else own.ARTICLES
    sources = (*request.articles, *([classes] if by_captions else []))  # the list itself gives each class its name
    articles = made.add(
        "fetch-articles", kept, classes=classes, sources=sources, titles=request.titles, allow_missing=True
    )
    usual = "none" if by_captions else TfIdfSettings.of(request.recipe).text_encoder
    encoder = request.options.get("text_encoder", usual) or "none"
    tfidf = made.add(
        "tfidf",
        own.TFIDF,
        gpu=encoder != "none",
        articles=articles,
        unseen=made.split.unseen and unseen,
        text_encoder=encoder,
    )
    topics = made.add("topics", own.TOPICS, tfidf=tfidf)
    vocab = made.add("select-vocab", own.VOCABULARY, tfidf=tfidf, topics=topics)
    return made.add("init-assoc", own.ASSOCIATIONS, tfidf=tfidf, vocab=vocab)


def _features(made: Plan, given: Given | None, to: str, suffix: str) -> Path | None:
    """Add the steps, if any, that give the features of some photos. For unlabelled ones they have a `suffix`."""
    if not given or given.form == "features":
        return given.paths[0] if given else None
    if given.form == "foreign":
        return made.add("import-features", to, f"import-features{suffix}", files=tuple(given.paths))
    name, count = f"extract-features{suffix}", made.request.shards
    source: dict[str, Any] = {"images": given.paths[0], "no_classes": bool(suffix), "allow_unreadable": bool(suffix)}
    if not count:
        made.listed[name] = {"images": given.photos}
        return made.add("extract-features", to, name, gpu=True, **source)
    made.add(
        "extract-features", _SHARD.format(_TASK, count, suffix), name, gpu=True, tasks=count, shard="auto", **source
    )
    shards = tuple(made.request.work / _SHARD.format(task, count, suffix) for task in range(count))
    made.makers |= dict.fromkeys(shards, name)
    # Shards name their own encoders.
    return made.add(
        "import-features", to, f"import-features{suffix}", files=shards, backbone=None, size=None, frame=None
    )


def _learning(
    made: Plan, assoc: Path, data: Path | None, pool: Path | None, shots: Given | None, training: OptimizeSettings
) -> Path:
    """Add the steps from associations and features to the model, and those that measure it."""
    labels = made.request.work / own.LABELS
    augments = bool(shots) or (labels.is_file() and not training.on_pixels)
    if training.is_joint:
        assoc = made.add("optimize-assoc", own.OPTIMIZED, gpu=True, assoc=assoc, features=data)
    # Unlabelled photos wait for the last step that learns, unless they alone say which encoders the model has.
    first_pool = None if training.is_joint or (augments and data) else pool
    gpu, to = training.is_joint or made.split.by_captions, own.TEXT_ONLY_MODEL if augments else own.MODEL
    model = made.add("train-attributes", to, gpu=gpu, assoc=assoc, features=data, unlabelled=first_pool)
    if made.split.tested:
        made.add("evaluate zero-shot", own.ZERO_SHOT, "evaluate", training.on_pixels, model=model, features=data)
    if not augments:
        return model
    few = shots and shots.paths[0]
    if shots and shots.form == "foreign":
        few = made.add("import-features", f"{NOTES}/shots.h5", "import-shots", files=(few,))
    more: dict[str, Any] = {
        "shots": few,
        "unlabelled": None if first_pool else pool,
        "labels": labels.is_file() and labels,
    }
    model = made.add(
        "augment", own.MODEL, gpu=training.is_joint or bool(shots and shots.form == "photos"), model=model, **more
    )
    if made.split.has_tests_beside_shots:
        made.add("evaluate zero-shot", own.WITH_SHOTS, "evaluate-shots", model=model, features=data)
    return model


def _lines(entries: Sequence[object]) -> str:
    """Return a JSON list with an entry a line."""
    return "[\n" + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries) + "\n]\n"
