//! SQL on its way to a database client. `tests/sql/run` tries the listed statements on real servers.

use std::fs;

use tollgate::{Decision, EffectKind, Request};

use crate::home::{FENCED, Home};

#[test]
fn listed_statements_get_their_heading() {
    let home = Home::new("");
    let mut wrong = Vec::new();
    for (name, client) in [("postgres", "psql"), ("mysql", "mysql"), ("sqlite", "sqlite3 -readonly a.db")] {
        for file in ["common", name] {
            let path = format!("{}/tests/sql/statements/{file}.txt", env!("CARGO_MANIFEST_DIR"));
            let text = fs::read_to_string(path).unwrap();
            let sections: Vec<_> =
                text.split("\n[").skip(1).map(|part| part.split_once("]\n").unwrap()).collect();
            assert_eq!(sections.len(), 3);
            for (heading, lines) in sections {
                for line in lines.lines() {
                    let command = format!("{client} <<'END'\n{}\nEND", line.replace('⏎', "\n"));
                    let verdict = home.decide("plan", &Request::command(command));
                    let kind = match verdict.decision() {
                        _ if verdict.rulings().any(|one| one.effect() == Some(EffectKind::Destroy)) => {
                            "destroy"
                        }
                        Decision::Allow => "read",
                        _ => "other",
                    };
                    if kind != heading {
                        wrong.push(format!("{name}: {kind}, not {heading}: {line}"));
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn sql_is_followed_however_it_arrives() {
    let ways = [
        "psql -c '§'",
        "psql -c 'select 1' --command='§'",
        "echo '§' | psql",
        "printf '§;\\n' | mysql shop",
        "psql <<< '§'",
        "cat <<END | psql -f -\n§\nEND",
        "psql -c \"$(cat <<'END'\n§\nEND\n)\"",
        "Q='§'; mysql -e \"$Q\"",
        "sqlite3 -readonly -cmd '§' a.db .quit",
        "timeout 5 psql <<< '§'",
    ];
    let home = Home::new("");
    for way in ways {
        home.allows("plan", &[&way.replace('§', "select a from t")]);
        home.asks("bypass", &[&way.replace('§', "drop table t")]);
    }
    home.asks(
        "bypass",
        &[
            "psql -d \"$DATABASE_URL\" -c \"DROP TABLE $T\"",
            "for t in a b; do psql -c \"truncate $t\"; done",
            "printf '%s\\n' 'select 1;' 'drop table t;' | psql",
            "ssh db.example 'sudo -u postgres psql -c \"drop database shop\"'",
            "echo 'drop table t' | docker exec -i db mysql",
            "kubectl exec -i db -- psql <<< 'drop table t'",
            "sqlite3 -cmd '.shell true' a.db <<< 'drop table t'",
            "psql -c '\\! git reset --hard'",
        ],
    );
}

#[test]
fn sql_that_is_not_known_is_no_read_and_no_loss() {
    let commands = [
        "psql",
        "psql -f setup.sql",
        "psql < README.md",
        "cat README.md | mysql",
        "psql -c \"$Q\"",
        "psql -d \"$DATABASE_URL\" -c \"select * from t where id = $ID\"",
        "printf '%s\\n' 'select 1' ';' | sort | psql",
        "{ head -c 3; psql; } <<< '-- vacuum'",
        "mongosh \"$URI\" --eval \"$CODE\"",
        "redis-cli < README.md",
    ];
    Home::new("").denies("plan", &commands).allows("bypass", &commands);
}

#[test]
fn files_that_sql_names_meet_fences() {
    Home::new(FENCED).denies(
        "bypass",
        &[
            "psql -c '\\copy t from ~/.ssh/id_rsa'",
            "psql <<< '\\! cat secrets/token.txt'",
            "mysql -e 'select 1; tee secrets/log'",
            "sqlite3 :memory: \"select readfile('docs/keys/id_rsa')\"",
        ],
    );
}

#[test]
fn a_query_creates_a_database_only_if_it_is_missing() {
    let home = Home::new("");
    home.file("project/shop.db")
        .allows("plan", &["sqlite3 shop.db 'select 1'", "sqlite3 :memory: 'select 1'"])
        .denies("plan", &["sqlite3 new.db 'select 1'", "sqlite3 shop.db vacuum"]);
}

#[test]
fn no_run_rule_grants_a_loss_in_a_script() {
    Home::new(
        "allow run psql\nallow run psql -c\nallow run sqlite3\nallow run mongosh --eval\nallow run mongosh",
    )
    .allows(
        "default",
        &["psql -c 'insert into t values (1)'", "psql <<< vacuum", "mongosh --eval 'db.stats()'"],
    )
    .asks(
        "default",
        &[
            "psql -c 'drop table t'",
            "psql <<< 'drop table t'",
            "sqlite3 a.db 'drop table t'",
            "mongosh --eval 'db.t.drop()'",
            "mongosh <<< 'db.t.drop()'",
        ],
    );
    Home::new("allow run psql -c\nallow destroy").allows("default", &["psql -c 'drop table t'"]);
}

#[test]
fn a_rule_from_before_a_client_had_a_spec_still_grants_it() {
    Home::new("allow run cqlsh\nallow run etcdctl get")
        .allows("default", &["cqlsh -e 'insert into t (a) values (1)'", "etcdctl get --prefix a"])
        .asks("default", &["cqlsh -e 'truncate t'"]);
}
