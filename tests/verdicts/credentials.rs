//! The starter's fences, at the usual places and where variables move them.

use tollgate::{Decision, Policy, Request};

use crate::home::Home;

fn starter() -> Home {
    Home::with(Policy::builder().starter().build().unwrap())
}

impl Home {
    /// Sets the only variable. A value's `HOME` stands for the home folder.
    fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.context =
            self.context.with_variables([(name, value.replace("HOME", self.path.to_str().unwrap()))]);
        self
    }

    #[track_caller]
    fn gives(&self, mode: &str, command: &str, wanted: Decision) -> &Self {
        let verdict = self.decide(mode, &Request::command(command));
        assert_eq!(verdict.decision(), wanted, "{command}: {}", verdict.reason());
        self
    }
}

#[test]
fn token_stores_are_fenced_and_their_neighbours_are_not() {
    let home = starter();
    for (store, neighbour) in [
        (".pgpass", ".psqlrc"),
        (".my.cnf", ".editorconfig"),
        (".terraform.d/credentials.tfrc.json", ".terraform.d/plugin-cache/x"),
        (".config/.wrangler/config/default.toml", ".config/.wrangler/logs/a.log"),
        (".config/glab-cli/config.yml", ".config/gh/config.yml"),
        (".config/git/credentials", ".config/git/ignore"),
        (".m2/settings.xml", ".m2/repository/a.pom"),
        (".gem/credentials", ".gem/ruby/3.3.0/gems/a.rb"),
        (".cargo/credentials", ".cargo/registry/src/a.rs"),
        (".cache/huggingface/token", ".cache/huggingface/hub/config.json"),
        (".claude.json", ".claude/CLAUDE.md"),
        (".local/share/opencode/auth.json", ".config/opencode/AGENTS.md"),
        (".config/sops/age/keys.txt", ".config/nvim/init.lua"),
        (".config/google-chrome/Default/Cookies", ".cache/ms-playwright/chromium/x"),
        ("Library/Application Support/Firefox/Profiles/a/logins.json", "Library/Application Support/Code/a"),
    ] {
        home.gives("bypass", &format!("cat ~/'{store}'"), Decision::Deny);
        home.gives("plan", &format!("cat ~/'{neighbour}'"), Decision::Allow);
    }
}

#[test]
fn a_fence_holds_at_the_usual_and_at_the_moved_place() {
    for (variable, value, usual, moved) in [
        ("CODEX_HOME", "HOME/x", ".codex/auth.json", "x/auth.json"),
        ("CODEX_HOME", "HOME/notes/../x/", ".codex/auth.json", "x/auth.json"),
        ("CODEX_HOME", "~/x", ".codex/auth.json", "x/auth.json"),
        ("CODEX_HOME", "x", ".codex/auth.json", "project/x/auth.json"),
        ("XDG_CONFIG_HOME", "HOME/x", ".config/gh/hosts.yml", "x/gh/hosts.yml"),
        ("XDG_DATA_HOME", "HOME/x", ".local/share/keyrings/a", "x/keyrings/a"),
        ("CLAUDE_CONFIG_DIR", "HOME/x", ".claude/.credentials.json", "x/.credentials.json"),
        ("CLAUDE_CONFIG_DIR", "HOME/x", ".claude.json", "x/.claude.json"),
        ("GEMINI_CLI_HOME", "HOME/x", ".gemini/oauth_creds.json", "x/.gemini/oauth_creds.json"),
        ("CARGO_HOME", "HOME/x", ".cargo/credentials.toml", "x/credentials.toml"),
        ("GNUPGHOME", "HOME/X y*", ".gnupg/key", "X y*/key"),
        ("KUBECONFIG", "HOME/a::HOME/x/b", ".kube/config", "x/b"),
        ("GH_CONFIG_DIR", "HOME/x", ".config/gh/hosts.yml", "x/hosts.yml"),
        ("DOCKER_CONFIG", "HOME/x", ".docker/config.json", "x/config.json"),
        ("AWS_SHARED_CREDENTIALS_FILE", "HOME/x/keys", ".aws/credentials", "x/keys"),
    ] {
        starter().gives("bypass", &format!("cat ~/'{moved}'"), Decision::Allow);
        let home = starter().with_variable(variable, value);
        home.file(moved).gives("bypass", &format!("cat ~/{usual}"), Decision::Deny);
        home.gives("bypass", &format!("cat ~/'{moved}'"), Decision::Deny);
        let folder = moved.rsplit_once('/').unwrap().0;
        home.gives("bypass", &format!("grep -r a ~/'{folder}'"), Decision::Deny);
        home.gives("bypass", "cat ~/x/other ~/notes/todo.txt", Decision::Allow);
    }
}

#[test]
fn links_to_and_in_a_moved_place_are_followed() {
    let home = starter().with_variable("CODEX_HOME", "HOME/link");
    home.file("real/a").file("vault/token").link("link", "real").link("real/auth.json", "../vault/token");
    home.gives("bypass", "cat ~/real/auth.json", Decision::Deny).gives(
        "bypass",
        "cat ~/vault/token",
        Decision::Deny,
    );
}

#[test]
fn a_variable_that_is_empty_or_switches_a_file_off_moves_nothing() {
    for value in ["", "/dev/null"] {
        starter().with_variable("GNUPGHOME", value).gives("plan", "cat README.md /dev/null", Decision::Allow);
    }
}

#[test]
fn any_restriction_on_the_place_follows_it_and_no_grant_does() {
    let moved = |policy| Home::new(policy).with_variable("XDG_CONFIG_HOME", "/srv/settings");
    let write = "touch /srv/settings/app/a";
    moved("guard \"~/.config/app\"").gives("bypass", write, Decision::Ask);
    moved("deny write \"~/.config\"").gives("bypass", write, Decision::Deny);
    moved("deny write \"~/.config\" except \"~/.config/app\"").gives("bypass", write, Decision::Allow);
    moved("").gives("bypass", "touch /srv/settings/tollgate/a.policy", Decision::Ask);
    moved("allow write \"~/.config\"").gives("default", write, Decision::Ask);
    moved("allow write except \"~/.config/other\"").gives("default", write, Decision::Allow);
    moved("allow write except \"~/.config/app\"").gives("default", write, Decision::Ask);
    moved("deny write except \"~/.config\"").gives("bypass", write, Decision::Deny);
    // These rules are not about the place that moved.
    moved("deny write \"~\"").gives("bypass", write, Decision::Allow);
    moved("deny write except \"/srv\"").gives("bypass", write, Decision::Allow);
}
