"""Names from data, made safe for each kind of document."""

import re
import unicodedata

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
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def visible(text: str) -> str:
    """One line, in which control characters and those that reorder text are spelled out."""
    return "".join(ascii(c)[1:-1] if _is_hidden(c) else c for c in " ".join(text.split()))


def _is_hidden(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs")
        or unicodedata.bidirectional(character) in _REORDERING
        or character in "\ufffe\uffff"
    )


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>#|~$&!:]|^[-+]", r"\\\g<0>", visible(text))


def latex(text: str) -> str:
    return visible(text).translate(str.maketrans(_LATEX))


def metric_title(name: str) -> str:
    """A metric as papers print it: `ndcg@10` is nDCG@10."""
    metric, at, k = name.partition("@")
    return _METRICS.get(metric, metric) + at + k
