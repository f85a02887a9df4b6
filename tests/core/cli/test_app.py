import os
import subprocess
import sys

import tagweave as tw
from helpers import post


def test_tags_that_the_outputs_encoding_lacks_are_escaped(tmp_path):
    tw.train([post("u", "r", "猫 café")], "popular").save(tmp_path / "m.tw")
    run = subprocess.run(
        [sys.executable, "-c", "from tagweave.cli.app import main; main()", "suggest", "m.tw"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        check=True,
    )
    assert "\\u732b" in run.stdout
    assert "café" in run.stdout
