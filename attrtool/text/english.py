"""What attrtool knows of English beyond its stemmer: spellings, function words, and words for how things look."""

import re

# A line a kind: determiners, pronouns, prepositions, conjunctions, auxiliaries, numbers, and adverbs that only link.
STOP_WORDS = frozenset(
    """
    the this that these those all another any both each either enough every few less least many more most much neither
    other others own same several some such
    you your yours yourself yourselves him his himself she her hers herself its itself our ours ourselves they them
    their theirs themselves mine myself who whom whose which what whoever whatever whichever anybody anyone anything
    everybody everyone everything nobody none nothing somebody someone something former latter
    about above across after against along among amongst around before behind below beneath beside besides between
    beyond down due during except for from into off onto out over per since than through throughout toward towards
    under until upon via with within without
    and but nor yet although though because unless whereas whether while when whenever where wherever whereby why how
    are was were been being has have had having can cannot could may might must should will would done get made put
    become becomes became becoming seem seems seemed found see take keep give call name show part
    one two three four five six seven eight nine ten eleven twelve twenty hundred first third last next
    not never ever always often sometimes already still again once now then here there elsewhere everywhere somewhere
    anywhere also too very only even almost mostly rather perhaps well alone together else further thus hence therefore
    thereby however moreover nevertheless otherwise meanwhile afterwards formerly namely indeed etc
    """.split()
)

# Leftovers of contractions, citations and markup, which the default recipe stops too.
DEBRIS = """
aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren won wouldn
accessdate amp archived citation cite doi edit eds html http https ibid isbn issn jpg jstor nbsp org pdf php pmid png
quot ref refs retrieved svg thumb url vol wiki wikimedia wikipedia www com inc ltd
""".split()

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
