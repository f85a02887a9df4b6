"""Refitting in a process of its own, which leaves the server its interpreter lock.

That process writes only a draft, never the model file, and ends when its server does.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import tagweave as tw
from tagweave_plugins.service.store import Changes


def fit(model: Path, changes: Changes, draft: Path, cancelled: threading.Event) -> None:
    """Write to `draft` the model in the file `model`, refitted with these changes."""
    command = [sys.executable, "-P", "-m", __name__, str(model), str(draft)]
    environment = os.environ | {"TAGWEAVE_THREADS": str(max(tw.threads() - 1, 1))}
    with (
        tempfile.TemporaryFile(dir=draft.parent) as output,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, bufsize=0
        ) as process,
    ):
        assert process.stdin
        with suppress(BrokenPipeError), open(process.stdin.fileno(), "w", closefd=False) as pipe:
            print(json.dumps(changes), file=pipe)
        while process.poll() is None:
            if cancelled.wait(0.05):
                process.kill()
                process.wait()
        if process.returncode < 0:
            raise tw.TagweaveError(f"its process was ended by signal {-process.returncode}")
        if process.returncode:
            output.seek(0)
            lines = output.read().decode(errors="replace").strip().splitlines()
            raise tw.TagweaveError(lines[-1] if lines else f"exit status {process.returncode}")


def _end_with_the_server() -> None:
    # The server holds the pipe open and sends nothing more, so this returns only when it is gone.
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main(model: str, draft: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    changes = Changes(*json.loads(sys.stdin.readline()))
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        changes.applied_to(tw.load(model)).save(draft)
    except tw.TagweaveError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
