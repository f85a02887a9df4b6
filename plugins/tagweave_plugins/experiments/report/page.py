"""The HTML page, and the folder of its figures and tables."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import jinja2
import numpy as np

import tagweave as tw
from tagweave_plugins.experiments.comparison import Comparison
from tagweave_plugins.experiments.report.figures import Picture, looks_of, pictures
from tagweave_plugins.experiments.report.tables import Table, main_table, overview, slice_table
from tagweave_plugins.experiments.report.text import one_line

_EXAMPLES, _SUGGESTED = 6, 5
_WRITTEN = ".written"


@attrs.define
class _Files:
    """The figures and tables as files, under names that are safe and distinct."""

    contents: dict[str, bytes] = attrs.field(factory=dict)

    def add(self, stem: str, suffix: str, content: bytes) -> dict[str, str]:
        """Keep a file, and return its name and its content as an address."""
        words = re.findall(r"\w+", stem.lower())
        stem = "-".join(word[:20] for word in words).encode()[-120:].decode(errors="ignore")
        name = f"{stem}.{suffix}"
        if name in self.contents:
            name = f"{stem}.{len(self.contents)}.{suffix}"
        self.contents[name] = content
        kind = "image/svg+xml" if suffix == "svg" else "text/plain;charset=utf-8"
        return {"name": name, "address": f"data:{kind};base64,{base64.b64encode(content).decode()}"}

    def table(self, stem: str, table: Table | None) -> dict[str, Any] | None:
        if table is None:
            return None
        markdown = self.add(stem, "md", table.to_markdown().encode())
        latex = self.add(stem, "tex", table.to_latex().encode())
        return {"table": table, "files": {"Markdown": markdown, "LaTeX": latex}}

    def figure(self, stem: str, picture: Picture) -> dict[str, Any]:
        file = self.add(f"{stem} {picture.name}", "svg", picture.svg)
        return {"caption": picture.caption, "files": {"SVG": file}}

    def write(self, folder: Path) -> None:
        """Write the files, and remove those of an earlier report, which would now mislead."""
        try:
            folder.mkdir(exist_ok=True)
            listed = folder / _WRITTEN
            earlier = listed.read_text("utf-8").split() if listed.exists() else []
            for file in folder.iterdir():
                if file.name in earlier and file.name not in self.contents:
                    file.unlink()
        except OSError as error:
            raise tw.TagweaveError(f"cannot write in {folder}: {error.strerror}") from error
        for name, content in {_WRITTEN: "\n".join(self.contents).encode(), **self.contents}.items():
            with tw.atomic_write(folder / name) as written:
                written.write(content)


def write_report(
    path: Path,
    title: str,
    comparisons: Sequence[Comparison],
    failures: Mapping[str, str],
    versions: Mapping[str, str | None],
) -> None:
    """Write the page at `path`, and its figures and tables in a folder named after it."""
    files, looks = _Files(), looks_of(comparisons)
    sections = [
        {
            "comparison": one,
            "main": files.table(f"{one.dataset} table", main_table(one)),
            "slices": files.table(f"{one.dataset} slices", slice_table(one)),
            "figures": [files.figure(one.dataset, picture) for picture in pictures(one, looks)],
            "examples": _examples(one) if one.examples else None,
        }
        for one in comparisons
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tagweave_plugins.experiments.report", "."),
        autoescape=True,
        finalize=lambda value: one_line(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        title=title,
        overview=files.table("overview", overview(comparisons)) if len(sections) > 1 else None,
        sections=sections,
        failures=failures,
        versions=versions,
    )
    with tw.atomic_write(path) as file:
        file.write(page.encode())
        files.write(path.with_name(f"{path.stem}-files"))


def _examples(comparison: Comparison) -> dict[str, Any]:
    """Random test posts, with what the baseline and the best of the others suggest for them."""
    ranked = comparison.estimate()["value"].sort_values(ascending=False, kind="stable").index
    shown = [label for label in ranked if label != comparison.baseline][:1]
    results = [r for r in comparison.results if r.label in (comparison.baseline, *shown)]
    posts = []
    for row in np.random.default_rng(0).permutation(len(comparison.answers))[:_EXAMPLES]:
        post = comparison.answers.iloc[row]
        suggested = [
            list(
                zip(
                    r.answers["suggested"].iloc[row],
                    np.vstack([o.hits for o in r.outcomes])[row, :_SUGGESTED],
                    strict=False,
                )
            )
            for r in results
        ]
        name = post["title"] or post["resource"]
        posts.append({"name": name, "tags": post["tags"], "suggested": suggested})
    return {"labels": [result.label for result in results], "posts": posts}
