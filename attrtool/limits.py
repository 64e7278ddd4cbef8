"""The largest inputs that attrtool accepts (docs/limits.md)."""

CLASSES = 100_000
ARTICLE_CHARACTERS = 2_000_000
IMAGE_PIXELS = 200_000_000
DUMP_RECORD_BYTES = 32 * 2**20
TEXT_FILE_BYTES = 2 * 2**30
