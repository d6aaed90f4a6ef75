//! Clauses that depend on files, and what a program makes of its words by itself.

use crate::home::{FENCED, Home};

const TOOL: &str = r#"
fence "~/.ssh", "./secrets", "**/.env"
command tool {
    flag --wide
    flag --help stops
    operands <path>... does read path
    does exec when "tool.toml" near path holds "plugin=*"
    does write "tool.lock" unless "tool.lock" near "." exists
    expands variables when --wide
    expands globs when --wide
}
"#;

fn with_tool() -> Home {
    let home = Home::new(TOOL);
    home.file("project/tool.lock");
    home
}

#[test]
fn a_clause_may_depend_on_a_file() {
    let home = Home::new(TOOL);
    home.denies("plan", &["tool"]).file("project/tool.lock").allows("plan", &["tool", "cd src && tool"]);
    home.write("tool.toml", "plugin = 'mine'\n").write("project/tool.toml", "# plugin = 'x'\n");
    home.allows("plan", &["tool src/*.rs"]).write("project/src/tool.toml", "\u{feff}Plugin = \"x\"\r\n");
    home.denies("plan", &["tool src/main.rs", "tool src/*.rs", "tool */main.rs", "cd src && tool"]);
    home.allows("plan", &["tool README.md"]);
}

#[test]
fn a_file_that_the_line_writes_may_hold_anything() {
    let home = Home::new(&format!("{TOOL}allow write \"./\"\n"));
    home.file("project/tool.lock").allows("default", &["echo x > notes.txt; tool"]);
    home.asks("default", &["echo x > tool.toml; tool", "cp -r media/. .; tool"]);
}

#[test]
fn a_later_write_counts_where_it_may_come_first() {
    let home = Home::new(&format!("{TOOL}allow write \"./\"\n"));
    home.file("project/tool.lock");
    for line in [
        "while true; do tool; echo x > FILE; done",
        "{ sleep 1; tool; } & echo x > FILE",
        "{ sleep 1; tool; } | tee FILE",
        "echo x > >(sleep 1; tool); echo x > FILE",
        ": <(sleep 1; tool); echo x > FILE",
        "exec 3< <(sleep 1; tool); echo x > FILE",
    ] {
        home.asks("default", &[&line.replace("FILE", "tool.toml")]);
        home.allows("default", &[&line.replace("FILE", "notes.txt")]);
    }
    home.allows("default", &["tool; echo x > tool.toml", "tool; echo x | tee tool.toml"]);
}

#[test]
fn settings_that_run_code_count_in_a_call_that_stops() {
    let home = Home::new(TOOL);
    home.allows("plan", &["tool --help"]).write("project/tool.toml", "plugin = 'x'\n");
    home.denies("plan", &["tool --help"]);
    let home = Home::new("");
    home.allows("plan", &["npm --version"]).write("project/.npmrc", "onload-script=./a.js\n");
    home.denies("plan", &["npm --version"]);
}

#[test]
fn without_a_file_system_only_the_line_makes_a_file() {
    let policy = tollgate::Policy::compile(&format!("{TOOL}allow write \"./\"\n")).unwrap();
    let context = tollgate::Context::new("/home/dev/project").with_home("/home/dev").without_file_system();
    let runs_code = |line: &str| {
        let verdict = policy.decide(&tollgate::Request::command(line), &context);
        verdict.rulings().any(|ruling| ruling.effect() == Some(tollgate::EffectKind::Exec))
    };
    for line in ["git status", "touch notes.txt; git status", "git status | tee notes.txt"] {
        assert!(!runs_code(line), "{line}");
    }
    for line in [
        "touch HEAD objects; git status",
        "git status | tar xf kit.tar",
        "cp -r kit/. .; git status",
        "git status & touch HEAD objects",
        "cd $D && git status",
    ] {
        assert!(runs_code(line), "{line}");
    }
}

#[test]
fn settings_that_cannot_be_read_are_no_proof() {
    let home = with_tool();
    let fifo = home.path.join("project/tool.toml");
    rustix::fs::mknodat(rustix::fs::CWD, &fifo, rustix::fs::FileType::Fifo, 0o600.into(), 0).unwrap();
    home.denies("plan", &["tool"]);
    std::fs::remove_file(fifo).unwrap();
    home.write("project/tool.toml", &"\n".repeat(2 << 20)).denies("plan", &["tool"]);
}

#[test]
fn a_program_may_expand_a_path_itself() {
    let home = with_tool();
    home.denies(
        "bypass",
        &[
            "tool '~/.ssh/id_rsa'",
            "tool '$HOME/.ssh/id_rsa'",
            "tool '${PWD}/.env'",
            "D=secrets tool '$D/token.txt'",
            "tool --wide 'secre*/token.txt'",
            "tool --wide '*env'",
            "tool --wide '*.env'",
        ],
    );
    home.refuses("bypass", &["tool --wide '$D/x'", "tool --wide '**/token.txt'", "tool '~root/x'"]);
    home.allows("plan", &["tool 'routes/$id.tsx' '~lock' 'secre*/token.txt'", "tool --wide 'src/*.rs'"]);
    home.allows("plan", &["cat '~/.ssh/id_rsa'"]);
}

#[test]
fn an_ignore_file_can_bring_a_hidden_file_into_a_search() {
    let home = Home::new(FENCED);
    home.write("project/.gitignore", "!.env.example\n");
    home.allows("plan", &["rg -g '!secrets' x"]).file("project/src/.env").allows("plan", &["rg x src"]);
    home.write("project/src/.ignore", "!.e*\r\n").denies("plan", &["rg x src", "rg -g '!secrets' x"]);
    home.allows("plan", &["rg -g '!.env' x src"]);
}

#[test]
fn a_rule_about_a_script_holds_without_its_interpreter() {
    let home = Home::new("deny run php artisan \"migrate:fresh\"\ndeny run bash");
    home.asks("bypass", &["./artisan migrate:fresh"]).allows("bypass", &["./artisan list", "./test.sh"]);
}

#[test]
fn a_grant_for_a_relative_path_holds_only_in_the_workspace() {
    let home = Home::new(
        "allow run python3 src/app.py\nallow run rm -r build\nallow run make build\nallow run go test \"./...\"",
    );
    home.allows(
        "default",
        &["python3 src/app.py", "rm -r build", "cd src && make build", "cd src && go test ./..."],
    );
    home.asks(
        "default",
        &["cd /tmp && python3 src/app.py", "cd docs; python3 src/app.py", "cd ~/notes && rm -r build"],
    );
}

#[test]
fn the_newer_words_of_clauses_may_still_name_slots() {
    let spec = "command tool {\noption --a <credential> does read credential\noption --b <tracked> does read tracked\n\
                option --c <command> means command\noption --d <exists> does change when exists\n}";
    let home = Home::new(&format!("{FENCED}{spec}"));
    home.denies("plan", &["tool --a .env", "tool --b .env", "tool --d x"]).allows("plan", &["tool --c x"]);
}
