//! Scans a sed script for the commands `r`, `R`, `w`, `W` and `e`, and the flags `w` and `e` of `s`.
//!
//! The dialects disagree on where a label, a comment, a text or a bracket ends, so that a command in one
//! is plain text in another. The script is read once in each dialect, and the findings are joined.

use super::cursor::Cursor;
use super::finding::{Finding, distinct};

/// What `script` may do under GNU, BSD or busybox sed. Several `-e` scripts are joined by line feeds.
pub fn sed(script: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for dialect in [Dialect::Gnu, Dialect::Bsd, Dialect::Busybox] {
        let mut reader =
            Reader { cursor: Cursor::new(script), dialect, open_blocks: 0, findings: &mut findings };
        let understood = match reader.script() {
            Ok(()) => !script.contains('\0'),
            // What GNU sed takes and another dialect refuses is harmless if no command could hide in it.
            Err(rest) => dialect != Dialect::Gnu && !rest.iter().any(|byte| b"rRwWe".contains(byte)),
        };
        if !understood {
            findings.push(Finding::NotUnderstood);
        }
    }
    distinct(findings)
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Gnu,
    Bsd,
    Busybox,
}

/// Reads a script in one dialect. Methods return `None` for text that they do not understand.
struct Reader<'a, 'f> {
    cursor: Cursor<'a>,
    dialect: Dialect,
    open_blocks: usize,
    findings: &'f mut Vec<Finding>,
}

impl<'a> Reader<'a, '_> {
    /// Fails with the text from the first command that is not understood.
    fn script(&mut self) -> Result<(), &'a [u8]> {
        loop {
            self.cursor.take_while(|byte| byte.is_ascii_whitespace() || byte == b';');
            let rest = self.cursor.rest();
            if rest.is_empty() {
                return if self.open_blocks == 0 { Ok(()) } else { Err(rest) };
            }
            self.command().ok_or(rest)?;
        }
    }

    fn command(&mut self) -> Option<()> {
        self.address()?;
        if self.cursor.eat(",") {
            self.address()?;
        }
        self.cursor.take_while(|byte| matches!(byte, b'!' | b' ' | b'\t'));
        match self.cursor.bump()? {
            b'#' => self.comment(),
            b'{' => self.open_blocks += 1,
            b'}' => {
                self.open_blocks = self.open_blocks.checked_sub(1)?;
                self.end_of_command()?;
            }
            b':' | b'b' | b't' | b'T' | b'v' => self.label(),
            b'a' | b'i' | b'c' => {
                self.text();
            }
            b'e' => {
                let text = self.text();
                let is_literal = !text.trim().is_empty() && !text.contains('\\');
                self.findings.push(Finding::Shell(is_literal.then(|| text.to_owned())));
            }
            b'r' | b'R' => self.file(Finding::Read)?,
            b'w' | b'W' => self.file(Finding::Write)?,
            b's' => self.substitution()?,
            b'y' => {
                let delimiter = self.delimiter()?;
                self.delimited(delimiter, self.dialect == Dialect::Busybox)?;
                self.delimited(delimiter, false)?;
                self.end_of_command()?;
            }
            b'l' | b'L' | b'q' | b'Q' => {
                self.cursor.skip_blanks();
                self.cursor.take_while(|byte| byte.is_ascii_digit());
                self.end_of_command()?;
            }
            letter if b"=dDFgGhHnNpPxz".contains(&letter) => self.end_of_command()?,
            _ => return None,
        }
        Some(())
    }

    /// Steps over an address, if there is one, and the blanks around it.
    fn address(&mut self) -> Option<()> {
        self.cursor.skip_blanks();
        if self.cursor.eat("\\") || self.cursor.peek() == Some(b'/') {
            let delimiter = self.delimiter()?;
            self.delimited(delimiter, true)?;
            self.cursor.take_while(|byte| b"IM \t".contains(&byte));
        } else {
            self.cursor.take_while(|byte| byte.is_ascii_digit() || b"$+~ \t".contains(&byte));
        }
        Some(())
    }

    fn end_of_command(&mut self) -> Option<()> {
        self.cursor.skip_blanks();
        matches!(self.cursor.peek(), None | Some(b'\n' | b';' | b'}' | b'#')).then_some(())
    }

    fn skip_space(&mut self) {
        let space: &[u8] = if self.dialect == Dialect::Gnu { b" \t" } else { b" \t\r\x0b\x0c" };
        self.cursor.take_while(|byte| space.contains(&byte));
    }

    fn comment(&mut self) {
        let ends_at_return = self.dialect == Dialect::Busybox;
        self.cursor.take_while(|byte| byte != b'\n' && !(ends_at_return && byte == b'\r'));
    }

    fn label(&mut self) {
        let ends: &[u8] = match self.dialect {
            Dialect::Gnu => b"\n\t ;}#",
            Dialect::Bsd => b"\n",
            Dialect::Busybox => b"\n\r\x0b\x0c\t ;",
        };
        self.skip_space();
        self.cursor.take_while(|byte| !ends.contains(&byte));
    }

    /// The text of `a`, `i`, `c` or `e`, which runs to a line feed that is not escaped.
    fn text(&mut self) -> &'a str {
        self.skip_space();
        let start = self.cursor;
        if self.dialect == Dialect::Bsd && self.cursor.eat("\\") {
            self.skip_space();
            if !self.cursor.eat("\n") {
                self.cursor = start;
            }
        }
        loop {
            self.cursor.take_while(|byte| !matches!(byte, b'\n' | b'\\'));
            if !self.cursor.eat("\\") {
                return self.cursor.since(start);
            }
            self.cursor.bump();
        }
    }

    /// A file's name is the rest of the line, with any `;` or `}` in it.
    fn file(&mut self, finding: fn(Option<String>) -> Finding) -> Option<()> {
        self.cursor.skip_blanks();
        let name = self.cursor.take_line();
        if name.is_empty() {
            return None;
        }
        // The dialects trim and unescape these in different ways.
        let is_plain = !name.ends_with(' ') && !name.contains(|c: char| c == '\\' || c.is_control());
        self.findings.push(finding(is_plain.then(|| name.to_owned())));
        Some(())
    }

    fn substitution(&mut self) -> Option<()> {
        let delimiter = self.delimiter()?;
        self.delimited(delimiter, true)?;
        self.delimited(delimiter, false)?;
        let flags = self.cursor.take_while(|byte| byte.is_ascii_digit() || b"gpiImMe \t".contains(&byte));
        if flags.contains('e') {
            self.findings.push(Finding::Shell(None));
        }
        if self.cursor.eat("w") { self.file(Finding::Write) } else { self.end_of_command() }
    }

    fn delimiter(&mut self) -> Option<u8> {
        self.cursor.bump().filter(|byte| byte.is_ascii() && !b"\n\\[]".contains(byte))
    }

    fn delimited(&mut self, delimiter: u8, has_brackets: bool) -> Option<()> {
        loop {
            match self.byte_of_line()? {
                byte if byte == delimiter => return Some(()),
                b'\\' => {
                    self.cursor.bump()?;
                }
                b'[' if has_brackets => self.bracket()?,
                _ => {}
            }
        }
    }

    /// The rest of a bracket expression, in which the delimiter and `\` are ordinary.
    fn bracket(&mut self) -> Option<()> {
        self.cursor.eat("^");
        self.cursor.eat("]");
        loop {
            match (self.byte_of_line()?, self.cursor.peek()) {
                (b']', _) => return Some(()),
                (b'[', Some(mark @ (b':' | b'.' | b'='))) if self.dialect != Dialect::Busybox => {
                    self.cursor.bump();
                    self.cursor.take_while(|byte| byte != mark && !b"[]\n".contains(&byte));
                    (self.cursor.bump()? == mark && self.cursor.eat("]")).then_some(())?;
                }
                _ => {}
            }
        }
    }

    fn byte_of_line(&mut self) -> Option<u8> {
        self.cursor.bump().filter(|&byte| byte != b'\n')
    }
}

#[cfg(test)]
mod tests {
    use super::Finding::{NotUnderstood, Read, Shell, Write};
    use super::*;

    fn text(text: &str) -> Option<String> {
        Some(text.to_owned())
    }

    #[test]
    fn harmless_scripts_have_no_findings() {
        for script in [
            "",
            "1,20p;30q",
            "$!N; 0~2 d; 3,+4 ! p; 0,/re/I{=;l 5}",
            r"s/we/were/gI;s|/w x|\|e|2",
            r"\,w x,d",
            "s/[/]w x/e/",
            "s/[^]/]*/w/",
            "s:[[:space:]]:w:",
            r":a;N;$!ba;s/\n/ w /g",
            "/a/{n;b end};p;:end",
            "1i write; w x",
            "1a\\\nw x\\\ne y",
            "s/a/b\\\nw x/",
            "y/[]/()/",
            "y/rw/we/",
            "p # w x",
            "s/é/→/",
        ] {
            assert_eq!(sed(script).capacity(), 0, "{script}: {:?}", sed(script));
        }
    }

    #[test]
    fn files_are_found() {
        assert_eq!(sed("/a/r in\n$W out"), [Read(text("in")), Write(text("out"))]);
        assert_eq!(sed("s/a/b/ gw /dev/stdout"), [Write(text("/dev/stdout"))]);
        assert_eq!(sed("1{Ra; p}\n}"), [Read(text("a; p}"))]);
        assert_eq!(sed("a x\\\\\nw out"), [Write(text("out"))]);
        assert_eq!(sed(r"s/[\]/x/w out"), [Write(text("out"))]);
        assert_eq!(sed("w out\r"), [Write(None)]);
    }

    #[test]
    fn shell_commands_are_found() {
        assert_eq!(sed("1e date; ls"), [Shell(text("date; ls"))]);
        for script in ["e", "e\np", "s/a/b/ge", r"e l\x73"] {
            assert_eq!(sed(script), [Shell(None)], "{script}");
        }
    }

    #[test]
    fn a_command_in_any_dialect_counts() {
        for script in [
            ":a;w out",
            ":a w out",
            "b\r#;w out",
            ":a\ri;w out",
            ":a;i\\\nw out",
            ":a#;w out",
            "# note\rw out",
            "a\\ \nw out",
        ] {
            assert_eq!(sed(script), [Write(text("out"))], "{script:?}");
        }
        assert_eq!(sed("s/[[:alpha:]/]/w out/"), [Write(text("out/"))]);
    }

    #[test]
    fn malformed_scripts_are_not_understood() {
        for script in ["k", "s/a/b", "s/a/b/x", "s/[/b/", "pw x", "{p", "p}", "w", "1", "s§a§b§", "#\0"] {
            assert_eq!(sed(script), [NotUnderstood], "{script:?}");
        }
        assert_eq!(sed("w out\nk"), [Write(text("out")), NotUnderstood]);
    }
}
