"""Finding the sentence in which an article mentions an attribute."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from attrtool.artifacts.associations import Text
from attrtool.artifacts.tfidf import FoundPhrases, Reader
from attrtool.text import tokens
from attrtool.text.denials import affirmed

# A full stop after one or two letters is likelier an abbreviation ("P. major", "e.g. this") than an end.
_BREAK = re.compile(r"\n|(?<=[.!?。])(?<!\b[^\W\d]\.)(?<!\bSt\.)(?<!\bsp\.)\s+|(?<=。)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_FULL_SENTENCE = 4
_WORDS_BETWEEN = 1  # that a sentence may put among a phrase's own, stop words aside


class Sentences:
    """Each class's sentences by attribute. A class's articles are read when it is first asked for."""

    def __init__(self, text: Text | None) -> None:
        self._text = text
        self._phrases: dict[int, dict[int, tuple[str, int]]] = {}
        self._words: dict[int, dict[str, tuple[str, int]]] = {}

    def find(self, row: int, attribute: int) -> str | None:
        """Return the first sentence of class `row` that has the attribute, verbatim, or None."""
        return self.locate(row, attribute)[0]

    def locate(self, row: int, attribute: int) -> tuple[str, int] | tuple[None, None]:
        """Return that sentence with the number of its article among the descriptions' texts."""
        if not (text := self._text):
            return None, None
        if row not in self._phrases:
            self._phrases[row] = {column: (sentence, at) for column, at, sentence in reversed(text.phrases_of(row))}
        if attribute in self._phrases[row] or text.attribute_terms[attribute] < 0:
            return self._phrases[row].get(attribute, (None, None))
        if row not in self._words:
            self._words[row] = _sentences_by_stem(text, row)
        return self._words[row].get(text.reader.terms[text.attribute_terms[attribute]], (None, None))


def _sentences_by_stem(text: Text, row: int) -> dict[str, tuple[str, int]]:
    reader, descriptions, sentences = text.reader, text.descriptions, []
    for article in np.flatnonzero(descriptions.owners == row).tolist():
        left = reader.max_words or np.inf
        for sentence in _BREAK.split(descriptions.texts[article]):
            words = tokens.words_of(affirmed(sentence) if reader.reads_phrases else sentence)
            sentences.append((sentence.strip(), article, words[: int(min(left, len(words)))]))
            if (left := left - len(words)) <= 0:
                break
    found: dict[str, tuple[str, int]] = {}
    stem = tokens.stemmer_of(reader)
    # A title or a heading serves only where no full sentence has the word.
    for sentence, article, words in sorted(sentences, key=lambda one: len(one[2]) < _FULL_SENTENCE):
        for word in words:
            found.setdefault(stem(word), (sentence, article))
    return found


class Wanted:
    """Words or phrases that a user named. A text has one if it has its words close together, in any order and form."""

    def __init__(self, reader: Reader, phrases: Sequence[str]) -> None:
        self._reader, self._unspaced = reader, [phrase for phrase in phrases if _UNSPACED.search(phrase)]
        self._by_first_stem: dict[str, list[tuple[str, list[str]]]] = {}
        for phrase in phrases:
            if not _UNSPACED.search(phrase) and (stems := tokens.stems_of(phrase, tokens.stemmer_of(reader))):
                self._by_first_stem.setdefault(stems[0], []).append((phrase, stems))

    def within(self, text: str) -> Iterator[str]:
        """Yield those that a short text has."""
        yield from (phrase for phrase in self._unspaced if phrase in text)
        stems = tokens.stems_of(text, tokens.stemmer_of(self._reader)) if self._by_first_stem else []
        for first in dict.fromkeys(stems):
            for phrase, own in self._by_first_stem.get(first, ()):
                places = tokens.closest(own, stems)
                if len(places) == len(own) and max(places) - min(places) < len(own) + _WORDS_BETWEEN:
                    yield phrase

    def found_in(self, texts: Sequence[str]) -> FoundPhrases:
        """Return the first sentence of each text that affirms each of them within one clause."""
        first: dict[tuple[int, str], str] = {}
        for article, text in enumerate(texts if self._by_first_stem or self._unspaced else ()):
            for sentence in _BREAK.split(text):
                for clause in re.split("[,;:]", affirmed(sentence)):
                    for phrase in self.within(clause):
                        first.setdefault((article, phrase), sentence.strip())
        return FoundPhrases.of(texts, [(*place, sentence) for place, sentence in first.items()])
