//! pest's pairs, with their places in a layer.

use std::cell::Cell;

use pest::Parser;
use pest::iterators::{Pair, Pairs};

pub use self::grammar::{Grammar, Rule as Kind};
use super::Located;
use crate::automaton::Origin;
use crate::compiler::problem::{Fallible, Problem, Site};
use crate::model::Span;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "grammar/policy.pest"]
    pub struct Grammar;
}

/// One file's text.
pub struct Document<'t> {
    pub text: &'t str,
    file: u32,
    /// The last offset whose line was asked for, and that line. Nodes are met in order, so each byte
    /// is counted once.
    counted: Cell<(usize, u32)>,
}

impl<'t> Document<'t> {
    pub fn new(text: &'t str, file: u32) -> Self {
        Self { text, file, counted: Cell::new((0, 1)) }
    }

    pub fn site(&self, start: usize, end: usize) -> Site {
        Site { file: self.file, span: Span::new(start, end) }
    }

    pub fn parse(&'t self, kind: Kind) -> Fallible<Nodes<'t>> {
        let pairs = Grammar::parse(kind, self.text)
            .map_err(|error| Problem::new(self.site(0, 0), error.variant.message()))?;
        Ok(Nodes { pairs, document: self })
    }

    fn line_at(&self, offset: usize) -> u32 {
        let (counted, line) = self.counted.get();
        let passed = self.text.as_bytes().get(counted..offset).unwrap_or_default();
        let line = memchr::memchr_iter(b'\n', passed).fold(line, |line, _| line + 1);
        self.counted.set((offset.max(counted), line));
        line
    }
}

/// What one rule of the grammar matched.
pub struct Node<'t> {
    pair: Pair<'t, Kind>,
    kind: Kind,
    document: &'t Document<'t>,
}

impl<'t> Node<'t> {
    fn new(pair: Pair<'t, Kind>, document: &'t Document<'t>) -> Self {
        Self { kind: pair.as_rule(), pair, document }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its text, without the blanks that the rule skipped after it.
    pub fn text(&self) -> &'t str {
        self.pair.as_str().trim_ascii_end()
    }

    pub fn at(&self) -> Site {
        let span = self.pair.as_span();
        self.document.site(span.start(), span.start() + span.as_str().trim_ascii_end().len())
    }

    pub fn untrimmed(&self) -> Site {
        let span = self.pair.as_span();
        self.document.site(span.start(), span.end())
    }

    /// The bytes from `start` to `end` of its text.
    pub fn slice(&self, start: usize, end: usize) -> Site {
        let offset = self.pair.as_span().start();
        self.document.site(offset + start, offset + end)
    }

    pub fn first_byte(&self) -> Site {
        self.slice(0, 1)
    }

    pub fn is_followed_by(&self, byte: u8) -> bool {
        self.document.text.as_bytes().get(self.pair.as_span().end()) == Some(&byte)
    }

    /// It must be asked for before that of any later node.
    pub fn origin(&self) -> Origin {
        let Site { file, span } = self.at();
        Origin { file, line: self.document.line_at(span.start()), span }
    }

    pub fn located<T>(&self, build: impl FnOnce(&Self) -> Fallible<T>) -> Fallible<Located<T>> {
        Ok(Located { origin: self.origin(), node: build(self)? })
    }

    pub fn children(&self) -> Nodes<'t> {
        Nodes { pairs: self.pair.clone().into_inner(), document: self.document }
    }

    /// Its first child, which the grammar requires.
    pub fn child(&self) -> Fallible<Self> {
        self.children().required()
    }

    pub fn last_child_kind(&self) -> Option<Kind> {
        self.pair.clone().into_inner().next_back().map(|pair| pair.as_rule())
    }

    /// The keyword that it starts with.
    pub fn keyword(&self) -> &'t str {
        self.text().split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or_default()
    }

    /// What that keyword stands for.
    pub fn meaning<T: Copy>(&self, meanings: &[(&str, T)]) -> Fallible<T> {
        let keyword = self.keyword();
        let found = meanings.iter().find(|(known, _)| *known == keyword);
        found.map(|(_, meaning)| *meaning).ok_or_else(|| self.unhandled())
    }

    /// The grammar has a form that the tree lacks.
    pub fn unhandled(&self) -> Problem {
        Problem::new(self.at(), format!("`{:?}` is not handled, which is a bug in tollgate", self.kind))
    }
}

/// A row of nodes, without the comments and commas between them.
pub struct Nodes<'t> {
    pairs: Pairs<'t, Kind>,
    document: &'t Document<'t>,
}

impl<'t> Nodes<'t> {
    pub fn required(&mut self) -> Fallible<Node<'t>> {
        let missing = "a part that the grammar requires is missing, which is a bug in tollgate";
        self.next().ok_or_else(|| Problem::new(self.document.site(0, 0), missing))
    }

    pub fn with_commas(self) -> impl Iterator<Item = Node<'t>> {
        self.pairs.map(|pair| Node::new(pair, self.document))
    }

    /// The nodes of these kinds, at any depth.
    pub fn descendants(&self, kinds: &'static [Kind]) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let document = self.document;
        let wanted = self.pairs.clone().flatten().filter(|pair| kinds.contains(&pair.as_rule()));
        wanted.map(move |pair| Node::new(pair, document))
    }
}

impl<'t> Iterator for Nodes<'t> {
    type Item = Node<'t>;

    fn next(&mut self) -> Option<Node<'t>> {
        loop {
            let node = Node::new(self.pairs.next()?, self.document);
            if !matches!(node.kind, Kind::comment | Kind::comma) {
                return Some(node);
            }
        }
    }
}
