//! The sed scanner: no script hides a `w` before or after it, and what it reports is in the script.
#![no_main]

use tollgate::unstable::scanners::{Finding, sed};

libfuzzer_sys::fuzz_target!(|script: &str| {
    let (findings, planted) = (sed(script), Finding::Write(Some("planted".into())));
    for finding in &findings {
        if let Finding::Read(Some(text)) | Finding::Write(Some(text)) | Finding::Shell(Some(text)) = finding {
            assert!(script.contains(text), "{finding:?} is not in the script");
        }
    }
    if !script.contains(['r', 'R', 'w', 'W', 'e']) {
        assert!(findings.iter().all(|finding| *finding == Finding::NotUnderstood), "{findings:?}");
    }
    // The empty line ends a text whose last line ends in a backslash.
    for longer in [format!("w planted\n{script}"), format!("{script}\n\nw planted")] {
        let more = sed(&longer);
        let is_kept = findings.iter().chain([&planted]).all(|finding| more.contains(finding));
        let is_vague = more.contains(&Finding::NotUnderstood) || findings.contains(&Finding::NotUnderstood);
        assert!(more.contains(&planted) || more.contains(&Finding::NotUnderstood), "{longer:?}: {more:?}");
        assert!(is_kept || is_vague, "{longer:?} has {more:?}, but its part has {findings:?}");
    }
});
