//! Runners, other spellings of a program, `--` and `exactly run`.

use tollgate::{ArtifactForm, Policy};

use crate::home::Home;

#[test]
fn an_allow_grants_the_wrapped_command_that_it_names() {
    let rules = "allow run uv run pytest\nallow run npx [vitest, eslint]\nallow run pnpm exec tsc --noEmit
        allow run poetry run mypy\nallow run bundle exec rspec\nallow run uv run --with ruff ruff check
        allow run timeout '*' cargo test\nallow run uv run python -m mine\nallow run nice '*'";
    Home::new(rules)
        .allows(
            "default",
            &[
                "uv run pytest -q tests | tail",
                "uv run --frozen -- pytest",
                "npx --yes vitest run",
                "npx eslint src",
                "pnpm exec tsc --noEmit",
                "poetry run mypy src",
                "bundle exec rspec spec/a_spec.rb",
                "uv run --with ruff ruff check",
                "timeout 60 cargo test --lib",
                "uv run python -m mine x",
            ],
        )
        .asks(
            "default",
            &[
                "pytest",
                "uv run python x.py",
                "uv run python -m other",
                "uv run ./pytest",
                "uv run src/../pytest",
                "npx ./vitest",
                "uv run --with other pytest",
                "uv run --with other ruff check",
                "uv run --project /tmp pytest",
                "uv run --python ./x pytest",
                "uv run --script pytest",
                "uv run --new-option pytest",
                "uv run $X pytest",
                "uv run pytest -p plugin",
                "uv run pytest --basetemp=src",
                "uv run pytest > out",
                "PATH=. uv run pytest",
                "./uv run pytest",
                "uvx pytest",
                "npx -p other vitest",
                "npx --package=other vitest",
                "npx --registry https://example.org vitest",
                "npx vitest@npm:other",
                "npx -c 'touch x' vitest",
                "pnpm exec tsc",
                "timeout 60 cargo run",
                "nice touch x",
            ],
        );
}

#[test]
fn a_wrapped_option_or_loss_is_granted_only_by_name() {
    Home::new("allow run nice git reset\nallow run nice git stash drop\nallow run nice rm\nallow run nice sort -o out\nallow run nice sort -r")
        .allows("default", &["nice git reset", "nice git stash drop", "nice rm notes.txt", "nice sort -o out in"])
        .asks(
            "default",
            &[
                "nice git reset --hard",
                "nice rm -r ~/notes",
                "nice sort -o out -o other in",
                "nice sort {-r,-oother} in",
                "cd docs && nice sort -o out in -o x",
            ],
        );
    Home::new("allow run npx npm\nallow run nice npm publish")
        .allows("bypass", &["nice npm publish"])
        .asks("bypass", &["npx npm publish"]);
}

#[test]
fn a_path_names_one_file_from_any_folder() {
    let home = Home::new("allow run ./src/run.sh\nallow run './tools/*'\nallow run src/app.py");
    let absolute = format!("{}/project/src/run.sh --fast", home.path.display());
    home.allows(
        "default",
        &[
            "src/run.sh",
            &absolute,
            "~/project/src//run.sh",
            "cd src && ./run.sh",
            "cd docs && ../src/run.sh",
            "bash src/run.sh a",
            "cd src && sh -eu run.sh",
            "python3 -u src/app.py a b",
            "tools/check",
        ],
    )
    .asks(
        "default",
        &[
            "run.sh",
            "cd docs && ./src/run.sh",
            "cd docs; src/run.sh",
            "cd \"$X\" && src/run.sh",
            "docs/keys/../../src/run.sh",
            "./tools/../src/other.sh",
            "cd docs && bash src/run.sh",
            "bash other.sh src/run.sh",
            "bash --rcfile x src/run.sh",
            "bash -i src/run.sh",
            "./bash src/run.sh",
            "BASH_ENV=x bash src/run.sh",
            "bash src/app.py",
            "python3 -i src/app.py",
            "python3 -c src/app.py",
            "python3 -W ignore::a.B src/app.py",
        ],
    );
}

#[test]
fn a_project_tool_is_the_same_by_its_runners_and_in_its_folder() {
    let home = Home::new("allow run [pytest, vitest, tox, mine]\nallow run git commit");
    home.file("project/web/node_modules/.bin/vitest").file("project/.venv/bin/pytest");
    home.link("project/.venv/bin/tox", "../../../notes/todo.txt");
    home.allows(
        "default",
        &[
            "python3 -m pytest -q -k a",
            "uv run pytest",
            "poetry run pytest",
            ".venv/bin/pytest",
            "./node_modules/.bin/vitest run",
            "cd web && node_modules/.bin/vitest",
            "npx vitest run",
            "pnpm exec vitest",
            "yarn vitest",
        ],
    )
    .asks(
        "default",
        &[
            "/tmp/pytest",
            "./pytest",
            "~/.venv/bin/pytest",
            "docs/node_modules/.bin/vitest",
            ".venv/bin/tox",
            ".venv/bin/git commit",
            "node_modules/.bin/mine",
            "python3 -m mine",
            "python3 pytest",
            "bash pytest",
            "python3 -m pytest -p plugin",
            "python3 -m pytest --basetemp=src",
            "cd /tmp && python3 -m pytest",
            "uv run git commit",
            "uv run --with other pytest",
            "uvx pytest",
            "npx pytest",
            "npx mine",
            "npx -p other vitest",
            "pnpm dlx vitest",
        ],
    );
    Home::new("allow run python3 -m pytest").allows("default", &["python3 -m pytest --option-of-a-plugin"]);
}

#[test]
fn a_script_is_the_same_with_and_without_run() {
    Home::new("allow run [npm, pnpm, yarn] test\nallow run pnpm run lint\nallow run yarn build")
        .allows("default", &["npm run test", "npm run -s test -- --watch", "pnpm run test", "yarn run test"])
        .allows("default", &["pnpm lint --fix", "yarn run build"])
        .asks(
            "default",
            &["npm run test:all", "npm run build test", "npm run test --script-shell x", "pnpm build"],
        );
    Home::new("allow run npm run test").allows("default", &["npm test", "npm t -- a"]);
    Home::new("allow run npm test except --silent").asks("default", &["npm run test --silent"]);
    Home::new("deny run npm start\ndeny run pytest")
        .denies("bypass", &["npm run start", "python3 -m pytest"])
        .allows("bypass", &["npm run build"]);
}

#[test]
fn dashes_at_the_end_of_a_pattern_are_required() {
    for rule in ["deny run git checkout --", "deny run git checkout -- '*'"] {
        Home::new(rule)
            .denies("bypass", &["git checkout -- notes.txt", "git checkout main -- notes.txt"])
            .asks("bypass", &["git checkout $X notes.txt"])
            .allows("bypass", &["git checkout main", "git checkout -b topic"]);
    }
    Home::new("deny run rm -- notes.txt").denies("bypass", &["rm notes.txt", "rm -- notes.txt"]);
    Home::new("allow run git checkout --")
        .allows("default", &["git checkout -- notes.txt"])
        .asks("default", &["git checkout main"]);
}

#[test]
fn an_option_after_a_wrapped_program_is_either_ones() {
    Home::new("deny run npx mine --force\ndeny run uv run mine --wipe")
        .denies("bypass", &["npx mine --force", "npx --force mine", "uv run mine --wipe"])
        .allows("bypass", &["npx mine", "uv run mine"]);
}

#[test]
fn exactly_admits_no_further_words() {
    let rules = "allow exactly run pnpm lint\nallow exactly run git stash\nallow exactly run mine a
        allow exactly run cargo test --lib\nallow exactly run npm test\ndeny exactly run git push";
    let stored =
        Policy::load(Policy::compile(rules).unwrap().to_artifact(ArtifactForm::Binary).unwrap()).unwrap();
    for home in [Home::new(rules), Home::with(stored)] {
        home.allows("default", &["pnpm lint", "git stash", "mine a", "cargo t --lib", "npm run test"])
            .asks(
                "default",
                &["pnpm lint --fix", "pnpm -r lint", "pnpm lint $X", "git stash pop", "git stash -u"],
            )
            .asks(
                "default",
                &["mine a b", "mine a*", "cargo test --lib x", "cargo test --lib --", "cargo test"],
            )
            .asks("default", &["npm run test -s", "npm run test a"])
            .denies("bypass", &["git push"])
            .asks("bypass", &["git push $X"])
            .allows("bypass", &["git push origin topic"]);
    }
}

#[test]
fn exactly_is_only_for_allow_ask_and_deny() {
    assert!(Policy::compile("outside run git push").is_ok());
    assert!(Policy::compile("outside exactly run git push").is_err());
}
