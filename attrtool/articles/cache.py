"""What a wiki or a dump has answered, kept on disk so that nothing is asked twice.

Each run appends lines of `key<TAB>value` to a file of its own. That needs no locks, which cluster file systems often
lack, and a line that a kill has cut short is simply not there. File names come from digests, never from class names.
"""

import hashlib
import secrets
import time
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError

T = TypeVar("T")

_LAYOUT = 1


class Cache:
    """The answers of one source, by kind of question and subject. With `refresh`, earlier answers are not used."""

    def __init__(self, source: str, refresh: bool = False) -> None:
        name = hashlib.sha256(f"{_LAYOUT} {source!r}".encode()).hexdigest()[:24]
        self._folder = files.cache_folder() / "articles" / name
        self._own = self._folder / f"{time.time_ns():020}-{secrets.token_hex(4)}.log"
        self._places: dict[bytes, tuple[Path, int]] = {}
        for path in [] if refresh else sorted(self._folder.glob("*.log")):
            self._index(path)

    def has(self, kind: str, subject: str) -> bool:
        """Return whether there is an answer."""
        return _key(kind, subject) in self._places

    def get(self, kind: str, subject: str, shape: type[T]) -> T:
        """Return an answer that is there."""
        path, offset = self._places[_key(kind, subject)]
        with path.open("rb") as file:
            file.seek(offset)
            try:
                return msgspec.json.decode(file.readline(), type=shape)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise AttrtoolError(f"{path}: damaged cache; delete it, or pass --refresh") from error

    def put(self, kind: str, answers: dict[str, Any]) -> None:
        """Keep answers, by subject."""
        try:
            if not self._own.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
            with self._own.open("ab") as file:
                for subject, answer in answers.items():
                    key = _key(kind, subject)
                    self._places[key] = self._own, file.tell() + len(key) + 1
                    file.write(b"%b\t%b\n" % (key, msgspec.json.encode(answer)))
        except OSError as error:
            raise AttrtoolError(
                f"{self._folder}: cannot write the cache ({error.strerror}); set ATTRTOOL_CACHE to another folder"
            ) from error

    def _index(self, path: Path) -> None:
        offset = 0
        with path.open("rb", buffering=2**20) as file:
            for line in file:
                tab = line.find(b"\t")
                if tab > 0 and line.endswith(b"\n"):
                    self._places[line[:tab]] = path, offset + tab + 1
                offset += len(line)


def _key(kind: str, subject: str) -> bytes:
    return msgspec.json.encode((kind, subject))
