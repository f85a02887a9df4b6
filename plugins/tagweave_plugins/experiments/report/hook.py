"""How `Results.report` and `evaluate --report` reach the report.

Every command imports this module, so it leaves numpy and matplotlib until a report is asked for.
"""

from pathlib import Path

import attrs

import tagweave as tw


@tw.hookimpl(trylast=True)
def tagweave_report(results: "tw.Results", path: Path, dataset: str, examples: bool) -> Path:
    from tagweave_plugins.experiments.analysis.comparison import METRICS, Comparison, tidy_tables
    from tagweave_plugins.experiments.report.page import write_report

    labels = [result.label for result in results]
    distinct = [
        label if labels.count(label) == 1 else f"{label} #{labels[: place + 1].count(label)}"
        for place, label in enumerate(labels)
    ]
    named = tuple(attrs.evolve(r, label=label) for r, label in zip(results, distinct, strict=True))
    comparison = Comparison(
        dataset=dataset,
        results=attrs.evolve(results, results=named),
        baseline=distinct[0],
        examples=examples,
        metrics=tuple(dict.fromkeys(results.metrics)) or METRICS,
    )
    write_report(
        path,
        [comparison],
        title="Tag recommenders compared",
        tables=tidy_tables([comparison]),
        failures={},
        versions=tw.versions([result.component for result in results]),
    )
    return path
