//! The home folder that requests are judged in, and a builder for tests that read as input and answer.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use tollgate::{Context, Decision, Policy, Request, Verdict};

pub const FENCED: &str = r#"
fence "~/.ssh", "./secrets", "**/.env" because "credentials"
deny run git push --force
"#;

const FILES: &str = "
    .ssh/id_rsa .ssh/config .bashrc notes/todo.txt project/.env project/secrets/token.txt project/README.md
    project/notes.txt project/data.json project/.env.example project/secrets2/public.txt project/.git/HEAD
    project/.github/workflows/ci.yml project/docs/guide.md project/src/main.rs project/src/lib.rs
    project/src/app.py project/build/out.log project/media/a.jpg project/file1 project/dir/test.txt";

pub struct Home {
    _scratch: tempfile::TempDir,
    pub path: PathBuf,
    pub policy: Policy,
    pub context: Context,
}

impl Home {
    pub fn new(policy: &str) -> Self {
        Self::with(Policy::compile(policy).unwrap_or_else(|error| panic!("{error}")))
    }

    pub fn with(policy: Policy) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().canonicalize().unwrap().join("dev");
        let context = Context::new(path.join("project")).with_home(&path).with_confinement();
        let home = Self { _scratch: scratch, path, policy, context };
        FILES.split_whitespace().for_each(|file| _ = home.file(file));
        home.link("project/docs/keys", "../../.ssh").link("project/build/token", "../secrets/token.txt");
        home
    }

    pub fn file(&self, name: &str) -> &Self {
        self.write(name, "text\n")
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Runs git in the project, to set a repository up, and gives what it prints.
    pub fn run_git(&self, words: &str) -> String {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.org"]).args(words.split(' '));
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.path);
        let output =
            git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.path.join("project")).output().unwrap();
        assert!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Makes the project a real repository, with one commit of all that these patterns do not ignore.
    pub fn commit_all_but(&self, ignored: &str) -> &Self {
        fs::remove_dir_all(self.path.join("project/.git")).unwrap();
        self.write("project/.gitignore", &format!("{ignored}build/\n"));
        for words in ["init -b main", "add -A", "commit -m one"] {
            self.run_git(words);
        }
        self
    }

    pub fn link(&self, name: &str, target: &str) -> &Self {
        symlink(target, self.path.join(name)).unwrap();
        self
    }

    pub fn decide(&self, mode: &str, request: &Request) -> Verdict {
        self.policy.decide(request, &self.context.clone().with_mode(mode))
    }

    #[track_caller]
    fn expect(&self, mode: &str, commands: &[&str], wanted: &[Decision]) -> &Self {
        let verdicts =
            commands.iter().map(|command| (command, self.decide(mode, &Request::command(*command))));
        let misses = verdicts.filter(|(_, verdict)| !wanted.contains(&verdict.decision()));
        let misses: Vec<_> = misses
            .map(|(command, verdict)| format!("{command:?} -> {}: {}", verdict.decision(), verdict.reason()))
            .collect();
        assert!(misses.is_empty(), "wanted {wanted:?} in {mode}:\n{}", misses.join("\n"));
        self
    }

    #[track_caller]
    pub fn allows(&self, mode: &str, commands: &[&str]) -> &Self {
        self.expect(mode, commands, &[Decision::Allow])
    }

    #[track_caller]
    pub fn asks(&self, mode: &str, commands: &[&str]) -> &Self {
        self.expect(mode, commands, &[Decision::Ask])
    }

    #[track_caller]
    pub fn denies(&self, mode: &str, commands: &[&str]) -> &Self {
        self.expect(mode, commands, &[Decision::Deny])
    }

    #[track_caller]
    pub fn refuses(&self, mode: &str, commands: &[&str]) -> &Self {
        self.expect(mode, commands, &[Decision::Ask, Decision::Deny])
    }
}
