"""The stage graph: the commands that take images and articles to a model, and what each must wait for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.pipeline import work as own
from attrtool.pipeline.class_split import Census

_SHARD = own.NOTES + "/shard-{}-of-{}.h5"
_TASK = "TASK"  # job.sh puts the number of its array task in this one's place


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked of `run`. `common` has arguments for all commands, and `options` further ones by command."""

    images: Sequence[Path]
    articles: Sequence[Path | str]
    work: Path
    shots: Path | None = None
    common: Sequence[str] = ()
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)
    device: str = "auto"
    on_pixels: bool = False
    encodes_text: bool = False
    trains_network: bool = False
    shards: int = 0  # tasks of the job array; 0 extracts in one piece

    def reads(self, path: Path) -> bool:
        """Return whether a file is one of the user's inputs."""
        given = [*self.images, *self.articles, self.shots]
        return path.resolve() in [one.resolve() for one in given if isinstance(one, Path)]


@dataclass(frozen=True)
class Stage:
    """One call of attrtool, less the common arguments. An array has `tasks`, and writes a shard for each."""

    name: str
    arguments: list[str]
    inputs: list[Path]
    output: Path
    after: list[str]
    gains_from_gpu: bool
    tasks: int


@dataclass
class Plan:
    """The small files to write first, those of an earlier run to remove, and the stages in an order that works."""

    work: Path
    census: Census
    files: dict[Path, str]
    outdated: list[Path]
    stages: list[Stage]
    common: Sequence[str]


class _Graph:
    """Collects stages. Each waits for those whose outputs it names."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.stages: list[Stage] = []
        self.makers: dict[Path, str] = {}

    def add(
        self,
        command: str,
        *given: Path | str,
        to: str,
        name: str = "",
        gpu: bool = False,
        tasks: int = 0,
        options: Sequence[str] | None = None,
    ) -> Path:
        request, name = self.request, name or command
        output, inputs = request.work / to, [path for path in given if isinstance(path, Path)]
        if request.reads(output):
            raise AttrtoolError(f"{output} is an input, and `run` keeps a result under that name; choose another -o")
        own.require_replaceable(request.work, to)
        arguments = [
            *command.split(),
            *map(_argument, given),
            *(request.options.get(command, []) if options is None else options),
            *([] if request.device == "auto" else [f"--device={request.device if gpu else 'cpu'}"]),
            *([] if command.startswith("evaluate") else ["--skip-current"]),
            *("-o", _argument(output)),
        ]
        after = list(dict.fromkeys(self.makers[path] for path in inputs if path in self.makers))
        self.stages.append(Stage(name, arguments, inputs, output, after, gpu, tasks))
        self.makers[output] = name
        return output

    def associations(self, classes: Path, unseen: Path | None) -> Path:
        """Add the stages from articles to associations."""
        request = self.request
        sources: list[Path | str] = [part for source in request.articles for part in ("--source", source)]
        kept = f"{own.NOTES}/{own.ARTICLES}" if request.reads(request.work / own.ARTICLES) else own.ARTICLES
        articles = self.add("fetch-articles", classes, *sources, "--allow-missing", to=kept)
        split: list[Path | str] = ["--unseen", unseen] if unseen else []
        tfidf = self.add("tfidf", articles, *split, to=own.TFIDF, gpu=request.encodes_text)
        topics = self.add("topics", tfidf, to=own.TOPICS)
        vocabulary = self.add("select-vocab", tfidf, topics, to=own.VOCABULARY)
        return self.add("init-assoc", tfidf, vocabulary, to=own.ASSOCIATIONS)

    def training_data(self, form: str) -> Path:
        """Add the stages, if any, that give what the model is trained on."""
        request, count = self.request, self.request.shards
        if form == "foreign":
            return self.add("import-features", *request.images, to=own.FEATURES)
        if form == "features" or request.on_pixels:
            return request.images[0]
        if not count:
            return self.add("extract-features", *request.images, to=own.FEATURES, gpu=True)
        self.add(
            "extract-features", *request.images, "--shard=auto", to=_SHARD.format(_TASK, count), gpu=True, tasks=count
        )
        shards = [request.work / _SHARD.format(task, count) for task in range(count)]
        self.makers |= dict.fromkeys(shards, "extract-features")
        return self.add("import-features", *shards, to=own.FEATURES, options=[])  # shards name their own backbone


def plan(request: Request, census: Census) -> Plan:
    """Return the plan. One that would replace a file of the user's is an error."""
    work, graph, shots = request.work, _Graph(request), request.shots
    classes, unseen = work / own.NOTES / "classes.json", work / own.NOTES / "unseen.json"
    associations = graph.associations(classes, unseen if census.unseen else None)
    data = graph.training_data(census.form)
    optimized = graph.add("optimize-assoc", associations, data, to=own.OPTIMIZED, gpu=request.trains_network)
    trained = own.TEXT_ONLY_MODEL if shots else own.MODEL
    model = graph.add("train-attributes", optimized, data, to=trained, gpu=request.trains_network)
    if census.tested:
        graph.add("evaluate zero-shot", model, data, to=own.ZERO_SHOT, name="evaluate", gpu=request.on_pixels)
    if shots:
        if census.form_of_shots == "foreign":
            shots = graph.add("import-features", shots, to=f"{own.NOTES}/shots.h5", name="import-shots")
        gpu = request.trains_network or census.form_of_shots == "photos"
        model = graph.add("augment", model, shots, to=own.MODEL, gpu=gpu)
        if census.has_tests_beside_shots:
            graph.add("evaluate zero-shot", model, data, to=own.WITH_SHOTS, name="evaluate-shots")

    earlier = own.claimed(work)
    outdated = [
        work / name
        for name in (own.ZERO_SHOT, own.WITH_SHOTS, own.TEXT_ONLY_MODEL)
        if name in earlier and work / name not in graph.makers and own.own_document(work / name)
    ]
    origins = own.Sources(
        images=str(request.images[0].absolute()) if census.form == "photos" else None,
        features=None if request.on_pixels else str(data.absolute()),
    )
    taken = earlier | {path.name for path in graph.makers if path.parent == work}
    notes = {
        classes: _lines([{key: value for key, value in asdict(entry).items() if value} for entry in census.classes]),
        unseen: _lines(census.unseen),
        work / own.SOURCES: json.dumps(asdict(origins)) + "\n",
        work / own.CLAIMED: json.dumps(sorted(taken - {path.name for path in outdated})) + "\n",
    }
    return Plan(work, census, notes, outdated, graph.stages, request.common)


def _lines(entries: Sequence[object]) -> str:
    """Return a JSON list with an entry a line."""
    return "[\n" + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries) + "\n]\n"


def _argument(value: Path | str) -> str:
    """Keep a path from being read as an option. A dash alone is standard input."""
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") and str(value) != "-" else str(value)
