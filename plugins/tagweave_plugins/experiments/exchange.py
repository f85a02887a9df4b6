"""Other programs on the same bench: folds go out as files, and rankings come back as a result."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs

import tagweave as tw
from tagweave_plugins.experiments.hashes import data_hash
from tagweave_plugins.experiments.report.files import check_apart

Ranking: TypeAlias = list[tuple[str, float]]
Key: TypeAlias = str | tuple[str, str]  # A query's id, or its user and resource.


def query_ids(fold: tw.Fold) -> list[str]:
    """An id for each test post, which no post of a different fold has."""
    stem = data_hash(fold)[:12]
    return [f"{stem}-{row}" for row in range(len(fold.test))]


def export(folds: Mapping[str, Sequence[tw.Fold]], folder: Path, inputs: Iterable[Path]) -> None:
    """Write each fold's train.jsonl, test.jsonl and queries.jsonl in `folder`/KEY/fold-N.

    A fold that equals an earlier one, as given test posts do under every seed, is written once.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise tw.TagweaveError(f"cannot export to {folder}: name a new or an empty folder")
    check_apart(folder, inputs)
    written = set()
    for key, group in folds.items():
        for number, fold in enumerate(group):
            ids = query_ids(fold)
            if ids[0] not in written:
                written.add(ids[0])
                _export(fold, ids, folder / key / f"fold-{number}")


def _export(fold: tw.Fold, ids: list[str], folder: Path) -> None:
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise tw.TagweaveError(f"cannot write in {folder}: {error.strerror}") from error
    test = fold.test.to_frame()
    queries = test.drop(columns="tags").assign(id=ids)
    private = any(part.private.any() for part in fold)
    for name, rows in {"train": fold.train.to_frame(), "test": test, "queries": queries}.items():
        with tw.atomic_write(folder / f"{name}.jsonl", private=private) as file:
            tw.resolve("writer", "jsonl").write(rows, file)


@attrs.frozen(eq=False)
class Rankings:
    """Another program's answers, from lines with `id`, `tags` and perhaps `scores`."""

    source: str
    answers: dict[Key, Ranking]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "Rankings":
        answers: dict[Key, Ranking] = {}
        for path in paths:
            try:
                lines = path.read_text(encoding="utf-8-sig").split("\n")
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", "it is not UTF-8")
                raise tw.DataError(f"cannot read {path}: {reason}") from error
            for number, line in enumerate(lines, 1):
                if line.strip():
                    try:
                        key, ranking = _parse(line)
                        if key in answers:
                            raise ValueError(f"{key} is answered twice")
                    except ValueError as error:
                        raise tw.DataError(f"{path}, line {number}: {error}") from None
                    answers[key] = ranking
        return cls(", ".join(path.name for path in paths), answers)

    def result(
        self, folds: Sequence[tw.Fold], label: str, depth: int, need_ids: bool = False
    ) -> tw.Result:
        """These answers, judged like any recommender's. Every test post must have one.

        A user and a resource do not say which fold an answer is for, so several folds need ids.
        """
        need_ids |= len(folds) > 1
        rankings = []
        for fold in folds:
            test = fold.test
            posts = zip(
                test.users.names[test.user], test.resources.names[test.resource], strict=True
            )
            for query, post in zip(query_ids(fold), posts, strict=True):
                key = query if need_ids or query in self.answers else post
                if key not in self.answers:
                    raise tw.DataError(
                        f"{self.source} has no answer to the query {query} ({post[1]}). Answer "
                        "every query of this very split, with an empty list of tags if need be"
                    )
                rankings.append(_distinct(self.answers[key], fold.train.vocabulary))
        result = tw.Result.of(folds, rankings, label=label, depth=depth)
        return attrs.evolve(result, recommender=f"rankings from {self.source}")


def _parse(line: str) -> tuple[Key, Ranking]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError('expected a JSON object, such as {"id": "…", "tags": ["a", "b"]}')
    tags, scores = row.get("tags"), row.get("scores")
    if not (isinstance(tags, list) and all(isinstance(t, str) and tw.tag_key(t) for t in tags)):
        raise ValueError("tags must be a list of texts, best first")
    if scores is None:
        scores = [math.nan] * len(tags)
    elif not (isinstance(scores, list) and len(scores) == len(tags) and all(map(_finite, scores))):
        raise ValueError("scores must be a list with a number for each tag")
    elif scores != sorted(scores, reverse=True):
        raise ValueError("the tags must stand best first, with falling scores")
    if row.get("id") is None and row.get("resource") is None:
        raise ValueError("give the query's id, or its user and resource")
    post = tw.parse_id(row.get("user")), tw.parse_id(row.get("resource"))
    return post if row.get("id") is None else str(row["id"]), list(zip(tags, scores, strict=True))


def _finite(score: Any) -> bool:
    return type(score) in (int, float) and abs(score) < 1e300


def _distinct(ranking: Ranking, vocabulary: tw.TagVocabulary) -> Ranking:
    """Each tag once, by its listed name, so that two names of a true tag do not make two hits."""
    firsts: dict[str, tuple[str, float]] = {}
    for tag, score in ranking:
        firsts.setdefault(vocabulary.key(tag), (vocabulary.canonical(tag), score))
    return list(firsts.values())
