"""Names from data, made safe for each kind of document."""

import re

import tagweave as tw

_METRICS = {
    "f1": "F1",
    "precision": "P",
    "precision_returned": "P(returned)",
    "recall": "R",
    "ndcg": "nDCG",
    "map": "MAP",
    "mrr": "MRR",
}
_LATEX = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    # After the \\ that ends a row, a bracket or a star would be read as its argument.
    **{special: f"{{{special}}}" for special in "[]*-`'"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "Δ": r"$\Delta$",
    "α": r"$\alpha$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
}


def one_line(text: str) -> str:
    """The text on one line, with its control characters spelled out."""
    return tw.visible(" ".join(text.split()))


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>#|~$&!:]|^[-+]", r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX))


def metric_title(name: str) -> str:
    """A metric as papers print it: `ndcg@10` is nDCG@10."""
    metric, at, k = name.partition("@")
    return _METRICS.get(metric, metric) + at + k
