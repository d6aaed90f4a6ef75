//! Masking the body of a private key in PEM or PGP armour.

use super::MASK;

const HEADERS: [&str; 4] = ["Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: "];
/// No line of a key is shorter, but for the last.
const SHORTEST_LINE: usize = 16;

pub fn mask(text: &str) -> String {
    let mut blocks = text.split("-----BEGIN ");
    let mut masked = blocks.next().unwrap_or_default().to_owned();
    for block in blocks {
        masked.push_str("-----BEGIN ");
        let Some((label, rest)) =
            block.split_once("-----").filter(|(label, _)| label.contains("PRIVATE KEY"))
        else {
            masked.push_str(block);
            continue;
        };
        masked.extend([label, "-----"]);
        let (body, end) = rest.split_at(rest.find("-----END ").unwrap_or(rest.len()));
        if is_bare_key(body) {
            masked.push_str(MASK);
        } else {
            mask_lines(body, !end.is_empty(), &mut masked);
        }
        masked.push_str(end);
    }
    masked
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

/// Whether it holds nothing but a key's lines, indented or not.
fn is_bare_key(body: &str) -> bool {
    let is_header = |line: &str| {
        HEADERS.iter().any(|header| line.starts_with(header)) && !line.contains(|c| "`;&|<>($'\"".contains(c))
    };
    let lines = body.split('\n').flat_map(|line| line.split(r"\n"));
    let mut lines = lines.map(|line| line.trim().trim_end_matches(r"\r"));
    !body.trim().is_empty() && lines.all(|line| line.chars().all(is_base64) || is_header(line))
}

/// Masks the key's lines one by one, since what stands between them may be quotes, comment marks or commands.
fn mask_lines(body: &str, has_end: bool, masked: &mut String) {
    let pieces: Vec<_> = body.split_inclusive(|c| !is_base64(c)).collect();
    let mut follows_line = false;
    for (index, piece) in pieces.iter().enumerate() {
        let word = piece.trim_end_matches(|c| !is_base64(c));
        let is_escaped = masked.ends_with('\\') && word.starts_with(['n', 'r', 't']);
        let (escape, word) = word.split_at(usize::from(is_escaped));
        let is_filler =
            |word: &str| matches!(word.trim_end_matches(|c| !is_base64(c)), "" | "+" | "n" | "echo");
        let is_last = || has_end && pieces.iter().skip(index + 1).all(|later| is_filler(later));
        let is_line = word.len() >= SHORTEST_LINE && word.contains(|c: char| c.is_ascii_uppercase());
        if is_line || (follows_line && !is_filler(word) && (word.ends_with('=') || is_last())) {
            masked.extend([escape, MASK, piece.get(escape.len() + word.len()..).unwrap_or_default()]);
        } else {
            masked.push_str(piece);
        }
        follows_line |= is_line;
    }
}
