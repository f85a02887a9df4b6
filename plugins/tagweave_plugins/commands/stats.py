"""`tagweave stats`."""

import tagweave as tw
from tagweave.cli import Data, Json, ReadOptions, print_json, print_table, reads_data


@reads_data
def stats(data: Data, reading: ReadOptions, as_json: Json = False) -> None:
    """Count the users, resources, tags, posts and assignments in a dataset."""
    counts = tw.read(data, **reading).stats()
    if as_json:
        print_json(counts)
    else:
        rows = [(name.replace("_", " "), n) for name, n in counts.items() if n is not None]
        print_table(["", data.name], rows)
