"""The JSON backups of bookmark managers, whose bookmarks are nested in folders or objects."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]

# Chrome counts microseconds from 1601.
_SECONDS_BEFORE_1970 = 11_644_473_600


def flat_records(document: Any) -> tuple[str, list[Record]] | None:
    """The name of the program that wrote a backup, and a flat record for each bookmark in it."""
    if isinstance(document, dict):
        for name, (is_own, records) in _BACKUPS.items():
            if is_own(document):
                return name, list(records(document))
    return None


def _objects(parent: Record, key: str) -> list[Record]:
    items = parent.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _firefox(folder: Record, path: tuple[Any, ...] = ()) -> Iterator[Record]:
    for node in _objects(folder, "children"):
        # The tags are a tree of folders too, which repeats the bookmarks.
        if "children" in node and node.get("root") != "tagsFolder":
            built_in = "root" in node or str(node.get("guid")).endswith("__")
            yield from _firefox(node, path if built_in else (*path, node.get("title") or ""))
        elif "uri" in node and not str(node["uri"]).startswith("place:"):
            notes = (n for n in _objects(node, "annos") if "description" in str(n.get("name")))
            tags = node.get("tags") or []
            yield {
                "url": node["uri"],
                "tags": tags.split(",") if isinstance(tags, str) else tags,
                "time": node.get("dateAdded"),
                "title": node.get("title"),
                "description": next(notes, {}).get("value"),
                "folder": list(path),
            }


def _chrome(document: Record) -> Iterator[Record]:
    def inside(folder: Record, path: tuple[Any, ...]) -> Iterator[Record]:
        for node in _objects(folder, "children"):
            if "url" not in node:
                yield from inside(node, (*path, node.get("name") or ""))
                continue
            added = str(node.get("date_added"))
            time = (
                int(added) / 1e6 - _SECONDS_BEFORE_1970
                if len(added) == 17 and added.isdecimal()
                else None
            )
            yield {
                "url": node["url"],
                "time": time,
                "title": node.get("name"),
                "folder": list(path),
            }

    for root in document["roots"].values():
        if isinstance(root, dict):
            yield from inside(root, ())


def _karakeep(document: Record) -> Iterator[Record]:
    lists = {str(entry.get("id")): entry.get("name") for entry in _objects(document, "lists")}
    for number, bookmark in enumerate(_objects(document, "bookmarks"), 1):
        content = bookmark["content"] if isinstance(bookmark.get("content"), dict) else {}
        inside = bookmark["lists"] if isinstance(bookmark.get("lists"), list) else []
        yield {
            "url": content.get("url"),
            # An uploaded file may have nothing to be known by.
            "id": None if content.get("url") or content.get("text") else f"file-{number}",
            "tags": bookmark.get("tags"),
            "time": bookmark.get("createdAt"),
            "title": bookmark.get("title") or content.get("title"),
            "text": content.get("text") or content.get("description"),
            "note": bookmark.get("note"),
            "folder": [lists[key] for key in map(str, inside) if lists.get(key)],
        }


def _linkwarden(document: Record) -> Iterator[Record]:
    collections = {str(entry.get("id")): entry for entry in _objects(document, "collections")}
    for collection in _objects(document, "collections"):
        path = [collection]
        while (parent := collections.get(str(path[0].get("parentId", "")))) and len(path) < 50:
            path.insert(0, parent)
        for link in _objects(collection, "links"):
            yield {
                "url": link.get("url"),
                "key": link.get("id"),
                "tags": link.get("tags"),
                "time": link.get("importDate") or link.get("createdAt"),
                "private": collection.get("isPublic") is not True,
                "title": link.get("name"),
                "description": link.get("description"),
                "folder": [folder.get("name") or "" for folder in path],
            }


def _is_karakeep(document: Record) -> bool:
    return any(
        "url" not in bookmark and isinstance(bookmark.get("content"), dict)
        for bookmark in _objects(document, "bookmarks")
    )


_BACKUPS: dict[str, tuple[Callable[[Record], bool], Callable[[Record], Iterator[Record]]]] = {
    "Firefox": (lambda top: top.get("type") == "text/x-moz-place-container", _firefox),
    "Chrome": (lambda top: isinstance(top.get("roots"), dict), _chrome),
    "Karakeep": (_is_karakeep, _karakeep),
    "Linkwarden": (
        lambda top: any("links" in c for c in _objects(top, "collections")),
        _linkwarden,
    ),
}
