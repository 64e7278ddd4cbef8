"""Which words a person would accept as attributes, and which of those are likely to name something visible."""

import re

import numpy as np

from attrtool.arrays import Mask, Vector
from attrtool.artifacts.tfidf import TfIdf
from attrtool.text import english

_FILLER = frozenset(
    """
    able according actual actually ago al albeit allow allowed allows amid appear appears approximately article
    available based became began begin better called came cases cause caused certain come comes common compared
    considered consists contain contains created current depending derived described despite did different does doing
    especially example examples exist external far followed following form formed forms further general generally gets
    getting given gives goes going got having include included includes including instead involves just kept kind known
    later like likely links main make makes making means near need needed needs new notes number occur occurs original
    overall particular particularly possible prior provide provided provides quite really recent refer references
    referred refers regarding related respectively result results said says see seen shall shown similar simply
    specific take taken takes taking term terms thing things thought type types typical unless unlike use used uses
    using usually varies variety various versus vice way ways whilst word words
    anti bis des der del eco extra inter intra les macro micro mid mini multi neo non post pre pro proto pseudo quasi
    semi spp ssp sub subsp super syn trans tri ultra und var von
    abbr approx cal centimeters centimetres cms etc inch inches kilograms kilometers kilometres kph lbs meters metres
    millimeters millimetres mph oz sec
    """.split()
)
# Words of any encyclopedia article, about classification, time, amount, place or purpose.
_GENERAL = frozenset(
    """
    act action advantage age amount ancestor ancient annual approach area aspect attempt average basic basis behavior
    benefit best broad category center central century change character choice clade class close complete complex
    concept concern context control cost country course culture cycle date day decade decline definition degree design
    detail diet difference direct distinct domestic double early earliest east effect effort element end english era
    event extant extinct fact factor family feature field final focus force free function genus global goal good great
    group growth habit half height help hemisphere high history hour idea impact important increase industry interest
    international issue knowledge lack language latin law length level life limit line lineage list local loss lot low
    major manner mass matter maximum measure medium member method middle minimum minor mode model modern month
    national native natural nature new normal north old open order origin pair part percent period phase place point
    poor popular power practice primary principle problem process product purpose quality range rare rate real reason
    record region regular report research rest right risk role rule science season second secondary section sense
    series service set simple single site size source south special species stage standard start state status
    structure study style subfamily subject suborder subspecies success support symbol system taxon technique theory
    time total tradition true unique unit value version view week weight west whole wide wild work world year
    """.split()
)
_FRAGMENT = re.compile(r"^[^aeiouy]*$|^[ivx]+$|[^a-z\xe0-\xff]|(.)\1\1|(idae|inae|aceae|formes|ensis|ii)$")
_ADVERB = re.compile(r"(?<!f)(?<!bel)(?<!jel)(?<!ho)(?<!ol)(?<!li)(?<!sca)(?<!cur)(?<!fami)ly$")
_ABSTRACT = re.compile(
    r"(ion|ity|ities|ment|ness|[ae]nce|[ae]ncy|ism|ship|ogy|ive|ous|[ai]ble|ic|ical|ial|ual|[ie]nt|ate|ize|ise)s?$"
)
_VERB_FORM = re.compile(r"\w{3}(ed|ing)$")
_DERIVED = re.compile(r"(ish|i?er|i?est|y|like|ed|ing|s|en|al|ation|ern|ernmost|wards?)$")
_NAME_SHARE = 0.7
# Among so many articles, a word that only two use is mostly a name or jargon.
_MANY_ARTICLES = 60


def acceptable(tfidf: TfIdf) -> Mask:
    """Return the terms that are no proper name, filler, fragment or mere variant of another term."""
    # German capitalises every noun.
    fine: Mask = (tfidf.capitalised < _NAME_SHARE) | (tfidf.reader.language == "german")
    if tfidf.reader.language != "english" or not len(fine):
        return fine
    words = tfidf.reader.words
    fine &= [not (word in _FILLER or _FRAGMENT.search(word) or _ADVERB.search(word)) for word in words]
    using = tfidf.counts.column_counts()
    fine &= using >= (3 if tfidf.counts.height >= _MANY_ARTICLES else 0)
    shared = np.flatnonzero(fine & (using > 1))
    bases = {base for term in shared for base in (english.one_spelling(words[term]), tfidf.reader.terms[term])}
    for term in shared:
        own = {english.one_spelling(words[term]), tfidf.reader.terms[term]}
        fine[term] = not (_roots(english.one_spelling(words[term])) - own) & bases
    return fine


def _roots(word: str) -> set[str]:
    """Return the words that this one might be made from: `reddish` from `red`, `paler` from `pale`."""
    ending = _DERIVED.search(word)
    root = word[: ending.start()] if ending else ""
    if len(root) < 4:
        return {"blue"} if word == "bluish" else set()
    return {root, root + "e", root + "y", root[:-1] if root[-1] == root[-2] else root}


def abstractness(tfidf: TfIdf) -> Vector:
    """Return a guess from 0 to 1 of how far each term is from naming something that can be seen.

    Things and their looks stand after determiners, while abstractions and verbs show in their endings.
    """
    words = tfidf.reader.words
    if tfidf.reader.language != "english":
        return np.zeros(len(words))
    looks = {form for forms in english.LOOKS.values() for form in forms} | english.LOOKS.keys()
    endings = np.array([1.0 if _ABSTRACT.search(word) else 0.5 if _VERB_FORM.search(word) else 0.0 for word in words])
    guess = 0.6 * endings + 0.4 * (1 - tfidf.nominal / 0.4).clip(0)
    guess[[word in _GENERAL or word.removesuffix("s") in _GENERAL for word in words]] = 1
    return np.where([english.one_spelling(word) in looks for word in words], 0, guess)
