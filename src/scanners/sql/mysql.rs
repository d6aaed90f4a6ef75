//! The commands of the `mysql` client, which have a long name and a letter after a backslash.

use super::lexer::Lexer;
use crate::scanners::cursor::{Cursor, is_name_byte};
use crate::scanners::finding::Finding;

/// The commands that take an argument.
const COMMANDS: [(&str, u8); 7] = [
    ("system", b'!'),
    ("source", b'.'),
    ("tee", b'T'),
    ("pager", b'P'),
    ("delimiter", b'd'),
    ("connect", b'r'),
    ("use", b'u'),
];

/// The client keeps no more of a delimiter.
const LONGEST_DELIMITER: usize = 15;

impl<'a> Lexer<'a, '_> {
    /// Passes what comes next, if the client acts on it itself.
    pub fn mysql_input(&mut self) -> bool {
        if self.cursor.eat(self.delimiter) || self.cursor.eat("\\g") || self.cursor.eat("\\G") {
            self.end_statement();
            return true;
        }
        if let [b'\\', letter, ..] = *self.cursor.rest()
            && letter.is_ascii()
            && letter != b'N'
        {
            self.cursor.bump();
            self.cursor.bump();
            // The client cuts the command out of the statement, which joins what stood around it.
            self.doubt();
            self.end_statement();
            if let Some((name, _)) = COMMANDS.iter().find(|(_, short)| *short == letter) {
                self.mysql_command(name);
            }
            return true;
        }
        self.is_between_statements() && self.named_command()
    }

    fn named_command(&mut self) -> bool {
        let mut ahead = self.cursor;
        let name = ahead.take_while(is_name_byte).to_ascii_lowercase();
        if !ahead.peek().is_none_or(|byte| byte.is_ascii_whitespace() || byte == b';') {
            return false;
        }
        if COMMANDS.iter().any(|(long, _)| *long == name) {
            self.cursor = ahead;
            self.mysql_command(&name);
            return true;
        }
        ahead.take_while(|byte| b" \t\r".contains(&byte));
        let is_alone = matches!(ahead.peek(), None | Some(b'\n' | b';'));
        if is_alone && self.tables.has("MYSQL_HARMLESS_COMMANDS", &name) {
            self.cursor = ahead;
            return true;
        }
        false
    }

    fn mysql_command(&mut self, name: &str) {
        self.cursor.skip_blanks();
        if name == "delimiter" {
            let word =
                self.cursor.take_while(|byte| !byte.is_ascii_whitespace()).trim_matches(['\'', '"', '`']);
            if (1..=LONGEST_DELIMITER).contains(&word.len()) {
                self.delimiter = word;
            }
            return self.doubt();
        }
        let start = self.cursor;
        while self.cursor.peek().is_some_and(|byte| byte != b'\n') && !self.is_at_delimiter() {
            self.cursor.bump();
        }
        let argument = self.cursor.since(start).trim_ascii();
        let file = Some(argument.trim_matches(['\'', '"']).to_owned());
        match name {
            "use" if is_database(argument) => {}
            // Its quotes may hide the delimiter, so it is read as SQL.
            "use" => {
                self.cursor = start;
                self.doubt();
            }
            "system" | "pager" => self.shell_command(start),
            "tee" => self.find(Finding::Write(file.filter(|file| !file.is_empty()))),
            "source" => {
                self.find(Finding::Read(file));
                self.doubt();
            }
            _ => {
                self.find(Finding::Network);
                self.doubt();
            }
        }
    }

    /// The shell may be given the whole line, though the client also reads on after a delimiter in it.
    fn shell_command(&mut self, mut start: Cursor<'a>) {
        let command = if self.shell_has_line { self.cursor.since(start) } else { start.take_line() };
        self.shell_has_line = true;
        self.find(Finding::Shell(Some(command.trim_ascii().to_owned())));
    }
}

fn is_database(argument: &str) -> bool {
    let name = argument.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(argument);
    name.bytes().all(|byte| is_name_byte(byte) || byte == b'-') && !name.contains("--")
}
