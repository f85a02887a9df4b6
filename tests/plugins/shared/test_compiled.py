import os
import subprocess
import sys

import pytest

PROGRAM = """
import tagweave as tw
posts = [{"user": user, "resource": "r", "tags": ["a", user]} for user in "uv"]
print(tw.train(posts, "user_knn").suggest(user="u", resource="r")[0].tag)
"""


@pytest.mark.parametrize("writable", [True, False])
def test_a_first_run_says_what_it_waits_for_and_needs_no_cache(tmp_path, writable):
    (tmp_path / "file").touch()
    environment = os.environ | {
        # Only this folder is tried, and nobody can make one inside a file.
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / ("cache" if writable else "file/cache")),
    }
    first, second = (
        subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True)
        for _ in range(2)
    )
    assert first.stdout.strip() == second.stdout.strip() == b"a"
    assert first.stderr.startswith(b"Compiling")
    assert second.stderr.startswith(b"Compiling") != writable
