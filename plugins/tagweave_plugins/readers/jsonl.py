"""JSON Lines, the native format."""

import gzip
import zlib

import attrs
import orjson
import pandas as pd

import tagweave as tw


@attrs.frozen
class JsonLines:
    """One JSON object per line, plain or gzipped."""

    def recognises(self, source: tw.Source) -> bool:
        name = source.path.name.lower().removesuffix(".gz") if source.path else ""
        return name.endswith((".jsonl", ".ndjson", ".json"))

    def read(self, source: tw.Source) -> pd.DataFrame:
        if source.path is None:
            raise tw.DataError("the jsonl reader needs a file")
        opener = gzip.open if source.path.suffix.lower() == ".gz" else open
        records = {}
        try:
            with opener(source.path, "rt", encoding="utf-8-sig") as lines:
                for number, line in enumerate(lines, 1):
                    if line.isspace():
                        continue
                    try:
                        record = orjson.loads(line)
                    except orjson.JSONDecodeError as error:
                        source.reject(number, f"not valid JSON: {error.msg}")
                        continue
                    if isinstance(record, dict):
                        records[number] = record
                    else:
                        source.reject(number, "not a JSON object")
        except (EOFError, zlib.error, UnicodeDecodeError) as error:
            raise tw.DataError(f"{source} is damaged: {error}") from error
        index = pd.Index(list(records), name="line")
        return pd.DataFrame(list(records.values()), index=index, dtype=object)
