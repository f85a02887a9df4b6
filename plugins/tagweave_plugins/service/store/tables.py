"""The store's tables. Their names have a prefix, so that they can live in a site's database."""

import sqlalchemy as sa

SCHEMA = 2

metadata = sa.MetaData()


def _version(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, default=0)


# One row. Every write locks it first, so changes are committed in the order of their versions.
state = sa.Table(
    "tagweave_state",
    metadata,
    sa.Column("schema", sa.Integer, primary_key=True, autoincrement=False),
    # The collection, as the last model file that was taken in describes it.
    _version("seeded"),  # The version at which it was taken in, or 0 in an empty store.
    sa.Column("spec", sa.Text),
    sa.Column("one_person", sa.Boolean),  # Null until there has been a post.
    sa.Column("timed", sa.Boolean),  # Whether a post without a time is given the present.
    # The version of the newest change of each kind.
    _version("version"),  # Any change.
    _version("withdrawn"),  # One that took something from the public posts.
    _version("held"),  # The deletion of a private post that a fitted model holds.
    _version("erased"),  # Any deletion.
    # The version up to which each step of a refit has come.
    _version("claimed"),  # Read by a refit.
    _version("fitted"),  # Part of the stored model.
    _version("settled"),  # Part of the model file too, with nothing left to do.
    _version("scrubbed"),  # Gone from the database's free space.
    # The stored model, and the model file that matches it, by their digests.
    sa.Column("model", sa.Text),
    sa.Column("stand_in", sa.Boolean, nullable=False, default=False),
    sa.Column("file", sa.Text),
    # The lease that lets one worker at a time refit. Its holder keeps raising the heartbeat.
    sa.Column("holder", sa.Text),
    _version("heartbeat"),
    # How the refits went.
    _version("refits"),
    _version("failures"),
    sa.Column("finished", sa.Double),
    sa.Column("seconds", sa.Double),
    sa.Column("error", sa.Text),
)

# `owner` and `resource` are digests of the ids. A row without a `body` records a deletion, so it
# names nobody. Where one of its digests is empty, it covers all posts that have the other.
posts = sa.Table(
    "tagweave_posts",
    metadata,
    sa.Column("owner", sa.String(32), primary_key=True),
    sa.Column("resource", sa.String(32), primary_key=True, index=True),
    sa.Column("version", sa.BigInteger, nullable=False, index=True),
    # The version at which the post first appeared. For a deletion, null if no model had the post.
    sa.Column("created", sa.BigInteger),
    sa.Column("origin", sa.String(8), nullable=False),
    sa.Column("private", sa.Boolean, nullable=False),
    sa.Column("body", sa.Text),
)

# A row's origin decides what happens to it when another model file is taken in.
SERVICE = "service"  # It was written through the service, and stays as it is.
FILE = "file"  # It came from a model file, and goes with that file.
UNKNOWN = "unknown"  # It may be either. It stays, in the new file's form if that has it.

# Renamings that the next refit must make in the model's vocabulary.
renamings = sa.Table(
    "tagweave_renamings",
    metadata,
    sa.Column("version", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("body", sa.Text, nullable=False),
)

# The stored model's file, in pieces, because both databases limit the size of a value.
pieces = sa.Table(
    "tagweave_model",
    metadata,
    sa.Column("place", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# Model files that hold nothing new: those that were taken in, and those that a refit made.
files = sa.Table(
    "tagweave_files",
    metadata,
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("seed", sa.Boolean, primary_key=True),
)
