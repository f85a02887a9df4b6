import sqlite3
from contextlib import closing

import pytest

import tagweave as tw


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "my links?.db")) as connection:
        connection.executescript(
            """
            CREATE TABLE bookmarks (id, URL, metadata, tags, "desc", icon);
            INSERT INTO bookmarks VALUES (1, 'http://a', 'Rye', ',rye bread,', 'Dark', x'ff');
            CREATE TABLE settings (name, value);
            """
        )
    return path


def test_the_one_table_with_tags_needs_no_query(database, rows):
    (post,) = rows(database)
    assert (post["resource"], post["title"], post["tags"]) == ("http://a", "Rye", ["rye bread"])


def test_a_query_and_a_url(database, cli, tmp_path):
    sql = "SELECT URL, 'x' AS tag FROM bookmarks;"
    assert tw.read(database, sql=sql).labels.tolist() == ["x"]
    cli("train", f"sqlite:///{database}", "--sql", sql, "-r", "popular", "-o", tmp_path / "m.tw")
    assert [tag for tag, _ in tw.load(tmp_path / "m.tw").suggest()] == ["x"]


def test_without_a_query_the_tables_are_named(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE notes (title, tags)")
    with pytest.raises(tw.DataError, match=r"--sql .* bookmarks, settings, notes"):
        tw.read(database)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM bookmarks",
        "SELECT 1; DROP TABLE bookmarks",
        "VACUUM INTO '{}/copy.db'",
        "SELEC",
    ],
)
def test_nothing_is_written(database, tmp_path, sql):
    before = database.read_bytes()
    with pytest.raises(tw.DataError, match="cannot read"):
        tw.read(database, sql=sql.format(tmp_path))
    assert (list(tmp_path.iterdir()), database.read_bytes()) == ([database], before)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ada:s3cret@/posts?host={}", "cannot read postgresql:///posts"),
        ("postgresql:///posts?host={}&password=s3cret@1", "cannot read postgresql:///posts"),
        ("postgresql://ada:s3cret@:port/posts", "not a valid URL"),
        ("postgresql://ada:a@s3cret@:port/posts", "not a valid URL"),
        ("ftp://ada:s3cret@/posts.csv", "download"),
    ],
)
def test_a_password_is_never_shown(cli, tmp_path, url, message):
    said = cli("stats", url.format(tmp_path), "--sql", "SELECT 1", status=2).output
    assert message in said
    assert "s3cret" not in said


@pytest.mark.slow
def test_postgresql_is_only_read(postgres):
    url = postgres.new_database()
    sql = "SELECT gen_random_uuid() AS uuid, ARRAY['a b', '5%', ':c'] AS tags, now() AS created;"
    assert tw.read(url, sql=sql).labels.tolist() == ["5%", ":c", "a b"]
    for sql in "CREATE TABLE t ()", "SELECT 1; COMMIT; BEGIN READ WRITE", "SELECT 1 INTO t":
        with pytest.raises(tw.DataError, match="cannot read"):
            tw.read(url, sql=sql)
