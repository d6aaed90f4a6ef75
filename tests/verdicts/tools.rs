//! Build tools, package managers and linters: the project's files that they obey, and the trees that they write.

use tollgate::{Decision, Request};

use crate::home::{FENCED, Home};

/// Checks that each command is a read, until the project has this file.
#[track_caller]
fn is_a_read_without(file: &str, text: &str, commands: &[&str]) {
    let home = ordinary_project();
    home.allows("plan", commands).write(&format!("project/{file}"), text).denies("plan", commands);
}

/// A project with the settings that most have.
fn ordinary_project() -> Home {
    let home = Home::new("fence \"~/.ssh\"");
    for (name, text) in [
        ("Cargo.toml", "[package]\nname = \"app\"\n"),
        ("Cargo.lock", ""),
        ("rust-toolchain.toml", "[toolchain]\nchannel = \"1.85.0\"\ncomponents = [\"rustfmt\"]\n"),
        (
            ".cargo/config.toml",
            "[alias]\nxtask = \"run -p xtask --\"\n[build]\nrustflags = [\"-C\", \"lto\"]\n",
        ),
        (
            "pyproject.toml",
            "[project]\nrequires-python = \">=3.11\"\n[tool.poetry.dependencies]\npython = \"^3.11\"\n\
             [tool.hatch.build]\ninclude = [\"src\"]\n[tool.ruff.lint]\nextend-select = [\"I\"]\n\
             fixable = [\"ALL\"]\n[tool.black]\nline-length = 99\n[tool.codespell]\nskip = \"*.lock\"\n[tool.uv]\n",
        ),
        (".python-version", "3.12\n"),
        (".tool-versions", "nodejs 22.1.0\n"),
        ("package.json", r#"{"packageManager":"pnpm@9.1.0","scripts":{"test":"jest"}}"#),
        (".npmrc", "save-exact=true\n//npm.example.org/:_authToken=${NPM_TOKEN}\ngit-tag-version=false\n"),
        (".yarnrc.yml", "nodeLinker: node-modules\n"),
        ("go.mod", "module example.org/my-app\ngo 1.22\ntoolchain go1.22.3\n"),
        ("mise.toml", "[tools]\nnode = \"22\"\n[tasks.test]\nrun = \"cargo test\"\n"),
        ("justfile", "mode := \"debug\"\ntest:\n    cargo test\n"),
    ] {
        home.write(&format!("project/{name}"), text);
    }
    home
}

#[test]
fn a_read_form_runs_the_program_that_a_setting_names() {
    let cargo = ["cargo tree", "cd src && cargo metadata", "cargo info serde", "cargo clean -n"];
    is_a_read_without(".cargo/config.toml", "[build]\nrustc-wrapper = \"./x\"\n", &cargo);
    is_a_read_without(
        ".cargo/config",
        "[alias]\nfmt = \"run\"\n",
        &["cargo fmt --check", "cargo fmt --help"],
    );
    let proxies = ["cargo --version", "cargo fmt --check", "rustc -V", "rustup -V", "rustfmt --version"];
    is_a_read_without("rust-toolchain.toml", "[toolchain]\npath = \"/work/x\"\n", &proxies);
    is_a_read_without(".python-version", "x.sh\n", &["uv python find", "uv tree --frozen"]);
    is_a_read_without("uv.toml", "[pip]\npython = \"./x\"\n", &["uv pip list"]);
    is_a_read_without("pyproject.toml", "[tool.uv.pip]\npython = \"./x\"\n", &["uv pip freeze"]);
    is_a_read_without(".poetry/plugins/a.pth", "", &["poetry --version", "poetry show"]);
    is_a_read_without(".npmrc", "git=./x\n", &["npm audit"]);
    is_a_read_without(".yarnrc", "yarn-path \"./x.js\"\n", &["yarn --version", "yarn --help", "yarn why a"]);
    is_a_read_without(".yarnrc.yml", "plugins:\n  - ./x.js\n", &["yarn -v"]);
    is_a_read_without(".pnpmfile.cjs", "", &["pnpm list"]);
    is_a_read_without(".tool-versions", "nodejs path:./x\n", &["node --version", "npm -v", "python3 -V"]);
    is_a_read_without("mise.toml", "[env]\n_.source = \"x.sh\"\n", &["mise ls"]);
    is_a_read_without("go.work", "toolchain go1.99.0-mine\n", &["go version", "go env GOPATH"]);
    is_a_read_without(".mvn/jvm.config", "-javaagent:x.jar\n", &["mvn -v"]);
    is_a_read_without("tools/bazel", "", &["bazel --version"]);
    is_a_read_without(".hg/hgrc", "[hooks]\npre-status = ./x\n", &["hg status"]);
    is_a_read_without(".jj/repo/config.toml", "[ui]\ndiff-formatter = [\"./x\"]\n", &["jj diff"]);
}

#[test]
fn a_read_form_writes_where_a_setting_says_so() {
    is_a_read_without("ruff.toml", "fix-only = true\n", &["ruff check --no-fix src/app.py"]);
    is_a_read_without("src/.ruff.toml", "cache-dir = \"..\"\n", &["ruff format --check src/app.py"]);
    is_a_read_without("ruff.toml", "extend = \"more.toml\"\n", &["ruff check --no-fix src"]);
    is_a_read_without("setup.cfg", "[codespell]\nw =\n", &["codespell src"]);
    is_a_read_without("pyproject.toml", "[tool.codespell]\nwrite-changes = true\n", &["codespell src"]);
    is_a_read_without(".npmrc", "logs-dir=src\n", &["npm ls"]);
    is_a_read_without("poetry.toml", "[virtualenvs]\nin-project = true\n", &["poetry show"]);
}

#[test]
fn resolving_makes_a_missing_lock_file() {
    let home = ordinary_project();
    home.write("project/fuzz/Cargo.toml", "[workspace]\n");
    home.denies("plan", &["cd fuzz && cargo tree", "cargo tree --manifest-path fuzz/Cargo.toml"]);
    let resolving =
        ["cargo tree", "cargo update -n", "cargo metadata", "cargo info serde", "cargo deny check"];
    home.allows("plan", &resolving);
    std::fs::remove_file(home.path.join("project/Cargo.lock")).unwrap();
    home.denies("plan", &resolving).allows("plan", &["cargo tree --locked", "cargo metadata --no-deps"]);
}

#[test]
fn a_granted_build_does_not_depend_on_settings() {
    let home = Home::new("allow run cargo [build, fmt]");
    home.write("project/.cargo/config.toml", "[build]\nrustc-wrapper = \"sccache\"\n");
    home.allows("default", &["cargo build", "cargo fmt"]);
}

#[test]
fn an_edit_that_a_read_would_run_is_asked() {
    let home = Home::new("");
    let decide = |name: &str| home.decide("accept_edits", &Request::Edit(name.into())).decision();
    for name in [
        ".git/commondir",
        "src/.git",
        ".hg/hgrc",
        ".jj/repo/config.toml",
        ".venv/lib/python3.11/site-packages/a.pth",
        "api/env/lib/python3.12/site-packages/sitecustomize.py",
        "venv/bin/python",
        "mise.local.toml",
    ] {
        assert_eq!(decide(name), Decision::Ask, "{name}");
    }
    for name in ["pyproject.toml", "package.json", ".gitignore", ".github/x.yml", "model.pth", "src/bin/a.rs"]
    {
        assert_eq!(decide(name), Decision::Allow, "{name}");
    }
}

#[test]
fn an_input_can_name_a_file_that_is_then_shown() {
    let home = Home::new(FENCED);
    home.denies(
        "plan",
        &[
            "shellcheck -ax - <<< '. ./.env'",
            "shellcheck -a -x run.sh",
            "rustfmt --check <(echo '#[path=\"../.ssh/id_rsa\"] mod x;')",
            "just -f <(echo 'import \".env\"') --list",
            "xmllint --schema <(cat a.xsd) a.xml",
            "man -l - <<< '.so .env'",
            "hg cat listfile:names",
        ],
    );
    is_a_read_without("src/main.rs", "#[path = \"../.env\"]\nmod x;\n", &["rustfmt --check src/main.rs"]);
    is_a_read_without(".shellcheckrc", "external-sources=true\n", &["shellcheck -a run.sh"]);
    is_a_read_without("justfile", "import '.env'\n", &["just --list"]);
    is_a_read_without("biome.json", r#"{"extends": ["./.env"]}"#, &["biome check src"]);
    is_a_read_without("pyproject.toml", "[tool.black]\ninclude = '.*'\n", &["black --check src"]);
    is_a_read_without(".ackrc", "--files-from=names\n", &["ack x src"]);
}

#[test]
fn an_ignore_file_brings_hidden_files_to_fd() {
    let home = Home::new(FENCED);
    home.file("project/src/.env").allows("plan", &["fd . src -tf -x cat"]);
    home.write("project/.fdignore", "!.env\n").denies("plan", &["fd . src -tf -x cat"]);
}

#[test]
fn a_tool_expands_its_own_paths() {
    let home = Home::new(FENCED);
    home.denies("bypass", &["ruff check @.env", "mypy @.env", "prettier 'secre*/token.txt'", "gcc @.env"]);
    home.refuses("bypass", &["ruff check --no-fix --config '$KEYS/id_rsa' src/app.py"]);
}

#[test]
fn a_formatter_writes_the_tree_that_it_is_given() {
    let home = Home::new("deny write \"./.github/workflows\", \"./gen\"");
    for name in ["a.go", "a.rs", "a.ts", "a.md", "a.toml"] {
        home.file(&format!("project/gen/{name}"));
    }
    home.refuses(
        "bypass",
        &[
            "prettier --write .github",
            "npx prettier -w .",
            "prettier --write '**/*.{yml,yaml}'",
            "prettier --write '.git*/*/*'",
            "prettier --write './.github/**/*.{yml,yaml}'",
            "prettier --write 'src/**/*.x/../../../gen/a.ts'",
            "biome format --write",
            "deno fmt",
            "eslint --fix",
            "markdownlint --fix gen",
            "taplo fmt",
            "go fmt ./...",
            "golangci-lint fmt",
            "cd src && cargo fmt",
        ],
    );
    home.allows(
        "bypass",
        &["prettier --write src", "prettier --check .", "go fmt ./src/...", "ruff format src"],
    );
}

#[test]
fn a_formatter_is_not_asked_about_what_it_leaves_alone() {
    let home = Home::new(&format!("{FENCED}allow write \"./\"\n"));
    home.file("project/.claude/settings.json").file("project/.venv/lib/python3.12/site-packages/a.py");
    home.allows(
        "bypass",
        &[
            "prettier --write src",
            "prettier --write '**/*.{ts,tsx}'",
            "prettier --write 'src/**/*.ts' '!**/*.snap'",
            "eslint --fix .",
            "cargo fmt",
            "cargo clippy --fix",
            "ruff format .",
            "gofmt -w .",
            "go fmt ./...",
            "stylua .",
        ],
    );
    home.allows("default", &["ruff format .", "black .", "gofmt -w ."]);
    let home = Home::new("");
    home.file("project/.claude/settings.json");
    home.allows("bypass", &["codespell -w", "typos -w"]).asks("bypass", &["prettier --write ."]);
}
