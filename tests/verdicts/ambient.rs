//! Values that a call leaves to its surroundings.

use crate::home::Home;

const PRODUCTION: &str = r#"
fence "~/.kube"
deny run aws --profile "prod*" when change
deny run kubectl --context "prod*" when change
deny run helm --kube-context "prod*" when change
deny run psql --host "*prod*"
"#;

fn with_context(context: &str) -> Home {
    let mut home = Home::new(PRODUCTION);
    home.context = home.context.clone().with_variables([("TERM", "dumb")]);
    home.write(".kube/config", &format!("apiVersion: v1\ncurrent-context: {context}\n"));
    home
}

fn on_branch(branch: &str) -> Home {
    let home = Home::new("deny run git push main");
    home.commit_all_but("").run_git(&format!("checkout -q -B {branch}"));
    home
}

#[test]
fn a_variable_on_the_line_gives_the_value() {
    let home = with_context("dev");
    let copy = |start: &str| format!("{start} aws s3 cp notes.txt s3://b/");
    for start in ["AWS_PROFILE=prod", "env AWS_PROFILE=prod", "export AWS_DEFAULT_PROFILE=prod-eu;"] {
        home.denies("bypass", &[&copy(start)]);
    }
    for start in
        ["", "AWS_PROFILE=dev", "make && AWS_PROFILE=dev", "export AWS_PROFILE=prod; AWS_PROFILE=dev"]
    {
        home.allows("bypass", &[&copy(start)]);
    }
    for start in
        ["AWS_PROFILE=$X", "source vars.sh;", "AWS_PROFILE=dev sudo", "AWS_ACCESS_KEY_ID=a", "ssh host"]
    {
        home.asks("bypass", &[&copy(start)]);
    }
    home.allows(
        "bypass",
        &["AWS_PROFILE=prod aws --profile dev s3 cp notes.txt s3://b/", "psql -c 'select 1'"],
    );
    home.denies("bypass", &["PGHOST=db.prod psql -l", "psql postgres://me@db.prod:5432/shop -l"]);
}

#[test]
fn so_does_one_that_the_agent_inherits() {
    let mut home = Home::new(PRODUCTION);
    home.context = home.context.clone().with_variables([("AWS_PROFILE", "prod")]);
    home.denies("bypass", &["aws s3 cp notes.txt s3://b/"]);
    home.allows("bypass", &["AWS_PROFILE=dev aws s3 cp notes.txt s3://b/"]);
}

#[test]
fn a_settings_file_gives_the_value_and_is_never_shown() {
    let home = with_context("prod-secret-name");
    home.denies("bypass", &["kubectl apply -f data.json", "helm uninstall web"]);
    let verdict = home.decide("bypass", &tollgate::Request::command("kubectl apply -f data.json"));
    assert!(!serde_json::to_string(&verdict).unwrap().contains("secret-name"));
    let home = with_context("dev");
    home.write("project/other.yml", "current-context: prod\n");
    home.allows("bypass", &["kubectl apply -f data.json && kubectl apply -f file1 2>&1 | tail"]);
    home.denies("bypass", &["KUBECONFIG=none:other.yml kubectl apply -f data.json"]);
    home.refuses("bypass", &["kubectl --kubeconfig other.yml apply -f data.json"]);
}

#[test]
fn a_value_that_the_line_may_change_first_is_a_maybe() {
    with_context("dev").refuses(
        "bypass",
        &[
            "kubectl config use-context prod && kubectl apply -f data.json",
            "./switch.sh; kubectl apply -f data.json",
            "HOME=/srv kubectl apply -f data.json",
            "cp file1 other.yml; KUBECONFIG=other.yml kubectl apply -f data.json",
            "kubectl apply -f data.json & ./switch.sh",
            "while true; do kubectl apply -f data.json; ./switch.sh; done",
        ],
    );
}

#[test]
fn a_push_goes_to_the_current_branch() {
    let home = on_branch("topic");
    home.allows(
        "bypass",
        &[
            "git push",
            "git push -u origin HEAD 2>&1 | tail -3",
            "git add -A && git commit -m x && git push",
            "git -C src push",
        ],
    );
    home.asks(
        "bypass",
        &[
            "git switch main && git push",
            "gh pr checkout 4; git push",
            "git -c push.default=matching push",
            "GIT_DIR=../other/.git git push",
            "git -C ~/notes push",
            "git push --all",
        ],
    );
    on_branch("main").denies("bypass", &["git push", "git push origin HEAD"]);
}

#[test]
fn settings_can_send_a_push_elsewhere() {
    for settings in [
        &["push.default upstream", "branch.topic.merge refs/heads/main"][..],
        &["push.default matching"],
        &["remote.origin.push HEAD:main"],
    ] {
        let home = on_branch("topic");
        settings.iter().for_each(|setting| _ = home.run_git(&format!("config {setting}")));
        home.refuses("bypass", &["git push"]);
    }
}

#[test]
fn a_known_value_lifts_an_exception_and_meets_an_allow() {
    let mut home =
        Home::new("deny run aws when change except --profile dev\nallow run aws --profile dev\nallow env");
    home.context = home.context.clone().with_variables([("TERM", "dumb")]);
    home.allows("default", &["AWS_PROFILE=dev aws sqs send-message --queue-url q"]);
    home.denies(
        "default",
        &["aws sqs send-message --queue-url q", "AWS_PROFILE=$X aws sqs send-message --queue-url q"],
    );
}
