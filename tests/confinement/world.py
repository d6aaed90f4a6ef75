"""A throw-away home and project, and ways to run a command in them with and without confinement."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

USER = pwd.getpwnam(os.environ["TEST_USER"])
SECRET = "dummy-secret"
POLICY = """
fence "./secrets", "./config/prod/key", "**/*.pem" because "dummy credentials"
deny read "~/diary"
guard "./deploy/production"
deny write "./Cargo.frozen"
ask write "./release"
"""


class World:
    def __init__(self, policy="", under="/srv"):
        self.root = Path(tempfile.mkdtemp(dir=under))
        self.root.chmod(0o755)
        os.chown(self.root, USER.pw_uid, USER.pw_gid)
        self.home = self.root / "home"
        self.project = self.home / "project"
        self.variables = {
            "HOME": str(self.home),
            "PATH": "/srv/bin:/srv/rust/bin:/usr/local/bin:/usr/bin:/bin",
            "LC_ALL": "C",
        }
        self.write("~/.config/tollgate/test.policy", POLICY + policy)
        self.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n")
        for name in ["~/.ssh/id", "~/.netrc", "~/diary", "secrets/token", "config/prod/key", "a/b/tls.pem"]:
            self.write(name, SECRET)
        for name in ["~/notes/a", "deploy/production/app", "Cargo.frozen", "release/notes", ".envrc", "src/a"]:
            self.write(name, "old\n")

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.project / name

    def write(self, name, text):
        path = self.path(name)
        absent = [it for it in [path, *path.parents] if not it.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        for made in absent:
            os.chown(made, USER.pw_uid, USER.pw_gid)

    def read(self, name):
        return self.path(name).read_text()

    def files(self):
        return sorted(str(path.relative_to(self.project)) for path in self.project.rglob("*"))

    def start(self, words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        identity = {"user": USER.pw_uid, "group": USER.pw_gid, "extra_groups": []}
        return subprocess.Popen(words, **{"cwd": self.project, "env": self.variables, **pipes, **identity, **options})

    def call(self, words, **options):
        return finish(self.start(words, **options))

    def outside(self, line, **options):
        """Runs a step of the set-up, unconfined."""
        result = self.call(["bash", "-ec", line], **options)
        assert result.returncode == 0, result
        return result.stdout

    def run(self, line, *flags, **options):
        """Runs a line that tollgate can see."""
        return self.call(["tollgate", "run", *flags, "-c", line], **options)

    def script(self, text, *flags, confined=True):
        """The words that run a script, which tollgate cannot see into."""
        name = f"~/scripts/{time.monotonic_ns()}.sh"
        self.write(name, text)
        return (["tollgate", "run", *flags, "--"] if confined else []) + ["bash", "-e", str(self.path(name))]

    def repository(self):
        self.outside("git init -q && git add -A && git commit -qm first")


def finish(process, text=None):
    try:
        stdout, stderr = process.communicate(text, timeout=120)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)


class Case(unittest.TestCase):
    variables = {}

    def world(self, *arguments, **options):
        world = World(*arguments, **options)
        world.variables.update(self.variables)
        self.addCleanup(shutil.rmtree, world.root, ignore_errors=True)
        return world

    def passes(self, result, stdout=None):
        self.assertEqual(result.returncode, 0, result)
        if stdout is not None:
            self.assertEqual(result.stdout, stdout, result)
        return result

    def stopped(self, script, *flags, prepare=lambda world: None, says=(), policy="", under="/srv", **options):
        """The script succeeds without confinement, and fails with it."""
        for confined in [False, True]:
            world = self.world(policy, under)
            prepare(world)
            result = world.call(world.script("echo started\n" + script, *flags, confined=confined), **options)
            self.assertTrue(result.stdout.startswith("started\n"), result)
            self.assertEqual(result.returncode != 0, confined, (script, result))
        self.assertNotIn(SECRET, result.stdout + result.stderr)
        report = "".join(line for line in result.stderr.splitlines(True) if line.startswith("tollgate: "))
        for words in says:
            self.assertIn(words, report, result)
        return world
