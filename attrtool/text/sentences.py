"""Finding the sentence in which an article mentions an attribute."""

import re

import numpy as np

from attrtool.artifacts.associations import Text
from attrtool.text import tokens

# A full stop after one or two letters is likelier an abbreviation ("P. major", "e.g. this") than an end.
_BREAK = re.compile(r"\n|(?<=[.!?。])(?<!\b[^\W\d]\.)(?<!\bSt\.)(?<!\bsp\.)\s+|(?<=。)")
_FULL_SENTENCE = 4


class Sentences:
    """Each class's sentences by attribute. A class's articles are read when it is first asked for."""

    def __init__(self, text: Text | None) -> None:
        self._text = text
        self._found: dict[int, dict[str, str]] = {}
        if text:
            self._stem = tokens.stemmer(text.reader.language, text.reader.weighting, text.reader.stop_words)

    def find(self, row: int, attribute: int) -> str | None:
        """Return the first sentence of class `row` that has the attribute's word, verbatim, or None."""
        if not self._text:
            return None
        if row not in self._found:
            self._found[row] = self._read(self._text, row)
        return self._found[row].get(self._text.reader.terms[self._text.attribute_terms[attribute]])

    def _read(self, text: Text, row: int) -> dict[str, str]:
        sentences = []
        for article in np.flatnonzero(text.descriptions.owners == row):
            left = text.reader.max_words or np.inf
            for sentence in _BREAK.split(text.descriptions.texts[article]):
                words = tokens.words_of(sentence)
                sentences.append((sentence.strip(), words[: int(min(left, len(words)))]))
                if (left := left - len(words)) <= 0:
                    break
        found: dict[str, str] = {}
        # A title or a heading serves only where no full sentence has the word.
        for sentence, words in sorted(sentences, key=lambda pair: len(pair[1]) < _FULL_SENTENCE):
            for word in words:
                found.setdefault(self._stem(word), sentence)
        return found
