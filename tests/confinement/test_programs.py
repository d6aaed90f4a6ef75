"""Real programs, the process's own surroundings, and what happens when things go wrong."""

import fcntl
import json
import os
import platform
import pty
import select
import signal
import subprocess
import termios

from world import SECRET, USER, Case, finish, wait_until

# A background job starts with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Builds(Case):
    def test_make_with_a_c_compiler(self):
        world = self.world()
        world.write("main.c", '#include <stdio.h>\nint main(void) { puts("built"); }\n')
        world.write("Makefile", "test: main\n\t@./main\nmain: main.c\n\t@cc -o $@ $<\n")
        self.assertEqual(self.passes(world.run("make -j2"), "built\n").stderr, "")

    def test_cargo_test(self):
        world = self.world()
        world.write("~/.cargo/credentials.toml", "")
        world.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
        world.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n")
        self.assertIn("1 passed", self.passes(world.run("cargo test --lib")).stdout)

    def test_npm_install_and_test(self):
        world = self.world()
        world.write("~/.npmrc", "")
        world.write("tool/package.json", '{"name": "tool", "version": "1.0.0", "bin": {"tool": "tool.js"}}')
        world.write("tool/tool.js", "#!/usr/bin/env node\nconsole.log('tested')\n")
        world.write("package.json", '{"scripts": {"test": "tool"}, "dependencies": {"tool": "file:tool"}}')
        self.passes(world.run("npm install --offline --no-audit"))
        self.passes(world.run("npm test --silent"), "tested\n")


class Process(Case):
    def test_status_and_streams_pass_through(self):
        world = self.world()
        process = world.start(["tollgate", "run", "-c", "cat; echo err >&2; exit 7"], stdin=subprocess.PIPE)
        result = finish(process, "in\n")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (7, "in\n", "err\n"))
        self.assertEqual(world.call(world.script("kill -TERM $$")).returncode, -signal.SIGTERM)
        self.assertEqual(world.call(["tollgate", "run", "--", "no-such-program"]).returncode, 127)

    def test_streams_that_go_to_one_place_keep_their_order(self):
        result = self.world().run("for i in 1 2 3; do echo $i; echo $i >&2; done", stderr=subprocess.STDOUT)
        self.passes(result, "1\n1\n2\n2\n3\n3\n")

    def test_a_stream_that_is_a_file_outside_can_be_opened_again(self):
        world = self.world()
        world.outside("tollgate run -c 'cat /dev/stdin > /dev/stdout' < ~/notes/a > ~/notes/b")
        self.assertEqual(world.read("~/notes/b"), "old\n")
        world.outside("! tollgate run -c 'echo x > /dev/stdin' < ~/notes/a")
        self.assertEqual(world.read("~/notes/a"), "old\n")

    def test_a_signal_reaches_the_command(self):
        world = self.world()
        process = world.start(world.script("trap 'echo got; kill $!; exit 5' TERM; sleep 60 & echo ready; wait"))
        process.stdout.readline()
        process.terminate()
        result = finish(process)
        self.assertEqual((result.returncode, result.stdout), (5, "got\n"))

    def on_terminal(self, world, words):
        ours, theirs = pty.openpty()
        os.fchown(theirs, USER.pw_uid, -1)
        control = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        process = world.start(words, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True, preexec_fn=control)
        os.close(theirs)
        self.addCleanup(os.close, ours)
        return process, ours

    def read_until(self, terminal, words):
        text = ""
        while words not in text:
            self.assertTrue(select.select([terminal], [], [], 30)[0], text)
            text += os.read(terminal, 1000).decode()
        return text

    def test_a_terminal_and_ctrl_c(self):
        world = self.world()
        world.write("ask.py", (
            "import os, pty, signal, time\n"
            "count = []\n"
            "signal.signal(signal.SIGINT, lambda *_: count.append(1))\n"
            "pty.openpty()\n"
            "print('got', open('/dev/tty').readline().strip(), os.isatty(1), os.isatty(2), 'ready', flush=True)\n"
            "while not count: time.sleep(0.01)\n"
            "time.sleep(0.3)\n"
            "print(len(count), 'interrupt', flush=True)\n"
        ))
        process, terminal = self.on_terminal(world, ["tollgate", "run", "--", "python3", "ask.py"])
        os.write(terminal, b"word\n")
        self.assertIn("got word True True", self.read_until(terminal, "ready"))
        os.write(terminal, b"\x03")
        self.assertIn("1 interrupt", self.read_until(terminal, "interrupt"))
        self.assertEqual(process.wait(30), 0)

        process, terminal = self.on_terminal(world, ["tollgate", "run", "-c", "echo ready; sleep 60"])
        self.read_until(terminal, "ready")
        os.write(terminal, b"\x03")
        self.assertEqual(process.wait(30), -signal.SIGINT)

    def test_an_interactive_shell_has_job_control_and_gives_the_terminal_back(self):
        world = self.world()
        caller = ["sh", "-c", 'tollgate run -- bash --norc -i; echo back$?; read word; echo "read $word"']
        process, terminal = self.on_terminal(world, caller)
        os.write(terminal, b"sh -c 'echo $((6 * 7)); exec sleep 60'\n")
        self.read_until(terminal, "42")
        os.write(terminal, b"\x03")
        os.write(terminal, b"exit 0\n")
        self.read_until(terminal, "back0")
        os.write(terminal, b"this\n")
        self.read_until(terminal, "read this")
        self.assertEqual(process.wait(30), 0)

    def test_it_cannot_type_into_the_terminal(self):
        # Many kernels refuse this themselves, with EIO. The filter comes first, with EPERM.
        script = """python3 -c '
import fcntl, termios
try: fcntl.ioctl(0, termios.TIOCSTI, b" ")
except PermissionError: exit(9)
except OSError: pass'"""
        for confined in [False, True]:
            world = self.world()
            process, _ = self.on_terminal(world, world.script(script, confined=confined))
            self.assertEqual(process.wait(30), 9 if confined else 0)

    def test_keyrings_and_io_uring_are_shut_off(self):
        keyctl = {"x86_64": 250, "aarch64": 219}[platform.machine()]
        for number in [keyctl, 425]:
            call = f"c = ctypes.CDLL(None, use_errno=True); c.syscall({number}, 0, 0, 0)"
            self.stopped(f"python3 -c 'import ctypes, errno; {call}; exit(ctypes.get_errno() == errno.EPERM)'")

    def test_it_has_no_privileges_and_gains_none(self):
        world = self.world()
        self.passes(world.call(world.script("grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status | cut -f2 | uniq")), "0" * 16 + "\n")
        self.stopped("unshare -U true")
        self.stopped("echo 100 > /proc/self/oom_score_adj")

    def test_other_processes_are_out_of_reach(self):
        world = self.world()
        other = world.start(["sleep", "60"])
        self.addCleanup(lambda: (other.kill(), finish(other)))
        self.stopped(f"kill -0 {other.pid}")
        self.stopped(f"cat /proc/{other.pid}/environ")

    def test_other_devices_are_closed(self):
        subprocess.run(["mknod", "-m", "666", "/dev/dummy", "c", "1", "5"], check=True)
        self.addCleanup(os.unlink, "/dev/dummy")
        # The jail's own /dev has `nodev`.
        subprocess.run(["mount", "-o", "remount,bind,dev", "/dev"], check=True)
        self.stopped("head -c1 /dev/dummy", says=['`allow write "/dev/dummy"`'])
        world = self.world('allow write "/dev/dummy"\n')
        self.passes(world.run("head -c1 /dev/dummy"), "\0")

    def test_credentials_are_removed_from_the_environment(self):
        for name, value in [("GITHUB_TOKEN", SECRET), ("npm_token", SECRET), ("SSH_AUTH_SOCK", "/a"), ("INDEX", f"https://me:{SECRET}@pkg.test/")]:
            world = self.stopped(f"printenv {name}", prepare=lambda world: world.variables.update({name: value, "KEPT": "1"}))
            self.assertNotIn(SECRET, world.call(world.script("cat /proc/*/environ /proc/*/task/*/environ || true")).stdout)
        self.passes(world.run("echo $KEPT"), "1\n")

    def test_what_is_left_running_is_stopped_and_reported(self):
        world = self.world()
        self.assertIn("left running", self.passes(world.run("sleep 300 &")).stderr)


class Leftovers(Case):
    def test_twenty_runs_at_once_leave_nothing(self):
        world = self.world()
        world.write("~/.cache/old", "warm\n")
        before = world.files()
        script = "cat ~/.cache/old; echo x > ~/.cache/new; sleep 0.$((RANDOM % 4)); mkdir -p .claude; ! touch .claude/a 2>/dev/null"
        for process in [world.start(world.script(script)) for _ in range(20)]:
            self.assertEqual(self.passes(finish(process), "warm\n").stderr, "")
        self.assertEqual(world.files(), before)

    def test_a_killed_run_leaves_nothing(self):
        for kill in [os.kill, os.killpg]:
            world = self.world()
            before = world.files()
            process = world.start(world.script("echo x > .mcp.json; sleep 0.1; echo ready; sleep 300"), start_new_session=True)
            process.stdout.readline()
            self.assertIn(".tollgate", world.files())
            kill(process.pid, signal.SIGKILL)
            finish(process)
            wait_until(lambda: world.files() == sorted([*before, ".mcp.json.tollgate-aside"]))

    def test_the_next_run_removes_a_placeholder_and_not_the_owners_folder(self):
        world = self.world()
        world.outside("mkdir -m 1755 .codex; mkdir .gemini")
        self.passes(world.call(world.script("true")))
        self.assertEqual((world.path(".codex").exists(), world.path(".gemini").exists()), (False, True))


class Refusing(Case):
    def starts_nothing(self, world, words, code, says, **options):
        before = world.files()
        result = world.call([*words, "tollgate", "run", "-c", "touch started"], **options)
        self.assertEqual(result.returncode, code, result)
        self.assertIn(says, result.stderr)
        self.assertEqual(world.files(), before)

    def test_what_the_policy_denies_is_not_run(self):
        self.starts_nothing(self.world('deny run touch because "not here"\n'), [], 1, "not here")

    def test_a_failed_step_of_the_set_up_starts_nothing(self):
        world = self.world()
        for call, when in [
            ("unshare", "1"), ("unshare", "1+"), ("mount", "1"), ("mount", "3"), ("open_tree", "2"), ("move_mount", "1"),
            ("move_mount", "12"), ("landlock_create_ruleset", "1+"), ("landlock_add_rule", "5"),
            ("landlock_restrict_self", "1"), ("seccomp", "1"), ("capset", "1"), ("bind", "1"), ("chdir", "1"),
        ]:
            with self.subTest(call, when=when):
                strace = ["strace", "-f", "-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:error=EPERM:when={when}"]
                self.starts_nothing(world, strace, 2, "cannot confine the command")
        self.passes(world.call(["strace", "-f", "-o", "/dev/null", "tollgate", "run", "-c", "touch started"]))
        self.assertTrue(world.path("started").exists())

    def test_a_folder_as_a_stream_starts_nothing(self):
        world = self.world()
        self.starts_nothing(world, ["bash", "-c", '"$@" < ~', "-"], 2, "a standard stream is a folder")

    def test_the_trial_says_why_not(self):
        world = self.world()
        self.passes(world.call(["tollgate", "--confine-trial"]), "confinement works here\n")
        nested = world.run("tollgate --confine-trial")
        self.assertEqual(nested.returncode, 2)
        self.assertIn("user namespaces", nested.stdout)

    def test_explain_prints_the_plan_and_runs_nothing(self):
        world = self.world()
        text = self.passes(world.run("touch started", "--explain")).stdout
        self.assertRegex(text, r"Hidden\n(  .*\n)*  .*/project/secrets: `fence .*test.policy:2\): dummy credentials")
        plan = json.loads(self.passes(world.run("git commit -m x", "--explain", "--json")).stdout)
        self.assertEqual((plan["version"], plan["repository_is_writable"]), (1, True))
        self.assertFalse(world.path("started").exists())
