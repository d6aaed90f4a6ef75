//! The SQL scanner: no text hides a statement before it, no read hides one after it, and a string hides nothing.
#![no_main]

use std::sync::LazyLock;

use tollgate::Policy;
use tollgate::unstable::partial;
use tollgate::unstable::scanners::{Dialect, Finding, Origin, Tables, sql, table};

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::builder().build().unwrap());

fn scan(text: &str, dialect: Option<Dialect>, origin: Origin) -> Vec<Finding> {
    sql(text, dialect, origin, Tables(&|name| table(&POLICY, name).unwrap()))
}

fn destroys(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| matches!(finding, Finding::Destroy(_)))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in [Some(Dialect::Postgres), Some(Dialect::Mysql), Some(Dialect::Sqlite), None] {
        let findings = scan(text, dialect, Origin::Argument);
        assert!(findings.contains(&Finding::Exec) || (partial::is_known(text) && !destroys(&findings)));

        let after_drop = format!("drop table planted;\n{text}");
        assert!(destroys(&scan(&after_drop, dialect, Origin::Input)), "{dialect:?}: {after_drop:?}");

        if scan(text, dialect, Origin::Input) == [Finding::Query] {
            let before_drop = format!("{text}\n;\ndrop table planted;");
            assert!(destroys(&scan(&before_drop, dialect, Origin::Input)), "{dialect:?}: {before_drop:?}");
        }
        if partial::is_known(text) && !text.contains(['\\', '\0']) {
            let string = format!("select '-{}'", text.replace('\'', "''"));
            assert_eq!(scan(&string, dialect, Origin::Input), [Finding::Query], "{dialect:?}: {string:?}");
        }
    }
});
