//! The awk scanner: no program hides a rule before or after it, and a string hides nothing.
#![no_main]

use tollgate::unstable::scanners::{Finding, awk};

libfuzzer_sys::fuzz_target!(|program: &str| {
    let findings = awk(program);
    let rules = [
        (r#"END { system("planted") }"#, Finding::Shell(Some("planted".into()))),
        (r#"END { print > "planted" }"#, Finding::Write(Some("planted".into()))),
        (r#"END { getline < "planted" }"#, Finding::Read(Some("planted".into()))),
    ];
    for (rule, planted) in rules {
        for longer in [format!("{rule}\n{program}"), format!("{program}\n\n{rule}")] {
            let more = awk(&longer);
            assert!(
                more.contains(&planted) || more.contains(&Finding::NotUnderstood),
                "{longer:?}: {more:?}"
            );
        }
    }
    if !findings.contains(&Finding::NotUnderstood) {
        let more = awk(&format!("BEGIN {{ n = 1 }}\n{program}"));
        assert_eq!(more, findings, "a harmless rule changed the findings");
    }
    if program.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        let string = program.replace('\\', r"\\").replace('"', "\\\"");
        assert_eq!(awk(&format!("{{ print \"{string}\" }}")), [], "a string has effects");
    }
});
