"""Lists of classes as JSON: names, objects, or a mapping between names and numbers, glosses or terms."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.delimited import heading
from attrtool.inputs.records import decode_json

STARTS = re.compile(r"""\s*(\[\s*["'\[\]{]|\{\s*["'}\d])""")  # how JSON is known in a file with another ending
_CONTAINERS = ("classes", "categories", "labels", "names", "id2label", "unseen", "attributes")


class Item(NamedTuple):
    """A class as the file gives it, with its terms separated by commas."""

    name: str
    terms: str = ""
    gloss: str = ""


def read(path: Path, text: str) -> Iterator[Item]:
    """Yield the classes of a JSON text, in its order, or in the order of their numbers where it maps them to any."""
    document = decode_json(path, text)
    if isinstance(document, dict):
        inner = (document[key] for key in _CONTAINERS if isinstance(document.get(key), list | dict))
        document = next(inner, document)
    if isinstance(document, dict):
        document = _as_list(document)
    if not isinstance(document, list):
        raise AttrtoolError(f'{path}: expected a list of classes, such as ["zebra", "horse"]')
    for position, value in enumerate(document, 1):
        item = _item(value)
        if not item.name or "\0" in item.name:
            raise AttrtoolError(f'{path}: entry {position} has no name; write it as "zebra" or {{"name": "zebra"}}')
        yield item


def numbers_its_classes(mapping: dict[str, Any]) -> bool:
    """Return whether an object maps names to numbers, or numbers and synsets to names, and so describes nothing."""
    if all(re.fullmatch(r"n?\d+", key) for key in mapping):
        return not any(
            str(value).endswith(".") or len(str(value).split(",")[0].split()) > 5 for value in mapping.values()
        )
    return all(isinstance(value, int) for value in mapping.values()) or "id2label" in mapping


def _as_list(mapping: dict[str, Any]) -> list[Any]:
    if all(key.isdecimal() and len(key) < 19 for key in mapping):
        return [mapping[key] for key in sorted(mapping, key=int)]
    if all(isinstance(value, int) for value in mapping.values()):
        return sorted(mapping, key=mapping.__getitem__)
    return [_described(name, value) for name, value in mapping.items()]


def _described(name: str, value: Any) -> dict[str, Any]:
    is_synset = name[:1] == "n" and name[1:].isdecimal()
    if isinstance(value, dict):
        return {"terms": value.get("name") if is_synset else None} | value | {"class": name}
    return {"class": name, "terms" if is_synset or isinstance(value, list) else "gloss": value}


def _item(value: Any) -> Item:
    if isinstance(value, list) and value:
        return Item(_text(value[0]), _text(value[1:]))
    if not isinstance(value, dict):
        return Item(_text(value))
    fields = {heading(key): member for key, member in value.items()}
    name, terms, gloss = (
        [fields[key] for key in known if fields.get(key) is not None]
        for known in (headings.NAME, headings.TERMS, headings.GLOSS)
    )
    name.sort(key=lambda member: not isinstance(member, str))  # {"label": 3, "species": "zebra"}
    if "wnid" in fields or "synset" in fields:
        terms += name[1:]
    return Item(*(_text(found[0]) if found else "" for found in (name, terms, gloss)))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(member for member in value if isinstance(member, str))
    return str(value).strip() if type(value) in (str, int) else ""
