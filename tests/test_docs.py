"""The documents' examples. Blocks of `sh` and `python` run; those of `bash` need a network, a cluster or other data."""

import bz2
import dataclasses
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import typing
from contextlib import chdir
from pathlib import Path

import pytest
from PIL import Image

from attrtool import scorers
from attrtool.kinds import KINDS
from attrtool.pipeline import demo_data

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PREPARATION = """
attrtool run images/ --articles articles/ --unseen unseen.txt -o work/
cp work/*.h5 work/*.json .
attrtool split-features features.h5 -o train.h5 --rest test.h5
attrtool optimize-assoc assoc.h5 features.h5 -o optimized.h5
attrtool train-attributes assoc.h5 train.h5 -o model.h5
attrtool extract-features images/ --backbone facebook/dinov2-small --size 28 --shard 0/2 -o shard-0.h5
attrtool extract-features images/ --backbone facebook/dinov2-small --size 28 --shard 1/2 -o shard-1.h5
attrtool export assoc.h5 -o table.csv
attrtool export features.h5 -o features.npz
attrtool export features.h5 -o res101.mat
attrtool export model.h5 --features features.h5 -o att_splits.mat
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_lines(cli, script):
    """Run each line: a plain call of attrtool in this process, which spares its imports, and any other in bash."""
    for line in filter(None, script.replace("\\\n", "").splitlines()):
        line += " --epochs 1" * ("--network" in line)
        if line.startswith("attrtool ") and not re.search(r"[>|*$]", line):
            cli(*shlex.split(line, comments=True)[1:])
        else:
            path = shlex.quote(str(Path(sys.executable).parent))
            done = subprocess.run(["bash", "-ec", f"PATH={path}:$PATH; {line}"], capture_output=True, text=True)
            assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.fixture(scope="module")
def prepared(cli, tmp_path_factory):
    """A folder with all the files that the examples speak of."""
    with chdir(folder := tmp_path_factory.mktemp("docs")):
        demo_data.draw(folder, classes=12, pictures=4, shots=2)
        shutil.copytree("shots", "unsorted")
        for path in Path("images").glob("*/00.png"):
            shutil.copy(path, f"unsorted/{path.parent.name}.png")
        names = sorted(path.stem for path in Path("articles").iterdir())
        Image.open(f"images/{names[0]}/00.png").save("photo.jpg")
        Path("notes").mkdir()
        Path("notes/zorble.txt").write_text("The zorble is a small creature of the desert, with a red and round body.")
        Path("is-a.txt").write_text("".join(f"kind{number % 3} {name}\n" for number, name in enumerate(names)))
        pages = "".join(
            f"<page><title>{name.title()}</title><ns>0</ns><revision><text>{Path(f'articles/{name}.txt').read_text()}"
            "</text></revision></page>\n"
            for name in names
        )
        Path("dump.xml.bz2").write_bytes(bz2.compress(f"<mediawiki>\n{pages}</mediawiki>".encode()))
        run_lines(cli, PREPARATION)
    return folder


@pytest.fixture
def _in_a_copy(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "copy"))


@pytest.mark.usefixtures("_in_a_copy")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_a_page_s_commands_succeed(cli, page):
    run_lines(cli, "".join(blocks(page, "sh")))


@pytest.mark.usefixtures("_in_a_copy")
@pytest.mark.parametrize(
    "line",
    sorted({line for block in blocks(ROOT / "docs/cli.md", "text") for line in block.splitlines() if "@" not in line}),
)
def test_an_example_of_the_help_succeeds(cli, line):
    if "res101.mat att_splits.mat --articles" in line:
        shutil.rmtree("work")
    if line.startswith("attrtool review"):
        run_lines(cli, "attrtool run --articles articles/ --unlabelled unsorted/ -o work/")
    run_lines(cli, line)


@pytest.mark.usefixtures("_in_a_copy")
def test_the_python_example_makes_a_model_that_the_commands_take(cli):
    Path("example.py").write_text("".join(blocks(ROOT / "docs/python.md", "python")))
    runpy.run_path("example.py")
    assert "6 shots" in cli("inspect", "mine.h5").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def fields_within(hint):
    if dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        return {name for f in dataclasses.fields(hint) for name in (f.name, *fields_within(hints[f.name]))}
    return {name for part in typing.get_args(hint) for name in fields_within(part)}


@pytest.mark.parametrize(
    "stored", [*KINDS.values(), *map(scorers.Part.of_kind, scorers.KINDS)], ids=lambda one: one.kind
)
def test_every_stored_field_is_described(stored):
    described = set(
        re.findall(r"`@?(\w+)[`/]", "".join((ROOT / f"docs/{p}.md").read_text() for p in ("formats", "articles")))
    )
    assert fields_within(stored) - {"figures"} <= described  # an evaluation's figures are its keys
