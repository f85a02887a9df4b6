"""How `Results.report` and `evaluate --report` reach the report.

Every command imports this module, so it leaves numpy and matplotlib until a report is asked for.
"""

from pathlib import Path

import attrs

import tagweave as tw


@tw.hookimpl(trylast=True)
def tagweave_report(results: "tw.Results", path: Path, dataset: str, examples: bool) -> Path:
    from tagweave_plugins.experiments.comparison import Comparison
    from tagweave_plugins.experiments.report.page import write_report

    recommenders = [tw.resolve("recommender", result.recommender) for result in results]
    labels = tw.labels(recommenders)
    named = tuple(attrs.evolve(r, label=label) for r, label in zip(results, labels, strict=True))
    comparison = Comparison(
        dataset=dataset,
        results=attrs.evolve(results, results=named),
        baseline=labels[0],
        examples=examples,
    )
    write_report(path, "Tag recommenders compared", [comparison], {}, tw.versions(recommenders))
    return path
