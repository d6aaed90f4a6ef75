"""Runs a program on a pseudo-terminal of its own, or on none, and prints what it showed.

Usage: terminal.py STEPS PROGRAM ARGUMENT...
STEPS is JSON: null for no terminal, else pairs of text to wait for and keys to type.
"""

import json
import os
import pty
import signal
import sys

signal.alarm(120)
steps = json.loads(sys.argv[1])
if steps is None:
    os.setsid()
    os.execv(sys.argv[2], sys.argv[2:])

child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[2], sys.argv[2:])

screen, seen = b"", 0
while True:
    while steps and (found := screen.find(steps[0][0].encode(), seen)) >= 0:
        text, keys = steps.pop(0)
        seen = found + len(text)
        os.write(terminal, keys.encode())
    try:
        shown = os.read(terminal, 4096)
    except OSError:  # How Linux says that the program has closed its side.
        break
    if not shown:
        break
    screen += shown
sys.stdout.buffer.write(screen)
sys.exit(1 if os.waitpid(child, 0)[1] or steps else 0)
