"""Sizes past which input is refused, each set above what real tables bring."""

MAX_ROWS = 2**31 - 1  # The engine keeps a row number in half of a 64-bit entry.
MAX_COLUMNS = 100_000
MAX_CLASSES = 5_000
MAX_LEVELS = 2_000_000
MAX_NODES = 10_000_000
MAX_MODEL_BYTES = 2**30  # Some five million nodes.

# More whole numbers than this in a target might be amounts as well as classes.
MAX_GUESSED_CLASSES = 20

MAX_UNPACKED_BYTES = 2**31  # Of a compressed file or a workbook; a plain file has no limit.
MAX_PACKED_CELLS = 10**9  # Of a Parquet file, where a few bytes can stand for any number of cells.
