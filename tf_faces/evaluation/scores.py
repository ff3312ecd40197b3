"""Tables of scores, and writing them out."""

import re

Scores = dict[str, dict[str, float]]


def _cells(scores: Scores, decimals: int) -> list[list[str]]:
    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    table = [["", *columns]]
    for label, row in scores.items():
        values = (row.get(column, "-") for column in columns)
        table.append([label, *(f"{each:.{decimals}f}" if isinstance(each, float) else str(each) for each in values)])
    return table


def as_text(scores: Scores) -> str:
    table = _cells(scores, 3)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.rjust, cells, widths)) for cells in table)


def as_markdown(scores: Scores) -> str:
    heading, *rows = ([_escaped(cell) for cell in cells] for cells in _cells(scores, 4))
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (heading, ["---"] * len(heading), *rows))


def _escaped(cell: str) -> str:
    """A heading may hold a user's path."""
    return re.sub(r"[\\|*_`~$&<\[]", r"\\\g<0>", " ".join(cell.split()))
