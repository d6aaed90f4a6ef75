//! Cuts text into lines of tokens, with pest.

use pest::Parser;
use pest::iterators::Pair;

use self::grammar::{Grammar, Rule};
use super::{Count, Form, Located, Set, Slot, Word, word};
use crate::automaton::Origin;
use crate::compiler::problem::{Fallible, Problem, Report, Site, quote};
use crate::model::Span;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "grammar/policy.pest"]
    pub struct Grammar;
}

pub struct Line {
    pub tokens: Vec<Token>,
    pub origin: Origin,
    /// The first fault in its tokens, which then end there.
    pub fault: Option<Problem>,
}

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

pub fn lines(text: &str, file: u32, comments: &mut Vec<Span>, report: &mut Report) -> Vec<Line> {
    let mut reader = Reader { text, file, comments, counted: 0, line: 1 };
    match Grammar::parse(Rule::file, text) {
        Ok(pairs) => reader.lines(pairs.flat_map(Pair::into_inner)).0,
        Err(error) => {
            report.add(Problem::new(Site { file, span: Span::default() }, error.variant.message()));
            Vec::new()
        }
    }
}

struct Reader<'t> {
    text: &'t str,
    file: u32,
    comments: &'t mut Vec<Span>,
    /// The offset up to which `line` has counted. Lines are met in order, so each byte counts once.
    counted: usize,
    line: u32,
}

impl<'t> Reader<'t> {
    fn site(&self, pair: &Pair<Rule>) -> Site {
        let span = pair.as_span();
        Site { file: self.file, span: Span::new(span.start(), span.end()) }
    }

    fn origin(&mut self, at: Site) -> Origin {
        let passed = self.text.as_bytes().get(self.counted..at.span.start()).unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).fold(0, |count, _| count + 1);
        self.counted = at.span.start();
        Origin { file: self.file, line: self.line, span: at.span }
    }

    /// The lines of a file or block, and whether a `}` ends them.
    fn lines(&mut self, pairs: impl Iterator<Item = Pair<'t, Rule>>) -> (Vec<Line>, bool) {
        let (mut lines, mut closed) = (Vec::new(), false);
        for pair in pairs {
            let at = self.site(&pair);
            match pair.as_rule() {
                Rule::line => lines.push(self.line(pair, at)),
                Rule::comment => self.comments.push(at.span),
                Rule::unopened => {
                    let fault = Some(Problem::new(at, "this `}` closes nothing").help("remove it"));
                    lines.push(Line { tokens: Vec::new(), origin: self.origin(at), fault });
                }
                _ => closed = true,
            }
        }
        (lines, closed)
    }

    fn line(&mut self, pair: Pair<'t, Rule>, at: Site) -> Line {
        let mut origin = self.origin(at);
        let pairs = pair.into_inner();
        let mut tokens = Vec::with_capacity(pairs.len());
        let fault = pairs.into_iter().try_for_each(|pair| self.token(pair, &mut tokens)).err();
        origin.span = Span::new(at.span.start(), tokens.last().map_or(at, Token::at).span.end());
        Line { tokens, origin, fault }
    }

    fn token(&mut self, pair: Pair<'t, Rule>, tokens: &mut Vec<Token>) -> Fallible<()> {
        let at = self.site(&pair);
        let text = self.text.get(at.span.range()).unwrap_or_default();
        let token = match pair.as_rule() {
            Rule::comment => {
                self.comments.push(at.span);
                return Ok(());
            }
            Rule::comma => Token::Comma(at),
            Rule::slot => Token::Slot(slot(text, at)),
            Rule::stray => return Err(stray(text, at)),
            Rule::block => match self.lines(pair.into_inner()) {
                (lines, true) => Token::Block(lines, at),
                _ => return Err(Problem::new(first_byte(at), "this `{` is not closed").help("add a `}`")),
            },
            Rule::list => {
                let is_table =
                    tokens.first().and_then(Token::word).is_some_and(|first| first.text == "table");
                if let Some(Token::Set(last)) = tokens.last().filter(|last| !is_table && touch(last.at(), at))
                {
                    return Err(touching(last.at().to(at)));
                }
                Token::Set(Set::List(self.list(pair, at)?))
            }
            rule => {
                let word = self.word(rule, at)?;
                match tokens.last_mut() {
                    Some(Token::Set(Set::One(last))) if touch(last.at, at) => return join(last, &word),
                    Some(Token::Set(last)) if touch(last.at(), at) => return Err(touching(last.at().to(at))),
                    _ => Token::Set(Set::One(word)),
                }
            }
        };
        tokens.push(token);
        Ok(())
    }

    fn list(&mut self, pair: Pair<'t, Rule>, at: Site) -> Fallible<Located<Vec<Word>>> {
        let origin = self.origin(at);
        let pairs = pair.into_inner();
        let mut words: Vec<Word> = Vec::with_capacity(pairs.len());
        for pair in pairs {
            let at = self.site(&pair);
            match pair.as_rule() {
                Rule::list_end => return Ok(Located { node: words, origin }),
                Rule::comment => self.comments.push(at.span),
                rule => match (self.word(rule, at)?, words.last_mut()) {
                    (word, Some(last)) if touch(last.at, at) => join(last, &word)?,
                    (word, _) => words.push(word),
                },
            }
        }
        Err(Problem::new(
            words.last().map_or(first_byte(at), |last| last.at),
            "expected `,` or `]` after this",
        )
        .help("a list holds words and tables with commas between them; quote a word with unusual marks"))
    }

    fn word(&self, rule: Rule, at: Site) -> Fallible<Word> {
        let written = self.text.get(at.span.range()).unwrap_or_default();
        let (text, form) = match rule {
            Rule::quoted => (word::quoted(written, at)?, Form::Quoted),
            Rule::raw => (word::raw(written, at)?, Form::Quoted),
            Rule::table => (written.trim_start_matches('$').to_owned(), Form::Table),
            _ => (word::bare(written, at)?, Form::Bare),
        };
        if form == Form::Bare && self.text.as_bytes().get(at.span.end()) == Some(&b'#') {
            return Err(Problem::new(at, "a `#` touches this word")
                .help("quote the word, or put a space before the comment"));
        }
        Ok(Word { text, form, at })
    }
}

fn first_byte(at: Site) -> Site {
    Site { file: at.file, span: Span::new(at.span.start(), at.span.start() + 1) }
}

fn touch(left: Site, right: Site) -> bool {
    left.span.end() == right.span.start()
}

fn touching(at: Site) -> Problem {
    Problem::new(at, "a list or table cannot be part of a word")
        .help("put a space between them, or quote the word; the home folder is `~/`")
}

fn join(left: &mut Word, right: &Word) -> Fallible<()> {
    left.at = left.at.to(right.at);
    if left.form == Form::Table || right.form == Form::Table {
        return Err(touching(left.at));
    }
    left.text.push_str(&right.text);
    left.form = Form::Quoted;
    Ok(())
}

fn slot(written: &str, at: Site) -> Slot {
    let (name, count) = written.trim_start_matches('<').split_once('>').unwrap_or_default();
    let count = match count {
        "" => Count::One,
        "?" => Count::Optional,
        _ => Count::Many,
    };
    Slot { name: Word { text: name.to_owned(), form: Form::Bare, at }, count }
}

fn stray(mark: &str, at: Site) -> Problem {
    Problem::new(at, format!("unexpected {}", quote(mark))).help(match mark {
        "]" => "it closes nothing; remove it",
        "\\" => "a statement goes on after a comma or inside brackets; quote a word that holds a backslash",
        ";" | "|" | "&" => "a line holds one statement, and a pattern one command; quote the mark to mean it",
        "<" | ">" => "a slot is written `<name>`; quote the mark to mean it",
        _ => "quote a word that holds it",
    })
}
