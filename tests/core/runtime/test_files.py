import os
import signal
import subprocess
import sys

import pytest

import tagweave as tw
from helpers import POSTS, write_jsonl

STOPPED_WHILE_SAVING = """
import os, signal, sys
from tagweave.cli.app import main
if sys.argv.pop() == "named":
    os.O_TMPFILE = os.O_DIRECTORY  # What a system without such files makes of the flag.
number = int(sys.argv.pop())
os.fsync = lambda _: signal.raise_signal(number)
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
@pytest.mark.parametrize(
    ("stop", "draft", "status"),
    [("SIGTERM", "named", 143), ("SIGHUP", "named", 129), ("SIGKILL", "nameless", -9)],
)
def test_a_signal_leaves_no_draft(tmp_path, stop, draft, status):
    posts = write_jsonl(tmp_path / "posts.jsonl", POSTS)
    arguments = ["train", posts, "-r", "popular", "-o", tmp_path / "m.tw"]
    number = str(int(getattr(signal, stop)))
    run = subprocess.run(
        [sys.executable, "-c", STOPPED_WHILE_SAVING, *arguments, number, draft],
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    assert (run.returncode, list(tmp_path.iterdir())) == (status, [posts])
    assert b"Traceback" not in run.stderr


@pytest.mark.parametrize("nameless", [True, False])
@pytest.mark.parametrize("mode", [0o666, 0o640, 0o400])
def test_a_replaced_file_keeps_its_permissions(tmp_path, monkeypatch, mode, nameless):
    if not nameless:
        monkeypatch.setattr(os, "O_TMPFILE", 0, raising=False)
    (path := tmp_path / "file").touch()
    path.chmod(mode)
    with tw.atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("command", ["train", "convert"])
@pytest.mark.parametrize("output", ["export/deep/posts.jsonl", "link.jsonl"])
def test_no_output_replaces_a_file_of_an_input_folder(cli, tmp_path, command, output):
    (tmp_path / "export/deep").mkdir(parents=True)
    posts = write_jsonl(tmp_path / "export/deep/posts.jsonl", POSTS)
    (tmp_path / "link.jsonl").symlink_to(posts)
    before = posts.read_bytes()
    refusal = cli(command, tmp_path / "export", "-o", tmp_path / output, status=2)
    assert "part of the input" in refusal.stderr
    assert posts.read_bytes() == before


def test_a_model_may_be_trained_again_into_its_input_folder(cli, tmp_path):
    write_jsonl(tmp_path / "posts.jsonl", POSTS)
    for _ in range(2):
        cli("train", tmp_path, "-r", "popular", "-o", tmp_path / "model.tw")
    assert tw.load(tmp_path / "model.tw").post_count == len(POSTS)
