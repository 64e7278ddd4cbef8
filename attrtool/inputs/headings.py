"""What people call the columns of their tables and the keys of their JSON, the likeliest first."""

CLASS = (
    *("class", "class name", "classname", "classes", "class names", "wnid", "synset", "name", "names"),
    *("label", "label name", "labels", "category", "category name", "species", "common name", "class id"),
)
ATTRIBUTE = ("attribute", "attribute name", "attributes", "predicate", "predicates")
NAME = (*CLASS, *ATTRIBUTE)
TERMS = ("terms", "search terms", "synonyms", "aliases", "words", "lemmas")
GLOSS = ("gloss", "definition", "description")
IMAGE = ("image", "file", "path", "filename", "file name", "filepath", "file path", "image path", "image file")
INDEX = ("", "id", "index", "row", "image id", "unnamed 0")
