"""What people call the columns of their tables and the keys of their JSON, the likeliest first."""

SPECIES = (
    *("species", "species name", "scientific name", "taxon species name", "taxon name", "taxon"),
    *("common name", "vernacular name", "english name", "latin name"),
)
RANKS = ("kingdom", "phylum", "order", "family", "genus")
CLASS = (
    *("class", "class name", "classes", "class names", "wnid", "synset", "name", "names"),
    *("label", "label name", "labels", "category", "category name", *SPECIES, "class id"),
    *("klasse", "art", "classe", "espèce", "nom", "clase", "especie", "nombre", "类别", "名称", "物种"),
)
ATTRIBUTE = ("attribute", "attribute name", "attributes", "predicate", "predicates")
NAME = (*CLASS, *ATTRIBUTE)
TERMS = ("terms", "search terms", "synonyms", "aliases", "words", "lemmas")
GLOSS = ("gloss", "definition", "description")
DESCRIPTION = (
    *("description", "descriptions", "desc", "text", "article", "appearance", "identification", "phrases"),
    *("descriptors", "features", "field marks", "symptoms", "notes", "note", "gloss", "definition", "summary"),
    *("beschreibung", "merkmale", "descripción", "descrizione", "descrição", "beschrijving", "描述", "特征"),
)
IMAGE = ("image", "file", "path", "file name", "file path", "image path", "image file")
INDEX = ("", "id", "index", "row", "image id", "unnamed 0")
GROUP = ("group", "group id")

_OF_EXPORTS = (
    *("media id", "observation id", "deployment id", "event id", "event start", "event end"),
    *("image name", "image url", "img id", "photo id", "gbif id", "label id", "category id", "species id"),
)
# Databases put `mediaID` into one case, which runs its words together.
SPACED = {name.replace(" ", ""): name for name in (*NAME, *TERMS, *DESCRIPTION, *IMAGE, *INDEX, *GROUP, *_OF_EXPORTS)}
