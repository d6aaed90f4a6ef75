//! The dot commands of the `sqlite3` shell.

use super::lexer::Lexer;
use crate::model::encoding::{self, UNKNOWN};
use crate::scanners::cursor::Cursor;
use crate::scanners::finding::Finding;

/// The commands that name a file or run a shell, each with the length of its shortest abbreviation.
const COMMANDS: [(&str, usize); 15] = [
    ("backup", 3),
    ("cd", 2),
    ("clone", 2),
    ("import", 2),
    ("load", 2),
    ("log", 3),
    ("open", 2),
    ("once", 2),
    ("output", 1),
    ("read", 3),
    ("restore", 3),
    ("save", 3),
    ("shell", 2),
    ("system", 2),
    ("trace", 2),
];

impl Lexer<'_, '_> {
    /// Passes what comes next, after these blanks, if the shell acts on it itself.
    pub fn sqlite3_input(&mut self, blanks: &str) -> bool {
        if !self.at_line_start {
            return false;
        }
        let Some(first @ (b'.' | b'#')) = self.cursor.peek() else { return self.other_terminator() };
        // Whether the shell sees a command here depends on its version, and on what it takes to be complete.
        let is_indented = !blanks.is_empty() && !blanks.ends_with('\n');
        if is_indented || !self.is_between_statements() {
            self.doubt();
        }
        self.end_statement();
        self.cursor.bump();
        let line = self.rest_of_command();
        if first == b'.'
            && let Some((name, arguments)) = words(line).split_first()
        {
            self.dot_command(name, arguments);
        }
        true
    }

    /// `go` or `/` on a line of its own stands for a semicolon.
    fn other_terminator(&mut self) -> bool {
        let mut ahead = self.cursor;
        if !["/", "go", "GO", "Go", "gO"].iter().any(|word| ahead.eat(word)) {
            return false;
        }
        ahead.take_while(|byte| byte != b'\n' && (byte.is_ascii_whitespace() || byte == 0x0b));
        match ahead.rest() {
            [] | [b'\n', ..] => {}
            // The shell drops the rest of such a line, if it takes it for a terminator.
            [b';', ..] | [b'-', b'-', ..] | [b'/', b'*', ..] => self.doubt(),
            _ => return false,
        }
        self.cursor = ahead;
        self.end_statement();
        true
    }

    fn dot_command(&mut self, name: &str, arguments: &[String]) {
        if self.tables.has("SQLITE_HARMLESS_COMMANDS", name) {
            return;
        }
        let known =
            COMMANDS.iter().find(|(full, shortest)| name.len() >= *shortest && full.starts_with(name));
        let name = known.map_or("", |(full, _)| full);
        let (options, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with('-'));
        let has_option = |name: &str| options.iter().any(|option| option.trim_start_matches('-') == name);
        // A word that is not known may name a command to pipe to.
        if !arguments.iter().all(|word| encoding::is_known(word)) {
            self.doubt();
        }
        let last = operands.last().map(|file| (*file).clone());
        match name {
            "shell" | "system" => self.find(Finding::Shell(Some(shell_text(arguments)))),
            "once" | "output" | "read" | "import" if operands.iter().any(|word| word.starts_with('|')) => {
                let words: Vec<_> = arguments.iter().skip_while(|word| !word.starts_with('|')).collect();
                let count = if name == "import" { 1 } else { words.len() };
                let command: Vec<_> =
                    words.iter().take(count).map(|word| word.trim_start_matches('|')).collect();
                self.find(Finding::Shell(Some(command.join(" "))));
            }
            "once" | "output" | "log" | "trace" => {
                let files =
                    operands.iter().filter(|file| !["stdout", "stderr", "off"].contains(&file.as_str()));
                files.for_each(|file| self.find(Finding::Write(Some((*file).clone()))));
                // Some open an editor or a browser.
                if !options.is_empty() {
                    self.doubt();
                }
            }
            "backup" | "save" | "clone" => self.find(Finding::Write(last)),
            "restore" => {
                self.find(Finding::Read(last));
                self.find(Finding::Destroy("replaces the whole database"));
                self.doubt();
            }
            "open" => {
                if let Some(file) = last.filter(|file| file != ":memory:") {
                    self.find(Finding::Read(Some(file.clone())));
                    if !has_option("readonly") {
                        self.find(Finding::Write(Some(file)));
                    }
                    if has_option("new") {
                        self.find(Finding::Destroy("empties the database as it opens it"));
                    }
                }
                self.doubt();
            }
            "import" | "read" | "load" | "cd" => {
                // The table comes last, and an option's value may come before the file.
                let count = if name == "import" { operands.len().saturating_sub(1) } else { 1 };
                operands.iter().take(count).for_each(|file| self.find(Finding::Read(Some((*file).clone()))));
                self.doubt();
            }
            _ => self.doubt(),
        }
    }
}

/// A command's words. Some versions resolve backslashes even outside quotes, so a word with one is not known.
fn words(line: &str) -> Vec<String> {
    let is_space = |byte: u8| byte.is_ascii_whitespace() || byte == 0x0b;
    let (mut cursor, mut words) = (Cursor::new(line), Vec::new());
    loop {
        cursor.take_while(is_space);
        let Some(first) = cursor.peek() else { return words };
        let word = if first == b'\'' || first == b'"' {
            cursor.bump();
            let start = cursor;
            while let Some(byte) = cursor.peek().filter(|byte| *byte != first) {
                cursor.bump();
                if byte == b'\\' && first == b'"' {
                    cursor.bump();
                }
            }
            let word = cursor.since(start);
            cursor.bump();
            word
        } else {
            cursor.take_while(|byte| !is_space(byte))
        };
        words.push(if first != b'\'' && word.contains('\\') { UNKNOWN.to_owned() } else { word.to_owned() });
    }
}

/// The shell joins the words, with double quotes around those that hold a space.
fn shell_text(words: &[String]) -> String {
    let quoted = |word: &String| if word.contains(' ') { format!("\"{word}\"") } else { word.clone() };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
