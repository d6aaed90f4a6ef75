//! Brace expansion, which comes before every other and sees only unquoted text.

use bumpalo::Bump;

use crate::analysis::List;
use crate::bash::Part;
use crate::model::encoding::holes;

const MOST_WORDS: usize = 4096;
const MOST_PIECES: usize = 200_000;
/// A longer range of numbers is one word that stands for any number.
const LONGEST_RANGE: u64 = 64;

/// The expansion would be past a limit.
pub struct TooMany;

#[derive(Clone, Copy)]
enum Piece<'a> {
    Open,
    Comma,
    Close,
    Part(Part<'a>),
}

pub struct Expansion<'a> {
    pub words: Vec<&'a [Part<'a>]>,
    /// Each word stands for several.
    pub many: bool,
    /// How many pieces were looked at.
    pub work: usize,
}

pub fn has_braces(parts: &[Part<'_>]) -> bool {
    let has =
        |test: fn(&str) -> bool| parts.iter().any(|part| matches!(part, Part::Bare(text) if test(text)));
    has(|text| text.contains('{')) && has(|text| text.contains(',') || text.contains(".."))
}

pub fn expand<'a>(parts: &[Part<'a>], arena: &'a Bump) -> Result<Expansion<'a>, TooMany> {
    let mut pieces = Vec::new();
    for part in parts {
        let Part::Bare(text) = part else {
            pieces.push(Piece::Part(*part));
            continue;
        };
        for run in text.split_inclusive(['{', ',', '}']).take(MOST_PIECES + 1) {
            let mark = [('{', Piece::Open), (',', Piece::Comma), ('}', Piece::Close)];
            let (text, mark) = mark
                .iter()
                .find_map(|(c, piece)| Some((run.strip_suffix(*c)?, Some(*piece))))
                .unwrap_or((run, None));
            pieces
                .extend((!text.is_empty()).then_some(Piece::Part(Part::Bare(text))).into_iter().chain(mark));
        }
    }
    let mut expansion = Expansion { words: Vec::new(), many: false, work: 0 };
    let (mut pending, mut work) = (vec![pieces], 0);
    while let Some(word) = pending.pop() {
        work += word.len();
        match first_group(&word, &mut work, &mut expansion.many, arena) {
            _ if work > MOST_PIECES || pending.len() + expansion.words.len() >= MOST_WORDS => {
                return Err(TooMany);
            }
            Some((before, choices, after)) if choices.len() * word.len() <= MOST_PIECES * 4 => {
                pending.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
            }
            Some(_) => return Err(TooMany),
            None => expansion.words.push(assemble(&word, arena)),
        }
    }
    Ok(Expansion { work, ..expansion })
}

type Group<'w, 'a> = (&'w [Piece<'a>], Vec<Vec<Piece<'a>>>, &'w [Piece<'a>]);

/// The first braces that expand: what is before them, their choices, and what is after.
fn first_group<'w, 'a>(
    word: &'w [Piece<'a>],
    work: &mut usize,
    many: &mut bool,
    arena: &'a Bump,
) -> Option<Group<'w, 'a>> {
    for (open, _) in word.iter().enumerate().filter(|(_, piece)| matches!(piece, Piece::Open)) {
        let (mut depth, mut choices) = (0, vec![Vec::new()]);
        for (at, piece) in word.iter().enumerate().skip(open + 1) {
            *work += 1;
            match (piece, depth) {
                _ if *work > MOST_PIECES => return None,
                (Piece::Comma, 0) => choices.push(Vec::new()),
                (Piece::Close, 0) => {
                    let range = match choices.as_slice() {
                        [only] => match only.as_slice() {
                            [Piece::Part(Part::Bare(text))] => range(text, many, arena),
                            _ => None,
                        },
                        _ => Some(std::mem::take(&mut choices)),
                    };
                    match range {
                        Some(choices) => return Some((word.get(..open)?, choices, word.get(at + 1..)?)),
                        // Bash passes over a `}` that comes before the first comma, but not in a leading `{}`.
                        None if open == 0 && at == 1 => break,
                        None if matches!(word.get(open + 1), Some(Piece::Part(Part::Bare(text))) if text.contains("..")) =>
                        {
                            break;
                        }
                        None => choices.last_mut()?.push(*piece),
                    }
                }
                _ => {
                    depth +=
                        i32::from(matches!(piece, Piece::Open)) - i32::from(matches!(piece, Piece::Close));
                    choices.last_mut()?.push(*piece);
                }
            }
        }
    }
    None
}

/// `1..5`, `01..10..2`, `a..e`.
fn range<'a>(text: &str, many: &mut bool, arena: &'a Bump) -> Option<Vec<Vec<Piece<'a>>>> {
    let mut ends = text.splitn(3, "..");
    let (first, last) = (ends.next()?, ends.next()?);
    let step = ends.next().map_or(Some(1), |step| step.parse::<i64>().ok())?.unsigned_abs().max(1);
    let letter = |end: &str| {
        if let [letter] = end.as_bytes() {
            letter.is_ascii_alphabetic().then_some(i64::from(*letter))
        } else {
            None
        }
    };
    let numbers = first.parse::<i64>().ok().zip(last.parse::<i64>().ok());
    let (from, to) = numbers.or(letter(first).zip(letter(last)))?;
    let word = |part| vec![Piece::Part(part)];
    if from.abs_diff(to) / step > LONGEST_RANGE {
        *many = true;
        let signs = [(holes!(NUMBER), from.max(to) >= 0), (holes!("-", NUMBER), from.min(to) < 0)];
        return Some(
            signs.iter().filter(|(_, occurs)| *occurs).map(|(text, _)| word(Part::Quoted(text))).collect(),
        );
    }
    let is_padded = |end: &str| end.len() > 1 && end.trim_start_matches('-').starts_with('0');
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let values = (0..=from.abs_diff(to) / step)
        .map(|count| i128::from(from) + i128::from(count * step) * if to < from { -1 } else { 1 });
    let part = |value: i128| match u8::try_from(value).map(char::from) {
        _ if numbers.is_some() => Part::Bare(arena.alloc_str(&format!("{value:0width$}"))),
        Ok(letter) if letter.is_ascii_alphabetic() => {
            Part::Bare(arena.alloc_str(letter.encode_utf8(&mut [0; 4])))
        }
        _ => Part::Unreadable("a range of letters yields characters that bash reads again"),
    };
    (width <= 32).then(|| values.map(|value| word(part(value))).collect())
}

fn assemble<'a>(word: &[Piece<'a>], arena: &'a Bump) -> &'a [Part<'a>] {
    let (mut parts, mut bare) = (List::new_in(arena), String::new());
    let flush = |parts: &mut List<'a, Part<'a>>, bare: &mut String| {
        // `$x{a,b}` makes the names `xa` and `xb`.
        let extends_name = bare.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && matches!(parts.last(), Some(Part::Parameter { parameter, quoted: false }) if parameter.span.range().len() == parameter.name.len() + 1);
        if extends_name || bare.contains('$') {
            parts.push(Part::Unreadable("braces make the name of a variable"));
        }
        if !bare.is_empty() {
            parts.push(Part::Bare(arena.alloc_str(&std::mem::take(bare))));
        }
    };
    for piece in word {
        match piece {
            Piece::Open => bare.push('{'),
            Piece::Comma => bare.push(','),
            Piece::Close => bare.push('}'),
            Piece::Part(Part::Bare(text)) => bare.push_str(text),
            Piece::Part(part) => {
                flush(&mut parts, &mut bare);
                parts.push(*part);
            }
        }
    }
    flush(&mut parts, &mut bare);
    parts.into_bump_slice()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        let arena = Bump::new();
        let words = expand(&[Part::Bare(text)], &arena).ok().unwrap().words;
        words
            .iter()
            .map(|parts| {
                parts.iter().map(|part| if let Part::Bare(text) = part { *text } else { "?" }).collect()
            })
            .collect()
    }

    #[test]
    fn braces_expand_as_in_bash() {
        for (text, expected) in [
            ("a{b,c}d", "abd acd"),
            ("{a,b{1..3}}", "a b1 b2 b3"),
            ("{08..10}", "08 09 10"),
            ("{e..a..2}", "e c a"),
            ("{a}{b,c}", "{a}b {a}c"),
            ("x{a},b}", "xa} xb"),
            ("{a,b", "{a,b"),
            ("HEAD@{1}..x", "HEAD@{1}..x"),
        ] {
            assert_eq!(words(text).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn a_product_is_bounded() {
        assert!(expand(&[Part::Bare(&"{a,b}".repeat(30))], &Bump::new()).is_err());
    }
}
