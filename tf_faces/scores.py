"""Tables of scores, and writing them out."""

Scores = dict[str, dict[str, float]]


def _padded(scores: Scores, first: str) -> list[list[str]]:
    """The heading and the rows. `first` is how the labels are aligned: "<" or ">"."""
    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    table = [["", *columns]]
    for label, row in scores.items():
        values = (row.get(column, "-") for column in columns)
        table.append([label, *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [[f"{label:{first}{widths[0]}}", *map(str.rjust, cells, widths[1:])] for label, *cells in table]


def as_text(scores: Scores) -> str:
    return "\n".join("  ".join(cells) for cells in _padded(scores, ">"))


def as_markdown(scores: Scores) -> str:
    heading, *rows = _padded(scores, "<")
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (heading, ["-" * len(cell) for cell in heading], *rows))
