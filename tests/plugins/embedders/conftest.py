import os
import subprocess
import sys

import pytest

# Refuses every connection and look-up of a name, and lists what was tried on the way out.
_WITHOUT_NETWORK = """
import atexit, sys
tried = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        tried.append(arguments)
        raise OSError("no network")
sys.addaudithook(refuse)
atexit.register(lambda: print("tried:", tried))
import tagweave as tw
"""


@pytest.fixture
def without_network():
    """Runs a program with no network and no setting against telemetry, and returns its output."""

    def run(program, **settings):
        inherited = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k}
        command = [sys.executable, "-c", _WITHOUT_NETWORK + program]
        done = subprocess.run(command, env=inherited | settings, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run
