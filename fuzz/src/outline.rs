//! A syntax tree flattened to its commands and words, wherever they lie.

use tollgate::Span;
use tollgate::unstable::bash::{
    self, Command, CommandKind, List, Operation, ParseError, Part, RedirectKind, Subscript, Test, Word,
};

#[derive(Debug, Default)]
pub struct Outline {
    pub commands: Vec<Span>,
    /// Each word, with its text if it has no expansion.
    pub words: Vec<(Span, Option<String>)>,
    pub has_heredoc: bool,
    pub has_unreadable_part: bool,
}

impl Outline {
    pub fn of(text: &str) -> Result<Self, ParseError> {
        let (arena, mut outline) = (bumpalo::Bump::new(), Self::default());
        let script = bash::parse(text, &arena, 0)?;
        outline.list(script.list);
        outline.each(script.heredocs);
        Ok(outline)
    }

    /// What stays the same when the text is moved.
    pub fn shape(&self) -> (usize, Vec<Option<&str>>) {
        (self.commands.len(), self.words.iter().map(|(_, text)| text.as_deref()).collect())
    }

    fn list(&mut self, list: List<'_>) {
        let pipelines = list.iter().flat_map(|chain| chain.pipelines);
        pipelines.flat_map(|pipeline| pipeline.commands).for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &Command<'_>) {
        self.commands.push(command.span);
        self.kind(command.kind);
        for redirect in command.redirects {
            match &redirect.kind {
                RedirectKind::Heredoc(_) => self.has_heredoc = true,
                RedirectKind::Read(word)
                | RedirectKind::Write(word)
                | RedirectKind::WriteBoth(word)
                | RedirectKind::ReadWrite(word)
                | RedirectKind::DuplicateInput(word)
                | RedirectKind::DuplicateOutput(word)
                | RedirectKind::HereString(word) => self.word(word),
            }
        }
    }

    fn kind(&mut self, kind: CommandKind<'_>) {
        match kind {
            CommandKind::Simple { assignments, words } => {
                self.each(assignments.iter().flat_map(|one| one.subscript.into_iter().chain([&one.value])));
                self.each(words);
            }
            CommandKind::Subshell(list) | CommandKind::Group(list) => self.list(list),
            CommandKind::If { branches, otherwise } => {
                let lists = branches.iter().flat_map(|branch| [branch.condition, branch.body]);
                lists.chain(otherwise).for_each(|list| self.list(list));
            }
            CommandKind::While { condition, body, .. } => {
                self.list(condition);
                self.list(body);
            }
            CommandKind::For(for_loop) => {
                self.each(for_loop.words.unwrap_or_default());
                self.list(for_loop.body);
            }
            CommandKind::CountingFor { header, body } => {
                self.each(header);
                self.list(body);
            }
            CommandKind::Case { subject, arms } => {
                self.each(arms.iter().flat_map(|arm| arm.patterns).chain([subject]));
                arms.iter().for_each(|arm| self.list(arm.body));
            }
            CommandKind::Arithmetic(word) => self.word(&word),
            CommandKind::Test(tests) => tests.iter().for_each(|test| match test {
                Test::Unary { operand, .. } => self.word(operand),
                Test::Binary { left, right, .. } => self.each([left, right]),
            }),
            CommandKind::Function { body, .. } => self.command(body),
            CommandKind::Coprocess { name, body } => {
                self.each(name);
                self.command(body);
            }
        }
    }

    fn each<'w, 'a: 'w>(&mut self, words: impl IntoIterator<Item = &'w Word<'a>>) {
        words.into_iter().for_each(|word| self.word(word));
    }

    fn word(&mut self, word: &Word<'_>) {
        let literal = word.parts.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some(*text),
            _ => None,
        });
        self.words.push((word.span, literal.collect()));
        word.parts.iter().for_each(|part| self.part(part));
    }

    fn part(&mut self, part: &Part<'_>) {
        match part {
            Part::Bare(_) | Part::Quoted(_) | Part::Bytes => {}
            Part::Unreadable(_) => self.has_unreadable_part = true,
            Part::Substitution { list, .. } | Part::Process { list, .. } => self.list(list),
            Part::Arithmetic(word) => self.word(word),
            Part::Array(items) => {
                self.each(items.iter().flat_map(|item| item.subscript.iter().chain([&item.value])));
            }
            Part::Parameter { parameter, .. } => {
                if let Some(Subscript::Index(word)) = &parameter.subscript {
                    self.word(word);
                }
                match &parameter.operation {
                    Operation::Fallback { word, .. }
                    | Operation::Trim { pattern: word, .. }
                    | Operation::ChangeCase { pattern: word } => self.word(word),
                    Operation::Replace { pattern, replacement, .. } => self.each([pattern, replacement]),
                    Operation::Slice { offset, length } => self.each(length.iter().chain([offset])),
                    Operation::Value | Operation::Length | Operation::Names | Operation::Transform(_) => {}
                }
            }
        }
    }
}
