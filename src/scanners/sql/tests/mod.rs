//! `tests/sql` holds many more statements, and runs them on real servers.

use super::*;
use crate::model::encoding::UNKNOWN;

const POSTGRES: Option<Dialect> = Some(Dialect::Postgres);
const MYSQL: Option<Dialect> = Some(Dialect::Mysql);
const SQLITE: Option<Dialect> = Some(Dialect::Sqlite);

/// Scans the text, in which `…` is a hole.
fn scan(dialect: Option<Dialect>, origin: Origin, text: &str) -> Vec<Finding> {
    let policy = crate::Policy::builder().build().unwrap();
    let names = policy.names();
    let table = |name: &str| names.built_in_table(name).unwrap();
    sql(&text.replace('…', UNKNOWN), dialect, origin, Tables(&table))
}

fn destroys(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| matches!(finding, Finding::Destroy(_)))
}

#[test]
fn partly_known_text_is_no_read_and_destroys_by_its_known_words() {
    for (text, is_loss) in [
        ("…", false),
        ("select * from t where a = '…'", false),
        ("delete from t where id = …", false),
        ("delete from t where …", false),
        ("delete from t where … = …", false),
        ("update … set a = '…' where b = '…'", false),
        ("drop index …", false),
        ("drop table …", true),
        ("drop … t", true),
        ("…; truncate …", true),
        ("delete from …", true),
        ("delete from t …", true),
        ("update t set a = … where 1 = 1", true),
        ("explain (…) delete from t", true),
    ] {
        for dialect in [POSTGRES, MYSQL, SQLITE, None] {
            let findings = scan(dialect, Origin::Argument, text);
            assert!(findings.contains(&Finding::Exec), "{text}");
            assert_eq!(destroys(&findings), is_loss, "{text}");
        }
    }
}

#[test]
fn plain_sql_is_a_read_only_if_it_is_one_in_every_dialect() {
    for text in
        ["select date_trunc('day', a)::date, ifnull(b, 0) from t", "show tables", "pragma table_info(t)"]
    {
        assert_eq!(scan(None, Origin::Input, text), [Finding::Query], "{text}");
    }
    for text in
        ["select 1 # ; vacuum", "select 1 /* /* */ ; vacuum; */", "select ['], f(), [']", "\\dt", ".tables"]
    {
        assert!(scan(None, Origin::Input, text).contains(&Finding::Exec), "{text}");
    }
}

#[test]
fn losses_are_found_in_other_dialects() {
    for text in [
        "use web\ngo\ndrop table [dbo].[t]",
        "set nocount on delete from t select * from u where a = 1",
        "delete dbo.t",
        "exec sp_MSforeachtable 'drop table ?'",
        "alter table t update a = 1 where 1",
        "insert overwrite t select 1",
        "drop keyspace web",
        "delete `p.d.t` where true",
    ] {
        assert!(destroys(&scan(None, Origin::Argument, text)), "{text}");
    }
}

#[test]
fn files_and_commands_are_named() {
    let read = |file: &str| Finding::Read(Some(file.into()));
    let write = |file: &str| Finding::Write(Some(file.into()));
    let shell = |code: &str| Finding::Shell(Some(code.into()));
    for (dialect, text, expected) in [
        (POSTGRES, r"\copy (select 'to' from t) TO 'a ''B'' c.csv' csv", write("a 'B' c.csv")),
        (POSTGRES, r"\copy t(a) from Data/in.csv", read("Data/in.csv")),
        (POSTGRES, r"\copy t to program 'gzip > a'", shell("gzip > a")),
        (POSTGRES, r"select 1 \g (format=csv tuples_only) out", write("out")),
        (POSTGRES, r"select 1 \g |wc -l", shell("wc -l")),
        (POSTGRES, r"\x \o '|tee a'", shell("tee a")),
        (POSTGRES, r"\echo `id` b", shell("id")),
        (POSTGRES, r"\i setup.sql", read("setup.sql")),
        (POSTGRES, r"\getenv a TOKEN", Finding::Variable(Some("TOKEN".into()))),
        (POSTGRES, r"\c host=example.org", Finding::Network),
        (POSTGRES, "copy t from '/etc/passwd'", read("/etc/passwd")),
        (POSTGRES, "do $$ begin copy t to program 'id'; end $$", shell("id")),
        (POSTGRES, "select pg_read_file('/a' || b) from t", Finding::Read(None)),
        (POSTGRES, "select lo_export(1, '/a')", write("/a")),
        (POSTGRES, "select passwd from pg_shadow", Finding::Reveal),
        (MYSQL, "select 1 /*!50000 into outfile \"/a\" */", write("/a")),
        (MYSQL, "load data local infile 'a' into table t", read("a")),
        (MYSQL, "select 1; system ls; pwd", shell("ls; pwd")),
        (MYSQL, "delimiter //\nselect 1// tee a.log", write("a.log")),
        (MYSQL, "select 1;\n\\. setup.sql", read("setup.sql")),
        (MYSQL, "pager less", shell("less")),
        (SQLITE, ".sh rm 'a b'", shell("rm \"a b\"")),
        (SQLITE, ".import --csv a.csv t", read("a.csv")),
        (SQLITE, ".once |wc -l", shell("wc -l")),
        (SQLITE, ".backup main b.db", write("b.db")),
        (SQLITE, "attach database 'file:b.db?mode=rw' as b", write("b.db")),
        (SQLITE, "vacuum into 'b.db'", write("b.db")),
        (SQLITE, "select \"WriteFile\"('a', 1)", write("a")),
    ] {
        let findings = scan(dialect, Origin::Input, text);
        assert!(findings.contains(&expected), "{text}: {findings:?}");
    }
}

#[test]
fn a_command_in_an_argument_runs_to_its_end() {
    let findings = scan(POSTGRES, Origin::Argument, "\\! ls\nrm a");
    assert_eq!(findings, [Finding::Query, Finding::Shell(Some("ls\nrm a".into()))]);
    let findings = scan(SQLITE, Origin::Argument, ".output\na");
    assert_eq!(findings, [Finding::Query, Finding::Write(Some("a".into()))]);
}

#[test]
fn long_and_deep_texts_take_linear_time() {
    let pieces = [
        "(",
        "update a ",
        "delete from a where not ",
        "a.b(c) d, ",
        "\\! a;",
        "copy a from stdin;\n",
        "/*",
        "$a$",
        "merge ",
    ];
    let start = std::time::Instant::now();
    for piece in pieces {
        for dialect in [POSTGRES, MYSQL, SQLITE] {
            let findings = scan(
                dialect,
                Origin::Input,
                &format!("drop table t; select 1 from {}", piece.repeat(10_000)),
            );
            assert!(destroys(&findings), "{piece}");
        }
    }
    assert!(start.elapsed().as_secs() < 60);
}
