"""How well fetch-articles chooses pages, and how fast it passes over a dump.

    ATTRTOOL_DATA=data python -m benchmarks.articles [--megabytes 200]

Prints one JSON object.
"""

import argparse
import bz2
import gzip
import json
import lzma
import multiprocessing
import os
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape

from attrtool.articles import candidates, spelling
from attrtool.articles.dump import Dump
from attrtool.articles.fetch import fetch
from attrtool.inputs.classes import ListedClass, read_classes
from attrtool.inputs.titles import read_titles

CODECS = {"gz": (gzip, {"compresslevel": 6}), "bz2": (bz2, {}), "xz": (lzma, {"preset": 2})}


def own_articles(folder: Path) -> dict[str, tuple[str, str]]:
    """Return each class's title and text, from files whose first line is the title."""
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt"))}
    return {name: (text.partition("\n")[0].strip(), text) for name, text in texts.items()}


def corpus(data: Path, folder: Path) -> dict[str, str]:
    """Return the texts of a folder's articles and of the 11,000 others, by title."""
    with lzma.open(data / "wikipedia-11k.jsonl.xz") as lines:
        others = {page["title"]: page["text"] for page in map(json.loads, lines)}
    return dict(sorted((others | dict(own_articles(folder).values())).items()))


def resolution(data: Path, name: str, scratch: Path) -> dict:
    """Resolve a data set's classes from their terms alone. A class is right if its best page is a right one."""
    folder = data / name / "articles"
    right = {key: {title} for key, (title, _) in own_articles(folder).items()}
    classes = [ListedClass(key, [key.replace("_", " ").replace("+", " ")]) for key in right]
    if name == "imagenet":
        classes = [entry for entry in read_classes(data / name / "LOC_synset_mapping.txt") if entry.name in right]
        for key, titles in read_titles(data / name / "titles.csv", list(right)).items():
            right[key].update(titles)
    pages = corpus(data, folder)
    dump = scratch / f"{name}.jsonl"
    dump.write_text("".join(json.dumps({"title": title, "text": text}) + "\n" for title, text in pages.items()))

    def tally(chosen: dict[str, str]) -> dict[str, int]:
        hits = sum(title in right[key] for key, title in chosen.items())
        return {"right": hits, "wrong": len(chosen) - hits, "missing": len(classes) - len(chosen)}

    def exact(terms: slice) -> dict[str, int]:
        found = {entry.name: [t for t in map(spelling.as_title, entry.terms[terms]) if t in pages] for entry in classes}
        return tally({key: titles[0] for key, titles in found.items() if titles})

    found = {entry.name: entry.articles for entry in fetch(classes, [dump]).classes}

    def marked(articles: slice) -> Counter:
        return Counter(
            f"{'right' if one.title in right[key] else 'wrong'}, {'doubtful' if one.doubt else 'sure'}"
            for key, its in found.items()
            for one in its[articles]
        )

    return {
        "classes": len(classes),
        "exact title, first term": exact(slice(1)),
        "exact title, any term": exact(slice(None)),
        "attrtool": tally({key: its[0].title for key, its in found.items()}),
        "best pages": marked(slice(1)),
        "further pages": marked(slice(1, None)),
    }


def record(shape: str, number: int, title: str, text: str) -> str:
    """Return a page as a dump of that shape holds it, with one redirect where the shape has them."""
    if shape == "jsonl":
        return json.dumps({"title": title, "text": text}, ensure_ascii=False) + "\n"
    if shape == "cirrus.json":
        document = {"namespace": 0, "title": title, "text": text, "version": number}
        document["redirect"] = [{"namespace": 0, "title": f"{title} again"}]
        return f'{{"index":{{"_id":"{number}"}}}}\n{json.dumps(document, ensure_ascii=False)}\n'
    name = escape(title, {'"': "&quot;"})
    return "".join(
        f"<page>\n<title>{own}</title>\n<ns>0</ns>\n<id>{number}</id>\n{redirect}<revision>\n<id>{number}</id>\n"
        "<timestamp>2024-01-01T00:00:00Z</timestamp>\n<model>wikitext</model>\n<format>text/x-wiki</format>\n"
        f'<text bytes="{len(body)}" xml:space="preserve">{body}</text>\n</revision>\n</page>\n'
        for own, redirect, body in [
            (name, "", f"'''{name}''' {escape(text.partition(chr(10))[2])}"),
            (f"{name} again", f'<redirect title="{name}" />\n', f"#REDIRECT [[{name}]]"),
        ]
    )


def write_dump(path: Path, shape: str, codec: str, pages: dict[str, str], size: int) -> None:
    """Write the pages over and over, under new titles, until the dump unpacks to `size` bytes."""
    module, options = CODECS[codec]
    with module.open(path, "wb", **options) as file:
        written = file.write(b"<mediawiki>\n" if shape == "xml" else b"")
        for copy in count():
            for number, (title, text) in enumerate(pages.items()):
                written += file.write(record(shape, number, title + f" {copy}" * bool(copy), text).encode())
                if written >= size:
                    file.write(b"</mediawiki>\n" if shape == "xml" else b"")
                    return


def time_passes(path: Path, codec: str, terms: set[str]) -> dict:
    """Return each kind of pass's speed as a share of that of Python's own decompressor, by the best of three turns."""
    titles = {title for term in terms for title in candidates.titles_to_try(term)}

    def decompress() -> None:
        with CODECS[codec][0].open(path) as file:
            while file.read(2**20):
                pass

    jobs = {
        "decompression": decompress,
        "first pass": lambda: Dump(path.name, [path], refresh=True).scan(titles, terms),
        "later pass": lambda: Dump(path.name, [path], refresh=True).scan(titles, ()),
    }
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(3):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - start)
    peer = best.pop("decompression")
    shares = {name: round(peer / seconds, 2) for name, seconds in best.items()}
    return {"decompression s": round(peer, 2), **shares, "peak MB": peak_megabytes()}


def peak_megabytes() -> int:
    """Return this process's peak memory. On Linux, getrusage would include that of its parent before the spawn."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) // 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**20


def speed(data: Path, scratch: Path, megabytes: int) -> dict:
    """Time passes that look for all the terms of ImageNet's 1,000 classes, each dump in a process of its own."""
    pages = corpus(data, data / "imagenet" / "articles")
    terms = {term for entry in read_classes(data / "imagenet" / "LOC_synset_mapping.txt") for term in entry.terms}
    results = {}
    for shape in ("xml", "cirrus.json", "jsonl"):
        for codec in CODECS:
            path = scratch / f"dump.{shape}.{codec}"
            write_dump(path, shape, codec, pages, megabytes * 10**6)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results[path.name] = pool.submit(time_passes, path, codec, terms).result()
            path.unlink()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100, help="unpacked size of each dump; 0 skips the timings")
    megabytes = parser.parse_args().megabytes
    data = Path(os.environ["ATTRTOOL_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ATTRTOOL_CACHE"] = scratch
        results = {name: resolution(data, name, Path(scratch)) for name in ("imagenet", "cifar100", "awa", "objects")}
        if megabytes:
            results["passes"] = speed(data, Path(scratch), megabytes)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
