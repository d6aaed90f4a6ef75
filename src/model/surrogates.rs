//! JSON from agents that are written in JavaScript, whose strings may hold half of a character.

/// The length of an escape such as `\ud83d`.
const ESCAPE: usize = 6;

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Puts U+FFFD for each escape of a surrogate that is not one of a pair, as the agent does when it writes the text.
/// Others make other bytes of it, so analysis takes no path or argument that holds U+FFFD at its word.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    let mut from = 0;
    while let Some(at) =
        json.get(from..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|offset| from + offset)
    {
        from = match code_unit(json, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(json, at + ESCAPE), Some(0xDC00..=0xDFFF)) => {
                at + 2 * ESCAPE
            }
            Some(0xD800..=0xDFFF) => {
                json.iter_mut().skip(at).zip(b"\\ufffd").for_each(|(byte, new)| *byte = *new);
                at + ESCAPE
            }
            // The next byte is escaped, and may be a backslash.
            _ => at + 2,
        };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_surrogate_without_its_other_half_is_replaced() {
        for (json, text) in [
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\uDE00\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}😀"),
            (r#""\\ud83d\ude00""#, "\\ud83d\u{fffd}"),
            (r#""\ud83d\u0041\n""#, "\u{fffd}A\n"),
        ] {
            let mut json = json.as_bytes().to_vec();
            super::replace_lone_surrogates(&mut json);
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
        }
    }
}
