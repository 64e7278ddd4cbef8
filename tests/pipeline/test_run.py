"""What `run` takes, and what it makes of it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from attrtool import files
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.features import Features
from attrtool.model import Model
from attrtool.pipeline import work
from tests.articles import servers
from tests.pipeline.folders import assert_same_model, stamps, written

TEXT = {"articles.json", "tfidf.h5", "topics.h5", "vocab.json", "assoc.h5"}
LEARNED = {"model.h5", "zero-shot.json"}


def unseen_of(path="work/model.h5"):
    return set(Model.load(path).details()["unseen"])


def keep_rows(chosen, target="features.npz"):
    """Write the rows of features.npz for which `chosen(class, row)` holds."""
    with np.load("features.npz") as old:
        x, names = old["X"], old["classes"][old["y"]]
    kept = [row for row, name in enumerate(names) if chosen(name, row)]
    classes, y = np.unique(names[kept], return_inverse=True)
    np.savez(target, X=x[kept], y=y, classes=classes)


def as_dump(*classes):
    """Move some articles into a dump."""
    with Path("dump.jsonl").open("w") as dump:
        for name in classes:
            article = Path("articles", f"{name}.txt")
            print(json.dumps({"title": name.capitalize(), "text": article.read_text()}), file=dump)
            article.unlink()
    return "dump.jsonl"


def test_ends_with_the_figure_of_its_model(run, cli, here):
    result = run("features.npz")
    figures = json.loads(result.stdout)
    assert (
        figures["top1"] == json.loads(cli("evaluate", "zero-shot", "work/model.h5", "work/features.h5").stdout)["top1"]
    )
    assert figures["top1"] > 1.5 * figures["chance"]
    assert set(figures["per_class"]) == set(here.unseen) == unseen_of()
    assert result.stderr.splitlines()[-1].startswith(f"Zero-shot: {figures['top1']:.1f}%")


def test_redoes_only_what_changed(run, here):
    def redone(*options):
        before = stamps(here / "work")
        assert json.loads(run("features.npz", *options).stdout)["classes"] == 4
        return written(here / "work", before)

    assert redone() == TEXT | LEARNED | {"features.h5"}
    assert redone("-q", "--threads=1", "--device=cpu") == set()
    (here / "work/topics.h5").unlink()
    assert redone() == {"topics.h5"}
    assert redone("--budget=20") == {"vocab.json", "assoc.h5"} | LEARNED
    keep_rows(lambda name, row: row % 8)
    assert redone("--budget=20") == {"features.h5"} | LEARNED
    (here / f"articles/{here.unseen[0]}.txt").write_text("A red, round and striped creature of the cave.")
    assert redone("--budget=20") == TEXT | LEARNED


def test_every_form_of_the_inputs_gives_one_model(run, cli, here):
    run("features.npz")
    run("work/features.h5", articles=["work/articles.json"], work="artifacts")
    assert_same_model("work/model.h5", "artifacts/model.h5")
    piped = (here / "work/articles.json").read_text()
    run("work/features.h5", articles=["-"], work="piped", stdin=piped)
    assert_same_model("work/model.h5", "piped/model.h5")
    run("features.npz", unseen="-", work="piped", stdin="\n".join(name.upper() for name in reversed(here.unseen)))
    assert_same_model("work/model.h5", "piped/model.h5")


def test_a_benchmark_brings_its_split(run, cli, here):
    run("features.npz")
    cli("export", "work/features.h5", "-o", "res101.mat")
    cli("export", "work/model.h5", "--features", "work/features.h5", "-o", "att_splits.mat")
    figures = json.loads(run("res101.mat", "att_splits.mat", unseen=None, work="benchmark").stdout)
    assert set(figures["per_class"]) == set(here.unseen)
    assert Model.load("benchmark/model.h5").image_counts.sum() == 12 * 6  # less the seen classes' test images
    before = stamps(here / "benchmark")
    assert json.loads(run("res101.mat", "att_splits.mat", unseen=None, work="benchmark").stdout) == figures
    assert not written(here / "benchmark", before)


@pytest.mark.parametrize(
    "line",
    [
        "features.npz --articles notes articles dump.jsonl",
        "-q features.npz --articles=notes articles --articles dump.jsonl",
        "--articles notes articles dump.jsonl features.npz",
    ],
)
def test_the_first_source_that_has_a_class_serves_it(cli, here, line):
    noted, plain, dumped = (creature.name for creature in here.creatures[-3:])
    (here / "notes").mkdir()
    (here / f"notes/{noted}.txt").write_text("My own note: it is red and round.")
    expected = {noted: "My own note", plain: f"The {plain}", dumped: f"The {dumped}"}
    as_dump(dumped)
    cli("run", *line.split(), "--text-encoder=none", "-o", "work")
    texts = {entry.name: entry.articles[0].text for entry in Articles.load("work/articles.json").classes}
    assert len(texts) == 16
    assert all(texts[name].startswith(start) for name, start in expected.items())


def test_a_class_without_images_is_unseen_and_one_without_an_article_is_still_known(run, here):
    run("features.npz")
    keep_rows(lambda name, row: name not in here.unseen)
    undescribed = here.creatures[-1].name
    (here / f"articles/{undescribed}.txt").unlink()
    result = run("features.npz", unseen=None)
    assert unseen_of() == set(here.unseen)
    assert undescribed in Model.load("work/model.h5").classes
    assert f"from their images alone: {undescribed!r}" in result.stderr
    assert result.stdout == ""
    assert not (here / "work/zero-shot.json").exists()


@pytest.mark.parametrize("source", ["articles", "own/articles.json", "dump.jsonl"])
def test_an_unseen_class_without_its_article_is_never_trained_on(run, cli, here, source):
    def sources():
        (here / "own").mkdir(exist_ok=True)
        if source == "own/articles.json":
            cli("fetch-articles", "--source", "articles", "-o", source)
        return ["articles", as_dump("other")] if source == "dump.jsonl" else [source]

    def remove(classes):
        for name in classes:
            (here / f"articles/{name}.txt").unlink()
        if source == "dump.jsonl":
            (here / "articles/other.txt").write_text("Something else.")

    remove(here.unseen[:1])
    figures = json.loads(run("features.npz", articles=sources(), work="own").stdout)
    assert list(figures["left_out"]) == here.unseen[:1]
    remove(here.unseen[1:])
    assert run("features.npz", articles=sources(), work="own").stdout == ""
    assert Model.load("own/model.h5").image_counts.sum() == 12 * 8
    assert not (here / "own/zero-shot.json").exists()


def test_a_dump_serves_unseen_classes_that_only_the_list_names(run, here):
    unseen = [creature.name for creature in here.creatures[:6]]
    (here / "unseen.txt").write_text("\n".join(unseen))
    keep_rows(lambda name, row: name not in unseen)
    result = run("features.npz", articles=["articles", as_dump(*unseen)])
    assert "'nimuck' has no images, and is taken as another class than 'nimack'" in result.stderr
    assert unseen_of() == set(unseen)


def test_a_wiki_is_asked_once_and_gets_the_options_for_it(run, here):
    texts = {path.stem.capitalize(): path.read_text() for path in (here / "articles").iterdir()}
    texts["Other title"] = texts.pop(here.unseen[0].capitalize())
    (here / "titles.csv").write_text(f"class,title\n{here.unseen[0]},Other title\n")
    with servers.stub(servers.plain_wiki(texts)) as wiki:
        options = ["features.npz", "--titles=titles.csv", "--contact=me@example.org"]
        assert json.loads(run(*options, articles=[wiki.url]).stdout)["classes"] == 4
        assert all("me@example.org" in request.headers["User-Agent"] for request in wiki.seen)
        wiki.seen.clear()
        run(*options, articles=[wiki.url])
        assert not wiki.seen
        run(*options, "--refresh", articles=[wiki.url])
        assert wiki.seen


@pytest.mark.parametrize("with_dump", [False, True])
@pytest.mark.parametrize("misspell", [lambda name: name + "e", lambda name: name[:2] + name[4:] + "z"])
def test_a_misspelt_unseen_name_is_refused(run, here, with_dump, misspell):
    (here / "unseen.txt").write_text(misspell(name := here.unseen[0]))
    sources = ["articles", as_dump(here.creatures[-1].name)] if with_dump else ["articles"]
    assert f"unknown name {misspell(name)!r}; the nearest is {name!r}" in (
        run("features.npz", articles=sources, status=1).stderr
    )
    assert not (here / "work/tfidf.h5").exists()


@pytest.mark.parametrize("options", [[], ["--classes", "classes.txt"]])
def test_names_that_nearly_match_are_shown_together(run, here, options):
    name = here.creatures[-1].name
    (here / f"articles/{name}.txt").rename(here / f"articles/{name}s.txt")
    error = run("features.npz", *options, status=1).stderr
    assert f"images of {name!r} have no article, and the article of '{name}s' has no images" in error
    assert not (here / "work").exists()


def test_shots_are_learned_from_and_never_scored(run, here):
    keep_rows(lambda name, row: name in here.unseen and row % 8 < 2, "shots.npz")
    result = run("features.npz", "--shots", "shots.npz")
    assert len(Model.load("work/model.h5").shots.labels) == 8
    assert json.loads(result.stdout)["images"] == 32
    assert json.loads((here / "work/with-shots.json").read_text())["images"] == 24
    keep_rows(lambda name, row: name in here.unseen, "shots.npz")
    assert run("features.npz", "--shots", "shots.npz").stdout == result.stdout
    assert not (here / "work/with-shots.json").exists()
    run("features.npz")
    assert not Model.load("work/model.h5").shots
    assert set(stamps(here / "work")) == TEXT | LEARNED | {"features.h5"}


def test_the_paper_s_recipe_reaches_every_stage(run, here):
    keep_rows(lambda name, row: name in here.unseen and row % 8 < 3, "shots.npz")
    run("features.npz", "--recipe=paper", "--epochs=2", "--hidden=16", "--no-flip", "--shots=shots.npz")
    model = Model.load("work/model.h5")
    assert (model.detector.predictor, model.associations.text.reader.weighting) == ("network", "paper")
    assert model.scorer.kind == "hybrid"
    assert Model.load("work/text-only.h5").provenance.options.items() >= {"epochs": 2, "flip": False}.items()


def test_from_photos_to_a_model_that_takes_photos(run, cli, photos, backbone):
    run("images", "--shots", "shots", *backbone)
    assert work.read_sources(photos / "work").images == str(photos / "images")
    photo = next(photos.glob("images/*/00.png"))
    assert len(json.loads(cli("predict", "work/model.h5", photo, "--top=12").stdout)["classes"]) == 12


def test_a_table_of_images_and_a_folder_of_weights_are_followed(run, photos, backbone):
    own = [backbone[0], shutil.copytree(backbone[1], photos / "weights"), *backbone[2:]]
    paths = sorted(Path("images").glob("*/*.png"))
    Path("images.csv").write_text("path,class\n" + "".join(f"{path},{path.parent.name}\n" for path in paths))
    run("images.csv", *own)
    weights, processor = photos / "weights/model.safetensors", photos / "weights/preprocessor_config.json"
    for change, redone in (
        (lambda: shutil.copy(paths[1], paths[0]), True),
        (lambda: weights.write_bytes(weights.read_bytes()[:-4] + bytes(4)), True),
        (lambda: processor.write_text(processor.read_text().replace("0.485", "0.5")), True),
        (weights.touch, False),
    ):
        before = stamps(photos / "work")
        change()
        run("images.csv", *own)
        assert written(photos / "work", before) == ({"features.h5"} | LEARNED if redone else set())


def test_features_that_know_their_weights_by_the_folder_s_digest_stay_current(cli, photos, backbone):
    command = ["extract-features", "shots", *backbone, "--skip-current", "-o", "features.h5"]
    cli(*command)
    features = Features.load("features.h5")
    for digest, is_current in ((files.digest(backbone[1]), True), ("another", False)):
        features.provenance.inputs["backbone"] = [digest]
        features.save("features.h5")
        assert ("up to date" in cli(*command).stderr) == is_current


def test_a_network_trains_on_the_pixels(run, photos):
    result = run("images", "--network=alexnet", "--size=32", "--epochs=1", "--hidden=16")
    assert json.loads(result.stdout)["images"] == 12
    assert Model.load("work/model.h5").encoders.network.trunk == "alexnet"
    assert not (photos / "work/features.h5").exists()


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("features.npz --network alexnet", 2, "give the folder of images"),
        ("features.npz --fine-tune --shots features.npz", 2, "--shots needs a model on features"),
        ("features.npz --partition gpu", 2, "need --script slurm"),
        ("features.npz --script bash --titles -", 2, "save it as a file"),
        ("articles", 1, "no images"),
        ("articles articles", 1, "give one folder"),
        ("features.csv", 1, "import-features"),
    ],
)
def test_refusals_come_before_any_work(run, here, line, status, cause):
    (here / "features.csv").write_text("image,class,f0,f1\na.jpg,zebra,0.1,0.2\n")
    assert cause in run(*line.split(), status=status).stderr
    assert not (here / "work").exists()
