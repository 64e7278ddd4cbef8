"""The largest inputs that attrtool accepts (docs/limits.md)."""

CLASSES = 100_000
ARTICLE_CHARACTERS = 2_000_000
IMAGE_PIXELS = 200_000_000
DUMP_RECORD_BYTES = 32 * 2**20
TEXT_FILE_BYTES = 2 * 2**30
ARRAY_BYTES = 128 * 2**30  # the arrays of one .npz or .mat file, unpacked
ARRAY_EXPANSION = 200  # how many times its own size such a file may unpack to,
SMALL_ARRAY_BYTES = 256 * 2**20  # once it unpacks to more than this
