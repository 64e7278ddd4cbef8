"""Kinds of file: those that are read, and what to call the others in a message."""

import mimetypes
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePath

PICTURES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"),
    *(".heic", ".heif", ".hif", ".jp2", ".j2k", ".jpx", ".ppm", ".pgm", ".pbm", ".pnm"),
)
CAMERA_RAW = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".gpr", ".iiq", ".kdc", ".mos", ".mrw"),
    *(".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
)
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DELIMITED = (".csv", ".tsv")
JSON_LINES = (".jsonl", ".ndjson")
DOCUMENTS = (".txt", ".md", ".markdown", ".docx", ".rtf", ".pdf")
OFFICE = (".doc", ".odt", ".pages", ".wpd")  # not read, but surely meant as notes
UNREAD_DOCUMENTS = (*OFFICE, ".one", ".epub", ".pptx", ".ppt", ".odp", ".html", ".htm", ".yaml", ".yml")

_VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".mts", ".m2ts", ".wmv", ".asf", ".webm", ".mpg", ".3gp")
_UNREAD_PICTURES = (".jxl", ".psd", ".xcf", ".exr", ".tga", ".dcm", ".fits", ".czi", ".nd2", ".lif", ".svs", ".svg")
_NAMES = {
    **dict.fromkeys(CAMERA_RAW, "a camera RAW file"),
    **dict.fromkeys(_VIDEOS, "a video"),
    **dict.fromkeys(SPREADSHEETS, "a spreadsheet"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".gz", ".7z", ".rar"), "an archive"),
    **dict.fromkeys((".docx", ".doc"), "a Word file"),
    **dict.fromkeys((".html", ".htm"), "a web page"),
    ".pdf": "a PDF",
    ".odt": "an OpenDocument text",
    ".parquet": "a Parquet table",
}


def ending(path: PurePath | str) -> str:
    """Return the ending of a file's name in lower case, with its dot."""
    name = path if isinstance(path, str) else path.name
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_unread_footage(name: str) -> bool:
    """Return whether a name is that of a picture or a video in a format that isn't read."""
    media = mimetypes.types_map.get(ending(name), "").startswith(("image/", "video/"))
    return ending(name) not in PICTURES and (media or ending(name) in (*CAMERA_RAW, *_VIDEOS, *_UNREAD_PICTURES))


def ending_by_content(path: Path) -> str:
    """Return the ending that a binary file's first bytes call for. It is empty for text and for unknown kinds."""
    import filetype

    found = filetype.guess_extension(path) if path.is_file() else None
    return f".{found}" if found else ""


def describe(suffix: str) -> str:
    """Return what a message calls files with this ending: `a video (.mp4)`."""
    return f"{_NAMES[suffix]} ({suffix})" if suffix in _NAMES else f"a {suffix} file"


def counted(names: Iterable[str]) -> str:
    """Return how many files have each ending, the commonest first: `12 .cr2, 1 .mp4`."""
    counts = Counter(map(ending, names)).most_common()
    return ", ".join(f"{count:,} {suffix or 'without an ending'}" for suffix, count in counts)
