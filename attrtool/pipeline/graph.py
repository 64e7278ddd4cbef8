"""The stage graph: the commands that take images and articles to a model, and what each must wait for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from attrtool.pipeline import work as own
from attrtool.pipeline.census import Census

TASK = "TASK"  # stands for the task's number in the name of a shard


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked of `run`. `options` has further arguments by command, and under `*` those for all."""

    images: Path
    articles: Sequence[Path | str]
    work: Path
    shots: Path | None = None
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)
    on_pixels: bool = False
    trains_network: bool = False
    shards: int = 0  # tasks of the job array; 0 extracts in one piece


@dataclass(frozen=True)
class Stage:
    """One call of attrtool. `arguments` ends with `-o` and the output."""

    name: str
    arguments: list[str]
    output: Path
    after: list[str]
    gains_from_gpu: bool
    tasks: int


@dataclass
class Plan:
    """The small files to write first, and the stages in an order that works."""

    work: Path
    files: dict[Path, str]
    stages: list[Stage]


def plan(request: Request, census: Census) -> Plan:
    """Return the plan. A stage waits for the stages whose outputs it names."""
    work, stages = request.work, list[Stage]()

    def add(command: str, *inputs: Path | str, to: str, name: str = "", gpu: bool = False, tasks: int = 0) -> Path:
        words, output = command.split(), work / to
        after = [
            stage.name for stage in stages if stage.output in inputs or (stage.tasks and command == "import-features")
        ]
        own.require_replaceable(output)
        skip = [] if words[0] == "evaluate" else ["--skip-current"]
        options = [*request.options.get(command, []), *request.options.get("*", []), *skip]
        arguments = [*words, *map(_argument, inputs), *options, "-o", _argument(output)]
        stages.append(Stage(name or command, arguments, output, after, gpu, tasks))
        return output

    classes, unseen = work / own.NOTES / "classes.json", work / own.NOTES / "unseen.json"
    articles = work / own.ARTICLES
    if [source.resolve() for source in request.articles if isinstance(source, Path)] != [articles.resolve()]:
        sources: list[Path | str] = [part for source in request.articles for part in ("--source", source)]
        add("fetch-articles", classes, *sources, "--allow-missing", to=own.ARTICLES)
    tfidf = add("tfidf", articles, *(["--unseen", unseen] if census.unseen else []), to=own.TFIDF, gpu=True)
    topics = add("topics", tfidf, to=own.TOPICS)
    vocabulary = add("select-vocab", tfidf, topics, to=own.VOCABULARY)
    associations = add("init-assoc", tfidf, vocabulary, to=own.ASSOCIATIONS)

    data = request.images
    if census.form == "foreign":
        data = add("import-features", data, to=own.FEATURES)
    elif census.form == "photos" and not request.on_pixels and request.shards:
        shard = f"{own.NOTES}/shard-{{}}-of-{request.shards}.h5"
        add("extract-features", data, "--shard", "auto", to=shard.format(TASK), gpu=True, tasks=request.shards)
        data = add("import-features", *(work / shard.format(task) for task in range(request.shards)), to=own.FEATURES)
    elif census.form == "photos" and not request.on_pixels:
        data = add("extract-features", data, to=own.FEATURES, gpu=True)

    optimized = add("optimize-assoc", associations, data, to=own.OPTIMIZED, gpu=request.trains_network)
    trained = own.TEXT_ONLY_MODEL if request.shots else own.MODEL
    model = add("train-attributes", optimized, data, to=trained, gpu=request.trains_network)
    if census.testable:
        add("evaluate zero-shot", model, data, to=own.ZERO_SHOT, name="evaluate", gpu=request.on_pixels)
    if request.shots:
        model = add("augment", model, request.shots, to=own.MODEL)
        if census.testable:
            add("evaluate zero-shot", model, data, to=own.WITH_SHOTS, name="evaluate-shots")

    origins = own.Sources(
        images=str(request.images.absolute()) if census.form == "photos" else None,
        features=None if request.on_pixels else str(data.absolute()),
    )
    notes = {
        classes: [{key: value for key, value in asdict(entry).items() if value} for entry in census.classes],
        unseen: census.unseen,
        work / own.SOURCES: asdict(origins),
    }
    return Plan(work, {path: json.dumps(value, ensure_ascii=False) for path, value in notes.items()}, stages)


def _argument(value: Path | str) -> str:
    """Keep a path that starts with a dash from being read as an option."""
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") else str(value)
