//! Searching short text. The standard searchers spend more on setting up than a word or path needs;
//! `benches/shortcuts.rs` measures what each function gains.

/// Eight bytes of text, which are tested together. In a test's result, a byte's top bit says that it holds.
type Eight = u64;

const ONES: Eight = Eight::MAX / 255;
const TOPS: Eight = ONES << 7;

/// Marks at least the first byte that is zero, and none if none is.
#[inline]
fn zeros(eight: Eight) -> Eight {
    eight.wrapping_sub(ONES) & !eight
}

#[inline]
fn repeated(byte: u8) -> Eight {
    ONES * Eight::from(byte)
}

/// The last eight bytes. Where there are fewer, it holds them all, and some several times.
#[inline]
fn last_eight(bytes: &[u8]) -> Option<Eight> {
    if let Some(last) = bytes.last_chunk() {
        return Some(Eight::from_le_bytes(*last));
    }
    let [first, last] = match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((first, last)) => [*first, *last],
        None => [[*bytes.first()?, *bytes.get(bytes.len() / 2)?, *bytes.last()?, *bytes.last()?]; 2],
    };
    Some(Eight::from(u32::from_le_bytes(first)) | Eight::from(u32::from_le_bytes(last)) << 32)
}

#[inline]
fn eights(bytes: &[u8]) -> impl Iterator<Item = Eight> {
    bytes.as_chunks().0.iter().map(|eight| Eight::from_le_bytes(*eight))
}

#[inline]
fn any_marked(text: &str, marks: impl Fn(Eight) -> Eight) -> bool {
    let Some(last) = last_eight(text.as_bytes()) else { return false };
    eights(text.as_bytes()).fold(marks(last), |all, eight| all | marks(eight)) & TOPS != 0
}

#[inline]
pub fn has_byte(text: &str, wanted: u8) -> bool {
    has_any_of(text, [wanted])
}

#[inline]
pub fn has_any_of<const N: usize>(text: &str, wanted: [u8; N]) -> bool {
    any_marked(text, |eight| wanted.iter().fold(0, |all, byte| all | zeros(eight ^ repeated(*byte))))
}

/// Whether the text is ASCII without a capital letter.
#[inline]
pub fn is_small_ascii(text: &str) -> bool {
    // Adding reaches an ASCII byte's top bit exactly if the byte is at least `least`.
    let from = |least: u8, eight: Eight| eight.wrapping_add(repeated(0x80 - least));
    !any_marked(text, |eight| eight | (from(b'A', eight) & !from(b'Z' + 1, eight)))
}

/// Whether `mark` stands right before a dot or slash.
#[inline]
pub fn precedes_dot_or_slash(text: &str, mark: u8) -> bool {
    any_pair_marked(text, |(firsts, seconds)| {
        zeros((firsts ^ repeated(mark)) | neither_dot_nor_slash(seconds))
    })
}

/// Whether the text holds `..`, `./` or `//`.
#[inline]
pub fn has_odd_pair(text: &str) -> bool {
    any_pair_marked(text, |(firsts, seconds)| {
        zeros((firsts ^ repeated(b'.')) | neither_dot_nor_slash(seconds))
            | zeros((firsts ^ repeated(b'/')) | (seconds ^ repeated(b'/')))
    })
}

/// Zero for each dot and slash, which differ only in their last bit.
#[inline]
fn neither_dot_nor_slash(eight: Eight) -> Eight {
    (eight | ONES) ^ repeated(b'/')
}

/// `marks` is given bytes, and those that follow them.
#[inline]
fn any_pair_marked(text: &str, marks: impl Fn((Eight, Eight)) -> Eight) -> bool {
    let bytes = text.as_bytes();
    let (Some((_, firsts)), Some((_, seconds))) = (bytes.split_last(), bytes.split_first()) else {
        return false;
    };
    let Some(last) = last_eight(firsts).zip(last_eight(seconds)) else { return false };
    eights(firsts).zip(eights(seconds)).fold(marks(last), |all, pair| all | marks(pair)) & TOPS != 0
}

/// `str::split_once` at an ASCII mark.
#[inline]
pub fn split_at_first(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark)?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

/// `str::rsplit_once` at an ASCII mark.
#[inline]
pub fn split_at_last(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == mark)?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

/// `str::split_once` at any piece.
#[inline]
pub fn split_around<'t>(text: &'t str, piece: &str) -> Option<(&'t str, &'t str)> {
    let start = match piece.as_bytes() {
        [first, ..] if piece.len() <= 32 => {
            let starts_here = |at: usize| text.get(at..).is_some_and(|rest| rest.starts_with(piece));
            text.bytes().enumerate().position(|(at, byte)| byte == *first && starts_here(at))
        }
        _ => text.find(piece),
    }?;
    Some((text.get(..start)?, text.get(start + piece.len()..)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_found_at_every_place_of_text_of_every_length() {
        for length in 0..50 {
            assert!(!has_byte(&"a".repeat(length), b'/'));
            for place in 0..=length {
                let (before, after) = ("a".repeat(place), "b".repeat(length - place));
                let text = format!("{before}/.{after}");
                assert!(has_byte(&text, b'/') && has_byte(&text, b'.'), "{text}");
                assert!(precedes_dot_or_slash(&text, b'/') && !precedes_dot_or_slash(&text, b'.'), "{text}");
                assert_eq!(split_around(&text, "/."), Some((&*before, &*after)));
            }
        }
    }

    #[test]
    fn every_character_is_told_apart_at_every_place() {
        for (c, before, after) in
            (0..=0x100).filter_map(char::from_u32).flat_map(|c| (0..100).map(move |n| (c, n / 10, n % 10)))
        {
            let text = format!("{}{c}{}", "a".repeat(before), "z".repeat(after));
            assert_eq!(is_small_ascii(&text), c.is_ascii() && !c.is_ascii_uppercase(), "{text:?}");
            assert_eq!(has_any_of(&text, [0, b'*']), matches!(c, '\0' | '*'), "{text:?}");
            assert_eq!(precedes_dot_or_slash(&text, b'a'), before > 0 && matches!(c, '.' | '/'), "{text:?}");
        }
    }

    #[test]
    fn splits_are_those_of_the_standard_library() {
        for text in ["", "=", "é=ü=日", "none"] {
            assert_eq!(split_at_first(text, b'='), text.split_once('='));
            assert_eq!(split_at_last(text, b'='), text.rsplit_once('='));
        }
    }

    #[test]
    fn odd_pairs_are_found_at_every_place() {
        for (pair, is_odd) in [("..", true), ("./", true), ("//", true), ("/.", false), (".0", false)] {
            for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after))) {
                let text = format!("{}{pair}{}", "a".repeat(before), "z".repeat(after));
                assert_eq!(has_odd_pair(&text), is_odd, "{text}");
            }
        }
    }
}
