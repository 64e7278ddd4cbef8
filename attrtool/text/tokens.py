"""From prose to stems, with what stood around each."""

import itertools
import logging
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
import regex
import Stemmer

from attrtool.arrays import Indices, Mask
from attrtool.artifacts.tfidf import Reader
from attrtool.errors import AttrtoolError
from attrtool.text import english
from attrtool.text.denials import affirmed

log = logging.getLogger(__name__)

_LETTERS = r"[\p{L}\p{M}]+"
_WORD = regex.compile(_LETTERS)
_TOKEN = regex.compile(_LETTERS + r"|[.,;:!?\n]")
_STOPS, _PAUSES = frozenset(".!?\n"), frozenset(",;:")
_CODES = dict(
    pair.split(":")
    for pair in """
    ar:arabic da:danish de:german en:english es:spanish fi:finnish fr:french hu:hungarian it:italian nl:dutch
    no:norwegian pt:portuguese ro:romanian ru:russian simple:english sv:swedish
    """.split()
)


def language_named(name: str) -> str:
    """Return the stemmer's name for a language or its code. `none` leaves words unstemmed."""
    language = _CODES.get(name.lower(), name.lower())
    if len(language) <= 3:
        log.warning("there is no stemmer for the language %r, so words stay whole", name)
        return "none"
    if language not in (*_CODES.values(), "none"):
        known = ", ".join(sorted(set(_CODES.values())))
        raise AttrtoolError(f"no stemmer for {name!r}; --language takes none, or the name or code of {known}")
    return language


def stop_words(language: str, weighting: str) -> list[str]:
    """Return the words to leave out. Only English has a list; elsewhere idf does the job."""
    if language != "english":
        return []
    return sorted(english.STOP_WORDS.union(english.DEBRIS if weighting == "fading" else ()))


def stemmer_of(reader: Reader, *, with_stop_words: bool = False) -> Callable[[str], str]:
    """Return a function from a lower-case word to its stem, which is empty for a word that the reader leaves out."""
    left_out = () if with_stop_words else tuple(reader.stop_words)
    return _stemmer(reader.stemmer, reader.language, reader.weighting, left_out)


@lru_cache(maxsize=4)
def _stemmer(library: str, language: str, weighting: str, stopped: tuple[str, ...]) -> Callable[[str], str]:
    snowball, left_out = _snowball(library, language), frozenset(stopped)
    respell = english.one_spelling if (language, weighting) == ("english", "fading") else str

    @cache
    def stem(word: str) -> str:
        return "" if word in left_out or (len(word) < 3 and word.isascii()) else str(snowball(respell(word)))

    return stem


def _snowball(library: str, language: str) -> Any:
    """Return a library's Snowball stemmer. NLTK has the rules of the paper's time, and takes seconds to import."""
    if language == "none":
        return str
    if library == "pystemmer":
        return Stemmer.Stemmer(language).stemWord
    from nltk.stem.snowball import SnowballStemmer

    return SnowballStemmer(language).stem


def stems_of(text: str, stem: Callable[[str], str]) -> list[str]:
    """Return the stems of a short text, less the words that are left out."""
    return list(filter(None, map(stem, words_of(text))))


def closest(wanted: list[str], stems: list[str]) -> list[int]:
    """Return a place among `stems` for each wanted one that is there, as close together as can be."""
    places = [found for one in wanted if (found := [place for place, stem in enumerate(stems) if stem == one])]
    # A quality mostly stands before its noun, so of two equally near, the earlier wins.
    lasts = places[-1] if places else []
    choices = [[min((abs(place - last), place) for place in own)[1] for own in places] for last in lasts]
    return min(choices, key=lambda choice: max(choice) - min(choice), default=[])


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{SOFT HYPHEN}", "")


def words_of(text: str) -> list[str]:
    """Return a text's words, in lower case."""
    return _WORD.findall(_normal(text).lower())


def opening(text: str, words: int) -> str:
    """Return a text up to the end of so many words, or all of it for 0."""
    last = next(itertools.islice(_WORD.finditer(text), words - 1, None), None) if words else None
    return text[: last.end()] if last else text


@dataclass
class Tokens:
    """The words of many articles that have a stem, in reading order. The arrays have an entry a word."""

    articles: int
    spellings: list[str]  # in lower case
    stems: list[str]  # of each spelling
    spelling: Indices
    article: Indices
    position: Indices  # among all words of its article, stop words too
    clause: Indices  # equal for words with no punctuation between them
    capitalised: Mask
    mid_sentence: Mask
    nominal: Mask  # after a determiner, directly or past one word


def read(reader: Reader, texts: Sequence[str]) -> Tokens:
    """Return the words that the reader takes from each text. Each distinct word is stemmed once."""
    stem, max_words = stemmer_of(reader), reader.max_words
    texts = list(map(affirmed, texts)) if reader.reads_phrases else texts
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    # The leading full stop keeps clauses and sentences from running on from one article to the next.
    rows = [np.fromiter(map(numbers.__getitem__, _TOKEN.findall("." + _normal(text))), np.int32) for text in texts]
    spellings = [token.lower() for token in numbers]
    is_stop, is_pause, is_determiner = (
        np.array([spelling in kind for spelling in spellings]) for kind in (_STOPS, _PAUSES, set(english.DETERMINERS))
    )
    is_word = ~is_stop & ~is_pause
    positions = [np.cumsum(is_word[row], dtype=np.int32) - 1 for row in rows]
    article = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])
    token, position = np.concatenate(rows), np.concatenate(positions)

    wanted = is_word[token] & ((position < max_words) | (max_words == 0))
    needed = np.bincount(token[wanted], minlength=len(spellings)) > 0
    stems = [stem(spelling) if used else "" for spelling, used in zip(spellings, needed, strict=True)]
    kept = np.flatnonzero(wanted & np.array([bool(stem) for stem in stems])[token])
    before = token[kept - 1]
    return Tokens(
        articles=len(texts),
        spellings=spellings,
        stems=stems,
        spelling=token[kept],
        article=article[kept],
        position=position[kept],
        clause=np.cumsum(~is_word[token], dtype=np.int32)[kept],
        capitalised=np.array([spelled[0].isupper() for spelled in numbers])[token[kept]],
        mid_sentence=~is_stop[before],
        nominal=is_determiner[before] | (is_word[before] & is_determiner[token[kept - 2]]),
    )
