import subprocess
import sys

from textblob.en import parser

from attrtool.text import lexicon


def test_tags_are_those_of_textblob():
    endings = ["", *"ate ify ized able al ous ss is s ly ing ing-tip -tips ful less".split()]
    words = [stem + ending for stem in ("back", "leave", "quoild") for ending in endings]
    assert [lexicon.tag_of(word) for word in words] == [parser.find_tags([word])[0][1] for word in words]


def test_the_default_recipe_reads_without_the_slow_imports():
    script = """
import sys
from attrtool import api
notes = api.articles({"finch": "It has red wings.", "gull": "It has grey wings."})
assert "red wings" in api.mine(notes, text_encoder="none").attributes
assert not {"nltk", "textblob", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
