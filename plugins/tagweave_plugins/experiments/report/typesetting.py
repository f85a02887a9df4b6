"""A table that is built once, and set as HTML, Markdown, LaTeX or plain text."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import attrs

from tagweave_plugins.experiments.report.text import latex, markdown

# In points: the line of a one-column article, and a digit and a letter at \footnotesize.
_LINE, _DIGIT, _LETTER = 345, 4.3, 6.0
_GAP, _NARROWEST_NAME = 8, 75


class Entry(NamedTuple):
    """A value in a table. Its `mark` shows a significant difference, which may be a `gain`."""

    text: str
    best: bool = False
    mark: str = ""
    gain: bool = False


@attrs.frozen
class Table:
    """The first column names the rows, and the others hold figures. `key` explains short names."""

    caption: str
    headers: list[str]
    rows: list[list[Entry]]
    key: dict[str, str] = attrs.field(factory=dict)

    @property
    def full_caption(self) -> str:
        """The caption for the forms that have bold type."""
        bold = any(entry.best for row in self.rows for entry in row)
        return self.caption + " Bold marks the best in each column." * bold

    def plain_rows(self) -> list[list[str]]:
        return self._set(str, "{}", " {}")

    def to_markdown(self) -> str:
        rule = [":--", *["--:"] * (len(self.headers) - 1)]
        rows = [list(map(markdown, self.headers)), rule, *self._set(markdown, "**{}**", " {}")]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        caption = " ".join([self.full_caption, *self._key_sentences()])
        return "\n".join([*lines, "", f"Table: {markdown(caption)}", ""])

    def to_latex(self) -> str:
        """A table that fits the line: names wrap, and surplus columns continue underneath."""
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"  \centering\footnotesize",
            r"  \setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
            rf"  \caption{{{latex(self.full_caption)}}}",
            "\n  \\par\\medskip\n".join(map(self._tabular, self._column_groups())),
            *(rf"  \par\smallskip\raggedright {latex(line)}" for line in self._key_sentences()),
            r"\end{table*}",
        ]
        return "\n".join([*lines, ""])

    def _column_groups(self) -> Iterator[list[int]]:
        group: list[int] = []
        for column in range(1, len(self.headers)):
            if group and sum(map(self._width, [*group, column])) > _LINE - _NARROWEST_NAME - _GAP:
                yield group
                group = []
            group.append(column)
        yield group

    def _width(self, column: int) -> int:
        """A generous estimate in points, with the space around the column."""

        def width(text: str) -> float:
            return sum(_LETTER if c.isalpha() or c in "@%<+−" else _DIGIT for c in text)

        texts = [self.headers[column], *(row[column].text for row in self.rows)]
        return round(max(map(width, texts))) + _GAP

    def _tabular(self, columns: list[int]) -> str:
        rows = [list(map(latex, self.headers)), *self._set(latex, r"\textbf{{{}}}", r"\rlap{{{}}}")]
        taken = sum(map(self._width, columns)) + _GAP
        wraps = taken + self._width(0) > _LINE
        first, ragged = (
            (rf"p{{\dimexpr\linewidth-{taken}pt}}", r"\raggedright ") if wraps else ("l", "")
        )
        for row in rows if wraps else []:  # A spec may have no space at which to break.
            row[0] = re.sub(r"[(,=]|\\_", r"\g<0>\\allowbreak{}", row[0])
        header, *body = (
            f"    {ragged}{' & '.join(row[column] for column in (0, *columns))} \\\\"
            for row in rows
        )
        lines = [rf"  \begin{{tabular}}{{{first}{'r' * len(columns)}}}", r"    \toprule", header]
        return "\n".join([*lines, r"    \midrule", *body, r"    \bottomrule", r"  \end{tabular}"])

    def _key_sentences(self) -> list[str]:
        return [f"{short} is {label}." for short, label in self.key.items()]

    def _set(self, escape: Callable[[str], str], bold: str, marked: str) -> list[list[str]]:
        def one(entry: Entry) -> str:
            text = bold.format(escape(entry.text)) if entry.best else escape(entry.text)
            return text + (marked.format(escape(entry.mark)) if entry.mark else "")

        return [list(map(one, row)) for row in self.rows]
