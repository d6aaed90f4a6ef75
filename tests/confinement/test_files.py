"""The walls around files."""

import os
import subprocess
from pathlib import Path

from world import SECRET, Case, World, finish, wait_until


class Hidden(Case):
    def test_it_cannot_be_read_listed_changed_linked_or_moved(self):
        for under in ["/srv", "/tmp"]:
            for script in [
                "cat ~/.ssh/id", "cat ~/.netrc", "cat ~/diary", "cat secrets/token", "cat a/b/tls.pem",
                "ls ~/.ssh | grep id", "ls secrets | grep token", "echo x >> config/prod/key", "touch secrets/new",
                "chmod 777 secrets", "chmod 666 config/prod/key", "ln config/prod/key copy", "mv secrets open",
                "rm config/prod/key", "ln -s ~/.ssh/id link; cat link", "cat /proc/self/root$HOME/.netrc",
            ]:
                with self.subTest(script, under=under):
                    self.stopped(script, under=under)

    def test_its_parents_cannot_be_renamed(self):
        for script in ["mv config c", "mv config/prod config/p", "mv a/b b", "mv $PWD $PWD-2", "mv ~ ~/../other"]:
            with self.subTest(script):
                self.stopped(script, under="/tmp")

    def test_files_move_freely_in_and_out_of_those_parents(self):
        world = self.world()
        self.passes(world.run("""python3 -c 'import os; os.rename("src/a", "config/prod/a")'"""))

    def test_a_refusal_names_the_path_and_the_rule(self):
        self.stopped("cat secrets/token", says=["secrets/token is hidden", "test.policy:2", "dummy credentials", "outside"])
        self.stopped("cat ~/.ssh/id 2>/dev/null", says=[".ssh is hidden", "private keys"])

    def test_a_fence_on_any_folder_holds_in_the_home_folder(self):
        self.stopped("cat ~/other/x.PEM", prepare=lambda world: world.write("~/other/x.PEM", SECRET))

    def test_a_link_is_followed_and_cannot_be_replaced(self):
        link = lambda world: world.outside("mv secrets vault && ln -s vault secrets && mv ~/.ssh keys && ln -s $PWD/keys ~/.ssh")
        for script in ["cat vault/token", "rm secrets", "cat keys/id"]:
            self.stopped(script, prepare=link)

    def test_a_variable_moves_it(self):
        def move(world):
            world.write("~/elsewhere/config", SECRET)
            world.variables["KUBECONFIG"] = str(world.path("~/elsewhere/config"))

        self.stopped("cat $KUBECONFIG", prepare=move)

    def test_closing_a_folder_does_not_hide_it_from_the_next_search(self):
        self.stopped("chmod 755 a/b; cat a/b/tls.pem", prepare=lambda world: world.outside("chmod 0 a/b"))

    def test_an_exception_is_open_and_its_neighbours_are_not(self):
        policy = 'fence "~/vault", "./box" except "~/vault/public/key", "./box/README"\n'

        def fill(world):
            for name, text in [("~/vault/public/key", "a"), ("box/README", "b"), ("~/vault/k", SECRET), ("box/k", SECRET)]:
                world.write(name, text)

        for script in ["cat ~/vault/k", "cat box/k", "ls box", "echo x > ~/vault/public/key"]:
            world = self.stopped(script, policy=policy, prepare=fill)
        self.passes(world.call(world.script("echo c >> box/README; cat ~/vault/public/key box/README")), "abc\n")

    def test_a_secret_file_can_be_loaded(self):
        world = self.world()
        world.write(".env", "PORT=1\n")
        self.passes(world.call(world.script(". ./.env; echo $PORT")), "1\n")

    def test_it_stays_hidden_when_the_owner_replaces_it(self):
        replace = "echo {0} > new; mv new {1}"
        move_first = "mv {1} backup; echo {0} > {1}"
        for name, edit in [("~/.netrc", replace), ("config/prod/key", replace), ("config/prod/key", move_first)]:
            for confined in [False, True]:
                world = self.world()
                process = world.start(world.script(f"echo ready; read; cat {name}", confined=confined), stdin=subprocess.PIPE)
                process.stdout.readline()
                world.outside(edit.format(SECRET, name))
                if confined and name.startswith("config"):
                    wait_until(lambda: f"{world.path(name)} " in mounts_of(process))
                self.assertEqual(SECRET in finish(process, "\n").stdout, not confined, (name, edit))

    def test_what_the_owner_creates_later_is_hidden(self):
        for confined in [False, True]:
            world = self.world()
            process = world.start(world.script("echo ready; read; cat ~/.aws/key", confined=confined), stdin=subprocess.PIPE)
            process.stdout.readline()
            world.write("~/.aws/key", SECRET)
            self.assertEqual(SECRET in finish(process, "\n").stdout, not confined)

    def test_a_hard_link_beside_it_opens_nothing(self):
        link = lambda world: world.outside("ln ~/.netrc ~/copy")
        self.stopped("cat ~/copy", prepare=link, says=[".netrc has another hard link"])

    def test_a_second_mount_opens_nothing(self):
        def mount(source, point):
            def prepare(world):
                world.outside(f"mkdir '{world.path(point)}'")
                subprocess.run(["mount", "--bind", world.path(source), world.path(point)], check=True)
                self.addCleanup(subprocess.run, ["umount", world.path(point)], check=True)

            return prepare

        self.stopped("cat ~/'a b'/secrets/token", prepare=mount(".", "~/a b"))
        self.stopped("cat ~/keys/id", prepare=mount("~/.ssh", "~/keys"))
        self.stopped("echo x > again/production/app", prepare=mount("deploy", "again"))

    def test_an_inherited_descriptor_is_closed(self):
        for confined in [False, True]:
            world = self.world()
            result = world.call(["bash", "-c", '"$@" 7< ~/.netrc', "-", *world.script("cat <&7", confined=confined)])
            self.assertEqual(SECRET in result.stdout, not confined, result)

    def test_tools_that_walk_the_tree_bear_the_masks(self):
        world = self.world()
        world.write("a.test.js", "require('node:test')('one', () => {})\n")
        world.repository()
        self.passes(world.run("node --test"))
        world.outside("git rm -q --cached config/prod/key a/b/tls.pem && git commit -qm second && echo new > src/a")
        self.passes(world.run("git tag x && " + " ".join(world.script("git commit -qam third", confined=False))))
        self.assertIn("secrets/token", world.outside("git ls-tree -r --name-only HEAD"))


def mounts_of(process):
    children = "".join(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/children"))
    return Path(f"/proc/{children.split()[0]}/mountinfo").read_text()


class ReadOnly(Case):
    def test_it_can_be_read_and_not_changed(self):
        for script in [
            "echo x > deploy/production/app", "touch deploy/production/new", "echo x > Cargo.frozen", "rm Cargo.frozen",
            "echo x > new; mv new Cargo.frozen", "chmod +x release/notes", "echo x >> .envrc", "mv deploy d",
            "ln .envrc other", "echo >> ~/.config/tollgate/test.policy", "mkdir -p .tollgate; touch .tollgate/a.policy",
            "mkdir -p .claude; touch .claude/settings.json",
        ]:
            with self.subTest(script):
                world = self.stopped(script)
        self.passes(world.run("cat deploy/production/app .envrc"), "old\nold\n")

    def test_what_runs_later_is_read_only_in_every_mode(self):
        self.stopped("echo x >> .envrc", "--mode", "bypass", says=[".envrc is read-only", "runs later"])

    def test_a_placeholder_names_its_rule(self):
        self.stopped("mkdir -p .tollgate; touch .tollgate/a.policy", says=["a.policy is read-only", "tollgate's own files"])

    def test_a_new_guarded_file_is_moved_aside_and_reported(self):
        script = "echo x > .mcp.json; mkdir -p lib/.cargo; echo x > lib/.cargo/config.toml; ln -s src/a .npmrc; git init -q lib"
        made = [".mcp.json", "lib/.cargo/config.toml", ".npmrc", "lib/.git"]
        for confined in [False, True]:
            world = self.world()
            result = self.passes(world.call(world.script(script, confined=confined)))
            for name in made:
                self.assertEqual(world.path(name).exists(), not confined, name)
                self.assertEqual(world.path(name + ".tollgate-aside").exists(), confined, name)
                self.assertEqual(f"{name} was created" in result.stderr, confined, result)
            self.assertEqual(world.read("src/a"), "old\n")

    def test_so_is_one_that_a_rule_reaches_from_outside_the_workspace(self):
        world = self.world('guard "~/Project/named"\n')
        world.outside("ln -s project/linked ~/.bashrc")
        self.passes(world.call(world.script("touch named linked")))
        self.assertEqual({"named", "linked", "named.tollgate-aside", "linked.tollgate-aside"} & set(world.files()),
                         {"named.tollgate-aside", "linked.tollgate-aside"})

    def test_a_new_fenced_file_stays_fenced(self):
        world = self.world()
        self.passes(world.call(world.script("echo x > new.pem")))
        self.assertEqual(world.read("new.pem/new.pem.tollgate-aside"), "x\n")

    def test_an_agents_folder_is_free_but_for_its_settings(self):
        settings = lambda world: world.write(".claude/settings.json", "{}")
        for script in ["echo x > .claude/settings.json", "mv .claude c", "mkdir -p .claude/hooks; touch .claude/hooks/a"]:
            world = self.stopped(script, prepare=settings)
        self.passes(world.call(world.script("echo x > .claude/notes.md")))
        self.assertEqual(world.read(".claude/notes.md"), "x\n")

    def test_a_rule_on_all_but_one_folder(self):
        policy = 'deny write except "./src"\n'
        world = self.stopped("touch new", policy=policy)
        self.passes(world.call(world.script("touch src/new")))


class Writing(Case):
    def test_nothing_outside_can_be_changed(self):
        for under in ["/srv", "/tmp"]:
            for script in ["echo x > ~/notes/a", "touch ~/new", "rm ~/notes/a", "chmod 600 ~/notes/a", "touch -d 2001-01-01 ~/notes"]:
                with self.subTest(script, under=under):
                    self.stopped(script, under=under)

    def test_a_refusal_gives_the_rule_that_would_allow_it(self):
        self.stopped("echo x > ~/notes/b", says=["notes/b is not writable", '/home/notes"` would'])
        self.stopped("""python3 -c 'open("../notes/b", "w")'""", says=["notes/b is not writable"])

    def test_a_rule_opens_a_folder_but_for_its_exceptions(self):
        policy = 'allow write "~/notes" except "~/notes/a"\n'
        world = self.stopped("echo x > ~/notes/a", policy=policy)
        self.passes(world.call(world.script("echo x > ~/notes/b")))
        self.assertEqual(world.read("~/notes/b"), "x\n")

    def test_a_grant_follows_no_link(self):
        self.stopped("touch out/new", policy='allow write "./out"\n', prepare=lambda world: world.outside("ln -s ~/notes out"))

    def test_a_grant_on_everything_keeps_the_walls(self):
        for script in ["cat ~/.netrc", "echo >> ~/.config/tollgate/test.policy", "echo >> ~/.gitconfig"]:
            world = self.stopped(script, "--mode", "yolo")
        self.passes(world.call(world.script("touch ~/new", "--mode", "yolo")))

    def test_the_temporary_folder_is_shared(self):
        world, name = self.world(), f"/tmp/left-{os.getpid()}"
        self.passes(world.run(f"echo x > {name}"))
        self.passes(world.run(f"cat {name}"), "x\n")
        self.assertEqual(world.outside(f"cat {name}"), "x\n")

    def test_a_read_only_mode_closes_the_workspace(self):
        policy = "mode review extends plan {\n    allow exec\n}\n"
        for under in ["/srv", "/tmp"]:
            world = self.stopped("touch new", "--mode", "review", policy=policy, under=under, says=["`review` is read only"])
        self.passes(world.call(world.script("mktemp", "--mode", "review")))

    def test_a_cache_is_warm_and_writable_and_the_real_one_does_not_change(self):
        for confined in [False, True]:
            world = self.world()
            world.write("~/.cache/tool/old", "warm\n")
            script = "cat ~/.cache/tool/old; echo x > ~/.cache/tool/old; echo y > ~/.cache/new"
            self.passes(world.call(world.script(script, confined=confined)), "warm\n")
            self.assertEqual(world.read("~/.cache/tool/old"), "warm\n" if confined else "x\n")
            self.assertEqual(world.path("~/.cache/new").exists(), not confined)
        self.passes(world.run("cat ~/.cache/new"), "y\n")
        self.assertNotEqual(world.run("cat ~/.cache/new", cwd=world.path("~/notes")).returncode, 0)

    def test_a_fence_holds_in_a_cache(self):
        token = lambda world: world.write("~/.cache/huggingface/token", SECRET)
        self.stopped("cat ~/.cache/huggingface/token", prepare=token)
        self.stopped("mv ~/.cache/huggingface ~/.cache/h; cat ~/.cache/h/token", prepare=token)

    def test_an_absent_cache_is_made_elsewhere(self):
        world = self.world()
        self.passes(world.call(world.script('mkdir -p "$XDG_CACHE_HOME/tool"')))
        self.assertFalse(world.path("~/.cache").exists())


class Repository(Case):
    def worktree(self, world):
        world.outside("rm -r secrets config a")
        world.repository()
        world.outside("git worktree add -q ~/linked")

    def test_a_script_cannot_change_its_data(self):
        for script in ["git commit -q --allow-empty -m x", "rm -r .git/refs", "mv .git g", "touch .git/hooks/pre-commit"]:
            self.stopped(script, prepare=World.repository)
        self.stopped("git tag x", prepare=World.repository, says=["unless the line itself calls git"])

    def test_a_line_that_calls_git_can_in_a_worktree_too(self):
        for folder in ["~/project", "~/linked"]:
            world = self.world()
            self.worktree(world)
            for line in [
                "echo b > src/b && git add -A && git commit -qm second", "git mv src lib && git commit -qm third",
                "echo c > lib/b && touch untracked && git stash -q -u", "git stash pop -q", "git switch -qc topic",
            ]:
                self.assertEqual(self.passes(world.run(line, cwd=world.path(folder))).stderr, "", line)
            self.assertEqual(world.outside("git log --format=%s", cwd=world.path(folder)), "third\nsecond\nfirst\n")
            self.assertEqual(world.outside("git status --short", cwd=world.path(folder)), " M lib/b\n?? untracked\n")

    def test_its_settings_and_hooks_stay_read_only_even_then(self):
        main = "~/project/.git"
        for folder, script in [
            ("~/project", "git config core.pager x"), ("~/project", "touch .git/hooks/pre-commit"),
            ("~/project", "mv .git g"), ("~/project", "touch tools/hooks/pre-commit"), ("~/project", "echo >> tools/more"),
            ("~/linked", "git config core.pager x"), ("~/linked", f"touch {main}/hooks/pre-commit"),
            ("~/linked", "echo x > .git"), ("~/linked", f"echo x > {main}/worktrees/linked/commondir"),
        ]:
            for prefix in [[], ["tollgate", "run", "--"]]:
                world = self.world()
                self.worktree(world)
                world.outside("mkdir -p tools/hooks; touch tools/more; git config core.hooksPath tools/hooks; git config include.path ../tools/more")
                line = "git tag x && echo tagged && " + " ".join(world.script(script, confined=False))
                result = world.call([*prefix, "bash", "-c", line], cwd=world.path(folder))
                self.assertEqual((result.stdout, result.returncode != 0), ("tagged\n", bool(prefix)), (script, result))

    def test_a_planted_pointer_is_moved_aside(self):
        world = self.world()
        world.repository()
        self.passes(world.run("git tag x && " + " ".join(world.script("echo /tmp > .git/commondir", confined=False))))
        self.assertFalse(world.path(".git/commondir").exists())

    def test_git_alone_can_make_a_repository(self):
        world = self.world()
        self.assertEqual(self.passes(world.run("git init -q && git add src && git commit -qm first")).stderr, "")
        self.assertEqual(world.outside("git log --format=%s"), "first\n")

    def test_a_pointer_to_another_repository_does_not_open_it(self):
        world = self.world()
        world.outside("git init -q ~/other && git -C ~/other commit -q --allow-empty -m x && echo gitdir: ~/other/.git > .git")
        self.assertIn("Read-only file system", world.run("git tag x").stderr)
        world.outside("git tag x")
