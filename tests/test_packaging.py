"""What a release holds."""

import ast
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from attrtool import __version__

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def package_files():
    paths = (path for path in (ROOT / "attrtool").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(ROOT).as_posix() for path in paths}


def test_the_wheel_that_is_built_from_the_sdist_has_every_file_of_the_package(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "demo", "work")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=left_out)
    done = subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source], capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    with zipfile.ZipFile(tmp_path / f"attrtool-{__version__}-py3-none-any.whl") as wheel:
        about = f"attrtool-{__version__}.dist-info/"
        assert {name for name in wheel.namelist() if not name.startswith(about)} == package_files()
        assert wheel.read(f"{about}licenses/LICENSE").startswith(b"MIT License")
        assert b"attrtool = attrtool.cli:main" in wheel.read(f"{about}entry_points.txt")
    with tarfile.open(tmp_path / f"attrtool-{__version__}.tar.gz") as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"CITATION.cff", "completions/_attrtool", "docs/cli.md", "tests/conftest.py"} <= held


def test_the_dependencies_are_what_the_code_imports():
    imported = set()
    for path in (ROOT / "attrtool").rglob("*.py"):
        imported |= set(re.findall(r'metadata\.distribution\("(\w+)"\)', path.read_text("utf-8")))  # read as data
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
                imported |= {module.partition(".")[0] for module in modules}
    providers = metadata.packages_distributions()
    needed = {canonicalize_name(providers[name][0]) for name in imported - sys.stdlib_module_names - {"attrtool"}}
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["gensim"]
    assert needed == {canonicalize_name(Requirement(line).name) for line in declared}


def test_the_pinned_versions_are_within_the_ranges():
    lines = re.findall(r"^([\w.-]+)==([\w.]+)$", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    pinned = {canonicalize_name(name): version for name, version in lines}
    for requirement in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_citation_is_of_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()
