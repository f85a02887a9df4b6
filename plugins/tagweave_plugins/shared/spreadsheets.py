"""Keeping text in a CSV cell from being taken for a formula."""

import re

# A cell that already has an apostrophe there gets another, so that one can always be taken off.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
