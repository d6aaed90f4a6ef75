//! Lines as rows of tokens, whatever their form: for laying them out, and for pointing at a fault.

use super::declaration::slot;
use super::node::{Kind, Node};
use super::word::{touching, word};
use super::{Located, Set, Slot, Word};
use crate::automaton::Origin;
use crate::compiler::problem::{Fallible, Problem, Site, quote};

#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `fmt` and `lint` read it all"))]
pub struct Line {
    pub tokens: Vec<Token>,
    pub origin: Origin,
}

#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `fmt` and `lint` read it all"))]
pub enum Token {
    Set(Set),
    Comma(Site),
    Slot(Slot),
    Block(Vec<Line>, Site),
}

impl Token {
    pub fn at(&self) -> Site {
        match self {
            Self::Set(set) => set.at(),
            Self::Slot(slot) => slot.name.at,
            Self::Comma(at) | Self::Block(_, at) => *at,
        }
    }

    pub fn word(&self) -> Option<&Word> {
        match self {
            Self::Set(set) => set.single(),
            _ => None,
        }
    }
}

/// The lines of a text that parses.
#[cfg(feature = "cli")]
pub fn lines(text: &str) -> Fallible<Vec<Line>> {
    super::node::Document::new(text, 0).parse(Kind::outline)?.map(|node| line(&node)).collect()
}

/// The line, or the first fault in its tokens.
pub fn line(node: &Node) -> Fallible<Line> {
    let origin = node.origin();
    // In `table A=[a]`, a list may touch a word.
    let is_table = node.keyword() == "table";
    let mut tokens: Vec<Token> = Vec::new();
    for part in node.children().with_commas() {
        let token = token(&part)?;
        if let (Some(Token::Set(last)), Token::Set(next)) = (tokens.last(), &token)
            && last.at().span.end() == next.at().span.start()
            && !(is_table && part.kind() == Kind::any_list)
        {
            return Err(touching(last.at().to(next.at())));
        }
        tokens.push(token);
    }
    Ok(Line { tokens, origin })
}

fn token(node: &Node) -> Fallible<Token> {
    Ok(match node.kind() {
        Kind::any_word => Token::Set(Set::One(word(node)?)),
        Kind::any_list => Token::Set(Set::List(list(node)?)),
        Kind::comma => Token::Comma(node.first_byte()),
        Kind::any_slot => Token::Slot(slot(node)?),
        Kind::any_block => {
            check_closed(node)?;
            // The faults inside a faulty line's block are left until the line is mended.
            Token::Block(node.children().filter_map(|node| line(&node).ok()).collect(), node.at())
        }
        _ => return Err(stray(node)),
    })
}

pub fn check_closed(block: &Node) -> Fallible<()> {
    match block.last_child_kind() {
        Some(Kind::unclosed) => {
            Err(Problem::new(block.first_byte(), "this `{` is not closed").help("add a `}`"))
        }
        _ => Ok(()),
    }
}

fn list(node: &Node) -> Fallible<Located<Vec<Word>>> {
    let elements = node.children().filter(|part| part.kind() == Kind::any_word);
    let list: Located<Vec<Word>> = node.located(|_| elements.map(|part| word(&part)).collect())?;
    if node.last_child_kind() == Some(Kind::list_end) {
        return Ok(list);
    }
    let at = list.node.last().map_or(node.first_byte(), |last| last.at);
    Err(Problem::new(at, "expected `,` or `]` after this")
        .help("a list holds words and tables with commas between them; quote a word with unusual marks"))
}

fn stray(node: &Node) -> Problem {
    let mark = node.text();
    Problem::new(node.at(), format!("unexpected {}", quote(mark))).help(match mark {
        "]" => "it closes nothing; remove it",
        "\\" => "a statement goes on after a comma or inside brackets; quote a word that holds a backslash",
        ";" | "|" | "&" => "a line holds one statement, and a pattern one command; quote the mark to mean it",
        "<" | ">" => "a slot is written `<name>`; quote the mark to mean it",
        _ => "quote a word that holds it",
    })
}
