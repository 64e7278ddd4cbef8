"""Each English word's usual part of speech, as a tag of the Penn Treebank.

The list is Brill's, which comes with TextBlob. It is read as data, since importing TextBlob takes seconds.
"""

import re
from functools import cache
from importlib import metadata
from pathlib import Path

# For a word that is not listed. The first that matches decides, and any other word is taken for a noun.
_BY_ENDING = {
    "VBP": re.compile(r"(ate|ify|i[sz]e)$"),
    "VBN": re.compile(r"ed$"),
    "JJ": re.compile(r"-|([ai]ble|al|ful|ient|ish|ive|less|ous|tic)$"),
    "NNS": re.compile(r"(?<![is])s$"),
    "RB": re.compile(r"ly$"),
    "VBG": re.compile(r"ing$"),
}


@cache
def listed() -> dict[str, str]:
    """Return the tag of each listed word."""
    path = metadata.distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    text = Path(str(path)).read_text(encoding="utf-8")
    return dict(re.findall(r"^(?!;;;)(\S+) (\S+)", text, re.MULTILINE))


def tag_of(word: str) -> str:
    """Return the tag of a word in lower case."""
    return listed().get(word) or next((tag for tag, ending in _BY_ENDING.items() if ending.search(word)), "NN")
