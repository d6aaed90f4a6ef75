"""Stands in for `codex app-server`, and is steered by the client through the proxy.

It writes the text of a line `say TEXT`, dies at `exit`, and reports any other line as `heard LINE`, also
into the file `heard`. With the argument `stubborn` it outlives its input, as does a child of its own.
"""

import subprocess
import sys
import time

is_stubborn = "stubborn" in sys.argv
if is_stubborn:
    subprocess.Popen(["sleep", "30"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
with open("heard", "wb", buffering=0) as heard:
    for line in sys.stdin.buffer:
        if line == b"exit\n":
            sys.exit(7)
        if not line.startswith(b"say "):
            heard.write(line)
        sys.stdout.buffer.write(line[4:] if line.startswith(b"say ") else b"heard " + line)
        sys.stdout.buffer.flush()
if is_stubborn:
    time.sleep(30)
