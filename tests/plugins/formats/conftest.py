import pytest

import tagweave as tw


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="posts.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def rows():
    """Reads posts, and gives them as dicts with their times in ISO 8601."""

    def read(data, **options):
        frame = tw.read(data, **options).to_frame()
        frame["time"] = frame["time"].dt.strftime("%Y-%m-%dT%H:%M:%S").fillna("")
        return frame.to_dict("records")

    return read
