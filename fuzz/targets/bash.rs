//! The bash parser: spans lie in the text, quoted text is never a command, and no text swallows the
//! command after it or reads differently inside a group.
#![no_main]

use tollgate_fuzz::outline::Outline;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !text.contains('\0') {
        let quoted =
            Outline::of(&format!(": '{}'", text.replace('\'', r"'\''"))).expect("quoted text parses");
        assert_eq!(quoted.shape(), (1, vec![Some(":"), Some(text)]));
    }
    let outline = match Outline::of(text) {
        Ok(outline) => outline,
        Err(error) => {
            return assert!(text.get(error.span.range()).is_some(), "{error:?} is outside the text");
        }
    };
    for span in outline.commands.iter().chain(outline.words.iter().map(|(span, _)| span)) {
        assert!(text.get(span.range()).is_some(), "{span:?} is outside the text");
    }
    // An open heredoc takes what follows, and a last backslash joins it.
    if outline.has_heredoc || outline.has_unreadable_part || text.ends_with('\\') {
        return;
    }
    match Outline::of(&format!("{{ first\n{text}\n\nlast\n}}")) {
        Ok(grouped) => {
            let (commands, words) = outline.shape();
            let words = [Some("first")].into_iter().chain(words).chain([Some("last")]).collect();
            assert_eq!(grouped.shape(), (commands + 3, words));
        }
        Err(error) => assert!(error.message.contains("limit"), "in a group: {error:?}"),
    }
});
