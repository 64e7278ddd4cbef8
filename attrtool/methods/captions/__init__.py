"""Names and phrases, read by the text tower of a model that was trained on captions (docs/methods.md)."""
