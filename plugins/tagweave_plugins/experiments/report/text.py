"""Names from data, made safe for each kind of document."""

import json
import re

import pandas as pd

import tagweave as tw
from tagweave_plugins.shared.spreadsheets import guarded

_METRICS = {
    "f1": "F1",
    "precision": "P",
    "precision_returned": "P(returned)",
    "recall": "R",
    "ndcg": "nDCG",
    "map": "MAP",
    "mrr": "MRR",
    "calibration_error": "ECE",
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
    "…": r"\dots{}",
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


def file_stem(text: str) -> str:
    """The words of a text as a name that any file system takes."""
    stem = "-".join(word[:20] for word in re.findall(r"\w+", text.lower()))
    return stem.encode()[-120:].decode(errors="ignore")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as CSV, in which a spreadsheet takes no text for a formula."""
    values = table.map(lambda value: json.dumps(value) if isinstance(value, dict) else value)
    values = values.map(lambda value: guarded(value) if isinstance(value, str) else value)
    text = values.rename(columns=guarded).to_csv(index=False, lineterminator="\r\n")
    return text.encode(errors="backslashreplace")


def metric_title(name: str) -> str:
    """A metric as papers print it: `ndcg@10` is nDCG@10."""
    metric, at, k = name.partition("@")
    return _METRICS.get(metric, metric.replace("_", " ")) + at + k
