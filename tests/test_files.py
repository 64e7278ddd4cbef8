import os
import resource
from pathlib import Path

import pytest

from attrtool import files, limits
from attrtool.errors import AttrtoolError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_as_it_is_saved(tmp_path, encoding, end):
    (tmp_path / "t").write_bytes(f"café{end}Brandt\u2019s{end}".encode(encoding))
    assert files.read_text(tmp_path / "t") == "café\nBrandt\u2019s\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Der Graureiher ist ein großer Vogel.", "cp1252"), ("naïve", "cp1252"), ("zebra\nbœuf", "cp1252")),
        *(("水獭\n苍鹭", "gbk"), ("灰色的翅膀與長長的脖子。", "big5"), ("灰色の翼と長い首を持つ鳥。", "cp932")),
        *(("цапля и журавль", "cp1251"), ("Czapla siwa ma długą szyję.", "cp1250")),
    ],
)
def test_older_encodings(tmp_path, text, encoding):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert files.read_text(tmp_path / "t") == text


def test_joined_files_lose_their_marks(tmp_path):
    (tmp_path / "t").write_bytes("a\n".encode("utf-8-sig") * 2)
    assert files.read_text(tmp_path / "t") == "a\na\n"


def test_binary_is_no_text(tmp_path):
    (tmp_path / "t").write_bytes(b"PK\3\4\0\0")
    with pytest.raises(AttrtoolError, match="not a text file"):
        files.read_text(tmp_path / "t")


def test_a_pipe_is_left_for_its_reader_and_has_the_same_limit(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 4)
    out, into = os.pipe()
    os.write(into, b"zebra")
    os.close(into)
    files.digest(Path(f"/dev/fd/{out}"))
    with pytest.raises(AttrtoolError, match="limit of 4 bytes"):
        files.read_text(Path(f"/dev/fd/{out}"))
    os.close(out)


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(AttrtoolError, match="could not be written"), files.replacing(tmp_path / "out") as partial:
            partial.write_bytes(bytes(1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "earlier")]


def test_writing_follows_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    with files.replacing(tmp_path / "link") as partial:
        partial.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "out").read_text() == "new"


def test_a_folder_s_digest_follows_its_visible_files(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/loop").symlink_to(tmp_path)
    first = files.digest(tmp_path)
    (tmp_path / ".DS_Store").write_text("x")
    assert files.digest(tmp_path) == first
    (tmp_path / "class/a.jpg").write_text("x")
    assert files.digest(tmp_path) != first
