//! `destroy` and `publish`: which deletions are losses, and which rules grant one.

use tollgate::{Decision, Policy, Request};

use crate::home::Home;

const TOOL: &str = r#"
command depot {
    flag -v
    flag --purge
    does destroy because "drops every record" when --purge
    flag --reset implies --purge
    command list { does query }
    command drop {
        does change
        does destroy because "drops the depot"
    }
    command remove {
        operands <kind> <name>...
        does change
        does destroy because "drops a volume" when kind is volume
    }
    command ship { does publish because "puts the package on the registry" }
}
"#;

#[test]
fn deleting_outside_the_workspace_is_asked_in_bypass() {
    Home::new("").asks(
        "bypass",
        &[
            "rm ~/notes/todo.txt",
            "rm -r ../notes",
            "rm -rf ~",
            "rm -rf /",
            "rm -rf /usr/local/*",
            "cd ~/notes && rm *",
            "rm -r docs/keys/",
            "rm docs/keys/config",
            "find ~/notes -name '*.txt' -delete",
            "shred ~/notes/todo.txt",
            "sudo timeout 5 rm -r /opt/data",
        ],
    );
}

#[test]
fn the_workspace_itself_and_its_history_are_losses() {
    Home::new("").asks(
        "bypass",
        &[
            "rm -rf .",
            "rm -rf ../project",
            "rm -rf ../pro*",
            "rm -rf *",
            "rm -rf .g*",
            "rm -rf .GIT",
            "rm -r .git/refs",
            "rm .git/index",
            "find . -type f -delete",
            "find . -name .git -exec rm -rf {} +",
            "ls | xargs rm -rf",
        ],
    );
}

#[test]
fn deleting_what_comes_back_is_quiet() {
    Home::new("").allows(
        "bypass",
        &[
            "rm -rf src build/*",
            "rm *.txt",
            "rm docs/keys",
            "rm .git/index.lock",
            "rm -rf vendor/lib/.git",
            "find . -name '*.pyc' -delete",
            "rm -rf /tmp/scratch-4711 /var/tmp/x",
            "rm -rf ~/.cache/pip ~/other/node_modules",
            "rmdir ~/empty",
            "gzip ~/notes/todo.txt",
            "mv ~/notes/todo.txt .",
            "echo new > ~/notes/todo.txt",
        ],
    );
}

#[test]
fn a_temporary_folder_may_be_named_by_a_variable_but_is_never_the_home_folder() {
    let mut home = Home::new("");
    home.context = home.context.clone().with_variables([("TMPDIR", "/scratch/dev")]);
    home.allows("bypass", &["rm -r /scratch/dev/x"]).asks("bypass", &["rm -r /scratch/other"]);
    home.context = home.context.clone().with_variables([("TMPDIR", &home.path)]);
    home.asks("bypass", &["rm -r ~/notes"]);
}

#[test]
fn a_workspace_that_holds_the_home_folder_has_no_history_of_it() {
    let mut home = Home::new("");
    home.context = tollgate::Context::new(&home.path).with_home(&home.path);
    home.asks("bypass", &["rm -r notes"]);
}

#[test]
fn a_file_tools_delete_can_be_a_loss() {
    let home = Home::new("");
    let decide = |path: &str| home.decide("bypass", &Request::Delete(home.path.join(path))).decision();
    assert_eq!((decide("notes"), decide("project/src")), (Decision::Ask, Decision::Allow));
}

#[test]
fn writing_to_a_disk_is_a_loss_through_a_link_too() {
    let home = Home::new("");
    home.link("project/image", "/dev/sda");
    home.asks("bypass", &["cat file1 > /dev/nvme0n1", "cp file1 image", "ssh db 'cat x > /dev/sda'"]);
    home.allows("bypass", &["cat file1 > /dev/null", "echo x > /dev/shm/x"]);
}

#[test]
fn they_hold_through_wrappers_known_or_not_and_on_other_machines() {
    let home = Home::new(TOOL);
    home.asks("bypass", &["ssh db depot drop", "docker exec db depot ship", "some-wrapper -- depot drop"]);
    home.asks("bypass", &["ssh db rm -r data", "some-wrapper rm -rf ~/notes"]);
    home.allows(
        "bypass",
        &["ssh db depot list", "docker exec web rm -rf node_modules /tmp/x", "echo depot drop"],
    );
    home.allows("bypass", &["some-notifier 'depot drop'", "git commit -m 'depot drop'"]);
}

#[test]
fn a_command_that_may_be_run_counts_for_its_losses_alone() {
    let spec = format!("{TOOL}command via {{ operands <command>... may run command }}\n");
    Home::new(&spec)
        .asks("bypass", &["via depot drop", "via via depot ship", "via rm -r ~/notes", "via 'depot drop'"])
        .allows("plan", &["via depot list", "via touch a"]);
    for broad in ["via", "via depot", "via depot remove", "via depot list"] {
        Home::new(&format!("{spec}allow run {broad}"))
            .asks("bypass", &["via depot remove volume a", "via depot list --purge", "via depot drop"]);
    }
    Home::new("allow run php artisan db:wipe")
        .allows("default", &["php artisan db:wipe --force"])
        .asks("default", &["php artisan migrate:fresh"]);
}

#[test]
fn the_value_of_an_unknown_option_does_not_hide_a_loss() {
    Home::new(TOOL)
        .asks(
            "bypass",
            &["depot --site a drop", "depot --site a --rack b remove volume c", "depot -x a ship"],
        )
        .allows("bypass", &["depot --site a list", "depot --site a remove label drop", "depot a drop"]);
}

#[test]
fn a_guard_can_ask_for_certainty() {
    let spec = "command stop {\noperands <name>...\n\
                does destroy because \"stops all\" when certainly name is all unless certainly name is help\n}";
    Home::new(spec)
        .asks("bypass", &["stop a all", "stop all \"$X\"", "for n in a all; do stop $n; done"])
        .allows("bypass", &["stop \"$X\"", "stop a", "stop all help"]);
    Home::new("command tool {\noperands <certainly>\ndoes change when certainly\n}")
        .denies("plan", &["tool a"]);
}

#[test]
fn restoring_a_folder_is_a_loss_and_restoring_a_file_is_not() {
    let home = Home::new("");
    home.file("project/lib.js/index.js").file("project/Makefile");
    home.asks(
        "bypass",
        &[
            "git restore src",
            "git checkout lib.js",
            "touch a && git checkout -- src",
            "cd docs; git restore ../src",
        ],
    );
    home.allows(
        "bypass",
        &["git restore Makefile", "git stash && git checkout main", "git checkout \"$(whoami)\""],
    );
}

#[test]
fn a_push_is_forced_only_by_settings_that_are_there() {
    let home = Home::new("");
    home.commit_all_but("").allows("bypass", &["git push", "cargo fmt && git push"]);
    home.run_git("config remote.origin.mirror true");
    home.asks("bypass", &["git push"]);
}

#[test]
fn a_guessed_command_leaves_the_input_to_the_real_one() {
    Home::new("fence \"~/notes\"").denies(
        "bypass",
        &["python3 - <<< \"open('~/notes/todo.txt')\"", "some-tool sort -u <<< '~/notes/todo.txt'"],
    );
}

#[test]
fn each_mode_asks_or_denies() {
    let home = Home::new(&format!("{TOOL}mode open {{ otherwise allow }}"));
    for mode in ["default", "accept_edits", "yolo", "bypass", "open"] {
        home.asks(mode, &["depot drop", "depot ship"]);
    }
    home.denies("plan", &["depot ship"]).denies("dont_ask", &["depot ship"]);
}

#[test]
fn a_run_rule_grants_only_a_loss_that_it_names() {
    let lines =
        ["depot drop", "depot list --purge", "depot list --reset", "depot remove volume a", "depot ship"];
    for broad in ["depot", "depot -v", "depot [list, remove]", "depot remove \"*\""] {
        Home::new(&format!("{TOOL}allow run {broad}")).asks("bypass", &lines);
    }
    for (named, line) in ["drop", "--purge", "list --reset", "remove volume", "ship"].iter().zip(lines) {
        Home::new(&format!("{TOOL}allow run depot {named}")).allows("default", &[line]);
    }
    Home::new(&format!("{TOOL}allow run depot drop")).asks("default", &["depot drop --purge"]);
}

#[test]
fn a_rule_about_deleting_grants_only_the_loss_of_what_it_names() {
    Home::new("allow delete\nallow run rm").asks("default", &["rm -r ~/notes"]);
    Home::new("allow delete \"./\", \"~/notes\"")
        .allows("default", &["rm -r ~/notes"])
        .asks("yolo", &["rm -r .git"]);
    let home = Home::new("allow run rm -r ~/notes");
    home.allows("default", &["rm -r ~/notes"])
        .asks("default", &["rm -r ~/notes ~/other", "rm -r ~/{notes,other}"]);
}

#[test]
fn rules_about_the_effect_hold_for_paths_too() {
    Home::new("allow destroy").allows("bypass", &["rm -r ~/notes"]).asks("default", &["rm -r ~/notes"]);
    Home::new("deny run rm when destroy")
        .denies("bypass", &["rm -r ~/notes"])
        .allows("bypass", &["rm -r src"]);
}

#[test]
fn a_word_that_may_name_a_destroying_subcommand_is_asked() {
    Home::new("")
        .asks(
            "bypass",
            &[
                "python -m alembic \"$X\" base",
                "npm run prisma -- migrate \"$X\"",
                "lando \"dr$X\" sql:drop",
                "helmfile -e prod \"$X\"",
                "helmfile --debug \"$X\"",
                "flask --app $X db downgrade base",
                "multipass exec web reboot",
                "turbo exec \"$X\" terraform destroy",
                "wp \"@$X\" db reset --yes",
            ],
        )
        .allows(
            "bypass",
            &[
                "python3 \"./$X\"",
                "python3 \"/opt/$X/tool.py\" run \"$Y\"",
                "helmfile -e prod apply \"$X\"",
                "flask --app \"$X\" run",
                "multipass exec web ls",
            ],
        );
}

#[test]
fn the_reason_says_what_would_be_lost() {
    let home = Home::new(TOOL);
    assert_eq!(
        home.decide("default", &Request::command("depot drop")).reason(),
        "`depot drop` drops the depot; that cannot be undone, and no rule allows `destroy` in mode default"
    );
}

#[test]
fn the_clause_needs_its_consequence() {
    let error = Policy::compile("command depot { does destroy }").unwrap_err().to_string();
    assert!(error.contains("`because` and what the call loses"), "{error}");
}
