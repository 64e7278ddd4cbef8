"""What attrtool knows of English beyond its stemmer: spellings, function words, and words for how things look."""

import re

# Added to scikit-learn's stop list by the default recipe, for leftovers of contractions, citations and markup.
DEBRIS = """
aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren won wouldn
accessdate amp archived citation cite doi edit eds html http https ibid isbn issn jpg jstor nbsp org pdf php pmid png
quot ref refs retrieved svg thumb url vol wiki wikimedia wikipedia www com
""".split()

# scikit-learn stops these, but they say what a thing looks like or is made of.
DESCRIPTIVE = "back bill bottom empty fire front full mill side thick thin top".split()

DETERMINERS = "a an the its their his her".split()

_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    aluminium:aluminum antennae:antenna calves:calf children:child defence:defense feet:foot fungi:fungus geese:goose
    hooves:hoof jewellery:jewelry knives:knife larvae:larva leaves:leaf men:man mice:mouse plough:plow shelves:shelf
    sulphur:sulfur teeth:tooth tyre:tire tyres:tires wolves:wolf women:woman aeroplane:airplane disc:disk discs:disks
    genera:genus taxa:taxon
    ageing:aging kilometres:kilometer programme:program programmes:program licence:license catalogue:catalog
    """.split()
)
_BRITISH = re.compile(
    r"^gr(?P<a>e)y(?!h)|^mo(?P<_>u)l[dt]|(?:\w{3}|^od)o(?P<__>u)r(?!c|s[ei]|n|ag|t)|\w[tb](?P<er>re)s?$"
    r"|\w{3}[^aeiou]i(?P<z>s)(?:e[sdr]?|ing|ations?)$|\w{3}(?P<e>ae|oe)(?=[^s])"
)

LOOKS = {
    look: forms.split()
    for look, forms in {
        "black": "black blackish sooty",
        "white": "white whitish snowy",
        "gray": "gray grayish slate slaty silver silvery ashy",
        "brown": "brown brownish tan tawny",
        "rust": "rufous chestnut rust rusty cinnamon",
        "red": "red reddish crimson scarlet",
        "orange": "orange",
        "yellow": "yellow yellowish golden gold",
        "green": "green greenish",
        "olive": "olive",
        "blue": "blue bluish indigo azure turquoise",
        "purple": "purple purplish violet",
        "pink": "pink pinkish rose rosy",
        "buff": "buff buffy cream creamy beige",
        "dark": "dark darker",
        "pale": "pale paler",
        "striped": "stripe",
        "streaked": "streak",
        "spotted": "spot speckled",
        "barred": "bar",
        "glossy": "glossy iridescent shiny",
        "mottled": "mottled",
    }.items()
}


def one_spelling(word: str) -> str:
    """Return the form that a word shares with its British spelling and its irregular plural. It is only a key."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    found = _BRITISH.search(word)
    if not found or not found.lastgroup:
        return word
    start, end = found.span(found.lastgroup)  # each group is named after what replaces it
    return word[:start] + found.lastgroup.strip("_") + word[end:]
