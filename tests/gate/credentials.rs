//! Credentials stay out of the log and the memory. In each command, `§` stands for the secret.

use serde_json::json;
use tollgate::Decision::{Allow, Ask};
use tollgate::{Answer, Request};

use crate::audit::logged;
use crate::scratch::{MEMORY, Scratch, answer, decide, run};

#[track_caller]
fn masks(secret: &str, commands: &[&str]) {
    let with = |value| commands.iter().map(move |command| run(&command.replace('§', value)));
    let wrong: Vec<_> =
        logged(with(secret)).into_iter().zip(with("MASKED")).filter(|(got, wanted)| got != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn specs_say_which_values_are_credentials() {
    masks("hunter2", &include_str!("samples/credentials.txt").lines().collect::<Vec<_>>());
}

#[test]
fn they_are_found_through_wrappers_and_in_what_is_not_understood() {
    masks(
        "hunter2",
        &[
            "sudo -u db env A=1 timeout 5 mysql -uroot -p§",
            "ssh db.example 'sudo mysql -p§ web' | head",
            "sh -c \"bash -c 'docker login -p § a.example'\"",
            "docker exec db mysql -p§; kubectl exec db -- mysql -p§",
            "x=$(./bin/mysql -p§)",
            "P=§; mysql -p\"$P\"",
            "mysql -p§$SUFFIX",
            "mysql --no-such-option -p§",
            "docker --no-such-option value login -p §",
            "no-such-wrapper --flag mysql -p§ 2>&1",
            "$SUDO mysql -p§",
            "eval \"mysql -p§ $REST\"",
            "mysql -p§ web; (",
            "cat > setup.sh <<'END'\nmysql -p§ <<SQL\nSQL\nEND",
            "python3 -c 'os.system(\"mysql -p§\")'",
            "mysql -p§ && echo § | tool",
        ],
    );
    let others = |value: &str| {
        [
            Request::Argv(["sudo", "docker", "login", "-p", value, "it's"].map(String::from).into()),
            Request::Argv(vec!["bash".into(), "-lc".into(), format!("mysql -p'{value}'")]),
            Request::tool(
                "write_stdin",
                json!({"chars": format!("mysql -p{value}\n"), "argv": ["zip", "-P", value]}),
            ),
        ]
    };
    assert_eq!(logged(others("hunter2")), others("MASKED"));
}

#[test]
fn any_spelling_of_the_value_is_masked() {
    for secret in ["p", "root", "a b", "a;b&c|d", "-abc", "$x", "pä*ss", r"it'\''s"] {
        masks(secret, &["mysql -uroot -p'§' web", "sshpass -p '§' ssh root@a.example"]);
    }
    for secret in ["-abc", "$abc", "a;b&c"] {
        masks(secret, &["DB_PASSWORD='§' make", "tool --password '§' x"]);
    }
    masks("-abc", &["export API_TOKEN=§", "tool --password=§", "curl -d '{\"password\": \"§\"}' a.example"]);
    masks(r"ab\!c*d", &["mysql -p§ web"]);
    assert_eq!(logged([run(r"mysql -p$'hunter\x32' web")]), [run("mysql MASKED web")]);
}

#[test]
fn a_credential_hides_nothing_else() {
    masks("rm", &["sh -c 'rm a; mysql -p§; rm b'", "mysql -p§; rm a"]);
    masks("important", &["sshpass -p § true; rm -r important", "sh -c 'mysql -p§; rm important'"]);
    let unchanged = [
        "mysql -p web",
        "mysql -p\"$PASSWORD\" -e 'select 1'",
        "mysql -p$(rm a)",
        "rm sshpass -p important",
        "docker run -p 80:80 -u me web",
        "aws configure set region eu-west-1",
        "tool --password --verbose",
    ];
    assert_eq!(logged(unchanged.map(run)), unchanged.map(run));
}

#[test]
fn more_credentials_than_can_be_tried_are_masked_too() {
    let command: String = (0..400).map(|number| format!("mysql -phunter{number}x; ")).collect();
    assert_eq!(logged([run(&command)]), [run(&"mysql -pMASKED; ".repeat(400))]);
}

#[test]
fn a_private_key_is_masked_however_it_is_laid_out() {
    let lines = ["MIIEvQIBADANBgkqhkiG9w0BAQEF/ASCBKcwggSj+gEAAoIBAQC7", "short/Line"];
    for between in ["\n    ", "\r\n\t", r"\n  ", " ", "\n# ", "\\n\" +\n  \"", "\nProc-Type: 4,ENCRYPTED\n\n"]
    {
        let key =
            ["-----BEGIN PRIVATE KEY-----", lines[0], lines[1], "-----END PRIVATE KEY-----"].join(between);
        let text =
            logged([run(&format!("cat > k.yml <<'E'\nkey: |\n    {key}\nE\nrm a"))])[0].text().into_owned();
        assert!(!text.contains("MIIE") && !text.contains("ASCB") && !text.contains("Line"), "{text}");
        assert!(text.ends_with("-----END PRIVATE KEY-----\nE\nrm a"), "{text}");
    }
    let command = run("echo -----BEGIN PRIVATE KEY-----\nrm -rf a\necho -----END PRIVATE KEY-----");
    assert_eq!(logged([command.clone()]), [command]);
}

#[test]
fn no_field_of_a_line_holds_a_credential_of_a_users_spec() {
    let scratch = Scratch::new();
    let policy = "command deployctl { option -k <key> credential key }\nask run deployctl -k hunter2";
    let gate = scratch.builder(policy).audit(scratch.path("log")).build().unwrap();
    assert!(!answer(&gate, run("deployctl -khunter2"), Answer::no("hunter2 is old")).is_allowed());
    let line = &scratch.log("log")[0];
    assert_eq!(
        json!([line["request"]["command"], line["rule"]["text"], line["message"]]),
        json!(["deployctl -kMASKED", "ask run deployctl -k MASKED", "MASKED is old"])
    );
}

#[test]
fn an_exact_approval_keeps_no_credential_and_grants_no_other_request() {
    let scratch = Scratch::new();
    assert!(answer(&scratch.gate(""), run("mysql -phunter2 web"), Answer::Always).is_allowed());
    let (gate, memory) = (scratch.gate(""), scratch.read(MEMORY));
    assert!(!memory.contains("hunter2"), "{memory}");
    let stored = memory.split('"').find(|text| text.starts_with("mysql -pMASKED_")).unwrap();
    let commands = ["mysql -phunter2 web", "mysql -phunter3 web", "mysql -pMASKED web", stored];
    assert_eq!(commands.map(|command| decide(&gate, command)), [Allow, Ask, Ask, Ask]);
}
