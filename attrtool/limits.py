"""The largest inputs that attrtool accepts (docs/limits.md)."""

CLASSES = 100_000
ARTICLE_CHARACTERS = 2_000_000
IMAGE_PIXELS = 200_000_000
DUMP_RECORD_BYTES = 32 * 2**20
TEXT_FILE_BYTES = 2 * 2**30
ARRAY_BYTES = 128 * 2**30  # the arrays of one .npz or .mat file, unpacked
ARRAY_EXPANSION = 200  # how many times its own size such a file may unpack to,
SMALL_ARRAY_BYTES = 256 * 2**20  # once it unpacks to more than this
DOCUMENT_BYTES = 512 * 2**20  # a spreadsheet, Word, RTF or PDF file, with its pictures
WORD_TEXT_BYTES = 64 * 2**20  # the XML of a Word file, unpacked
SPREADSHEET_TEXT_BYTES = 2**30  # the XML of a spreadsheet, unpacked
SPREADSHEET_CELLS = 20_000_000
PDF_PAGES = 1_000
NOTES_BYTES = 256 * 2**20  # one text file with the notes of all classes
ASSOCIATIONS = 100_000_000  # classes x attributes
TRAINING_WIDTH = 16_384  # features an image; their covariance then takes 2 GiB
