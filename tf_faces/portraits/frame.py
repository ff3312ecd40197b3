"""The sizes of a portrait, for code that needs no network."""

SIZE, MAP_SIZE = 256, 64
HEAD_ROWS, HEAD_COLUMNS = slice(14, 248), slice(11, 245)  # Where the 128-pixel networks' frame lies in it.
SIZED_PARTS = ("nose", "eyes", "brows", "mouth", "lips")
