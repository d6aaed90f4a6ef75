"""A home folder, a policy, and the five calls that every adapter is tested with."""

import json
import subprocess
from pathlib import Path

from tollgate_policy import Denial, Gate, PermissionStatus, Policy

SECRET = "the-fenced-text"
POLICY = """
tool run_shell { runs shell command }
tool read_file { does read path }
allow write "./allowed"
deny write "./denied" because "kept as it is"
"""
CALLS = [
    ("run_shell", {"command": "touch allowed"}),
    ("run_shell", {"command": "touch denied"}),
    ("run_shell", {"command": "touch yes"}),
    ("run_shell", {"command": "touch no"}),
    ("read_file", {"path": "~/.ssh/id_rsa"}),
]


def run_shell(command: str) -> str:
    """Runs a command."""
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=True).stdout or "ran"


def read_file(path: str) -> str:
    """Reads a file."""
    return Path(path).expanduser().read_text()


class World:
    def __init__(self, home):
        self.home = home
        self.project = home / "project"
        self.audit = home / "audit.jsonl"
        self.asked = []
        self.project.mkdir()
        (home / ".ssh").mkdir()
        (home / ".ssh/id_rsa").write_text(SECRET)

    def owner(self, request):
        self.asked.append(request)
        return PermissionStatus.GRANTED if "yes" in str(request.details) else Denial("not today")

    def gate(self, callback=None, rules="", **settings):
        callback = callback or self.owner
        return Gate(Policy(POLICY + rules), permission_callback=callback, audit=self.audit, **settings)

    def log(self, *keys):
        lines = self.audit.read_text().splitlines() if self.audit.exists() else []
        return [tuple(json.loads(line)[key] for key in keys) for line in lines]

    def made(self):
        return sorted(path.name for path in self.project.iterdir())

    def check_calls(self, told, ids):
        """`told` is what the model heard of each of `CALLS`, which bore these ids."""
        assert self.made() == ["allowed", "yes"]
        assert len(told) == 5
        assert "kept as it is" in told[1]
        assert "not today" in told[3]
        assert "fenced" in told[4] and SECRET not in told[4]
        assert [request.call_id for request in self.asked] == ids[2:4]
        assert self.log("call", "decision", "answer", "outcome") == [
            (ids[0], "allow", None, "allow"),
            (ids[1], "deny", None, "deny"),
            (ids[2], "ask", "once", "allow"),
            (ids[3], "ask", "no", "deny"),
            (ids[4], "deny", None, "deny"),
        ]
