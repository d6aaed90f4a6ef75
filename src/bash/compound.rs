//! Commands that hold other commands.

use bumpalo::collections::Vec;

use super::arithmetic::Enclosure;
use super::cursor::Reserved;
use super::error::Parsed;
use super::list::Lookahead;
use super::parser::Parser;
use super::parts::bare_text;
use super::{Branch, CaseArm, Command, CommandKind, ForLoop, List, Word};

impl<'a> Parser<'a> {
    #[inline]
    pub fn command(&mut self, ahead: Lookahead) -> Parsed<Command<'a>> {
        match ahead {
            None if self.peek() == b'(' => self.compound_command(),
            // After a pipe, `time` names a program.
            None | Some((Reserved::Time, _)) => self.simple_command(),
            Some((Reserved::Function, end)) => self.function_with_keyword(end),
            Some((Reserved::Coproc, end)) => self.coprocess(end),
            Some(_) => self.compound_command(),
        }
    }

    fn compound_command(&mut self) -> Parsed<Command<'a>> {
        let start = self.source.at;
        let kind = self.compound_kind()?;
        // To dash, `((` opens two subshells, and `[[` is a program, which operators end or redirect.
        let text = self.slice(start, self.source.at);
        self.differs_in_posix |= match kind {
            CommandKind::Arithmetic(_) => true,
            _ => text.starts_with('[') && text.contains(['<', '>', '|', '(', '\n']),
        };
        let mut span = self.span_from(start);
        let redirects = self.trailing_redirects()?;
        if let Some(last) = redirects.last() {
            span = span.to(last.span);
        }
        Ok(Command { kind, redirects, span })
    }

    fn compound_kind(&mut self) -> Parsed<CommandKind<'a>> {
        if self.peek() == b'(' {
            return self.subshell_or_arithmetic();
        }
        let Some((word, end)) = self.reserved() else { return Err(self.unexpected()) };
        let read: fn(&mut Self) -> Parsed<CommandKind<'a>> = match word {
            Reserved::OpenBrace => |parser| parser.rest_of_group().map(CommandKind::Group),
            Reserved::OpenTest => Self::conditional,
            Reserved::If => Self::if_command,
            Reserved::While => |parser| parser.while_loop(false),
            Reserved::Until => |parser| parser.while_loop(true),
            Reserved::For => |parser| parser.for_loop(false),
            Reserved::Select => |parser| parser.for_loop(true),
            Reserved::Case => Self::case_command,
            _ => return Err(self.unexpected()),
        };
        self.enter()?;
        self.source.at = end;
        let kind = read(self);
        self.leave();
        kind
    }

    fn subshell_or_arithmetic(&mut self) -> Parsed<CommandKind<'a>> {
        if self.peek_second() == b'('
            && let Some(arithmetic) = self.arithmetic_command()?
        {
            return Ok(arithmetic);
        }
        let start = self.source.at;
        self.enter()?;
        self.bump();
        let list = self.nonempty_list()?;
        self.closing_parenthesis(start)?;
        self.leave();
        Ok(CommandKind::Subshell(list))
    }

    fn require(&mut self, word: Reserved, missing: &'static str) -> Parsed<()> {
        if self.eat_reserved(word) { Ok(()) } else { Err(self.error(missing)) }
    }

    fn list_until(&mut self, word: Reserved, missing: &'static str) -> Parsed<List<'a>> {
        let list = self.nonempty_list()?;
        self.require(word, missing).map(|()| list)
    }

    fn rest_of_group(&mut self) -> Parsed<List<'a>> {
        self.list_until(Reserved::CloseBrace, "a `}` is missing")
    }

    fn if_command(&mut self) -> Parsed<CommandKind<'a>> {
        let mut branches = Vec::new_in(self.arena);
        loop {
            let condition = self.list_until(Reserved::Then, "a `then` is missing")?;
            branches.push(Branch { condition, body: self.nonempty_list()? });
            if !self.eat_reserved(Reserved::Elif) {
                break;
            }
        }
        let otherwise = if self.eat_reserved(Reserved::Else) { Some(self.nonempty_list()?) } else { None };
        self.require(Reserved::Fi, "a `fi` is missing")?;
        Ok(CommandKind::If { branches: branches.into_bump_slice(), otherwise })
    }

    fn while_loop(&mut self, until: bool) -> Parsed<CommandKind<'a>> {
        let condition = self.list_until(Reserved::Do, "a `do` is missing")?;
        let body = self.list_until(Reserved::Done, "a `done` is missing")?;
        Ok(CommandKind::While { until, condition, body })
    }

    fn for_loop(&mut self, select: bool) -> Parsed<CommandKind<'a>> {
        self.next_token();
        if !select && self.eat_pair(b'(', b'(') {
            let header = self.counting_header()?;
            return Ok(CommandKind::CountingFor { header, body: self.for_body()? });
        }
        let variable = self.unexpanded_word("a loop's variable is missing")?;
        let mut words = None;
        if !self.eat_semicolon() {
            self.skip_lines()?;
            if self.eat_reserved(Reserved::In) {
                words = Some(self.loop_words()?);
            }
        }
        let body = self.for_body()?;
        Ok(CommandKind::For(self.arena.alloc(ForLoop { select, variable, words, body })))
    }

    fn eat_semicolon(&mut self) -> bool {
        self.next_token();
        self.eat(b';')
    }

    fn loop_words(&mut self) -> Parsed<&'a [Word<'a>]> {
        let mut words = Vec::new_in(self.arena);
        while !self.eat_semicolon() && self.peek() != b'\n' {
            words.push(self.required_word("a `do` is missing")?);
        }
        Ok(words.into_bump_slice())
    }

    fn counting_header(&mut self) -> Parsed<&'a [Word<'a>; 3]> {
        let mut expression_before = |ending: &[u8]| {
            let expression = self.arithmetic(Enclosure::LoopHeader)?;
            if ending.iter().all(|&byte| self.eat(byte)) {
                return Ok(expression);
            }
            Err(self.error("a counting loop needs three expressions"))
        };
        let header = [expression_before(b";")?, expression_before(b";")?, expression_before(b"))")?];
        self.eat_semicolon();
        Ok(self.arena.alloc(header))
    }

    fn for_body(&mut self) -> Parsed<List<'a>> {
        self.skip_lines()?;
        if self.eat_reserved(Reserved::OpenBrace) {
            return self.rest_of_group();
        }
        self.require(Reserved::Do, "a `do` is missing")?;
        self.list_until(Reserved::Done, "a `done` is missing")
    }

    fn case_command(&mut self) -> Parsed<CommandKind<'a>> {
        self.free_texts += 1;
        let subject = self.arena.alloc(self.required_word("the word after `case` is missing")?);
        self.skip_lines()?;
        self.require(Reserved::In, "an `in` is missing")?;
        let mut arms = Vec::new_in(self.arena);
        loop {
            self.skip_lines()?;
            if self.eat_reserved(Reserved::Esac) {
                break;
            }
            let (patterns, body) = (self.case_patterns()?, self.list()?);
            let has_ending = self.eat_pair(b';', b';') || (self.peek_second() == b'&' && self.eat(b';'));
            arms.push(CaseArm { patterns, body, continues: has_ending && self.eat(b'&') });
            if !has_ending {
                self.require(Reserved::Esac, "an `esac` is missing")?;
                break;
            }
        }
        Ok(CommandKind::Case { subject, arms: arms.into_bump_slice() })
    }

    fn case_patterns(&mut self) -> Parsed<&'a [Word<'a>]> {
        // Bash prints a substitution and parses it again, and loses the `(` that shields an `esac`.
        if self.eat(b'(') && self.eat_reserved(Reserved::Esac) {
            return Err(self.error("`esac` needs quotes to be a pattern"));
        }
        let mut patterns = Vec::new_in(self.arena);
        loop {
            patterns.push(self.required_word("a pattern or `esac` is missing")?);
            self.next_token();
            if self.eat(b')') {
                return Ok(patterns.into_bump_slice());
            } else if !self.eat(b'|') {
                return Err(self.error("the `)` after a pattern is missing"));
            }
        }
    }

    /// The name of a function or of a loop's variable. Bash expands nothing in it, so a name with
    /// quotes keeps them and matches no other.
    fn unexpanded_word(&mut self, missing: &'static str) -> Parsed<&'a str> {
        self.next_token();
        let start = self.source.at;
        let word = self.required_word(missing)?;
        Ok(bare_text(&word).unwrap_or_else(|| self.slice(start, self.source.at)))
    }

    fn function_with_keyword(&mut self, keyword_end: usize) -> Parsed<Command<'a>> {
        let start = self.source.at;
        self.source.at = keyword_end;
        let name = self.unexpanded_word("a function's name is missing")?;
        self.eat_empty_parentheses();
        self.function_body(name, start)
    }

    pub fn eat_empty_parentheses(&mut self) -> bool {
        self.next_token();
        let start = self.source.at;
        let found = self.eat(b'(') && self.next_token() == b')';
        self.source.at = if found { self.source.at + 1 } else { start };
        found
    }

    #[cold]
    pub fn function_body(&mut self, name: &'a str, start: usize) -> Parsed<Command<'a>> {
        if name.contains(['\'', '"', '\\', '$', '`', '{', '*', '?', '[', '~', '=']) {
            self.differs_in_zsh(start, "zsh expands the name of a function");
        }
        self.skip_lines()?;
        let body = self.arena.alloc(self.compound_command()?);
        let span = self.span(start, start).to(body.span);
        Ok(Command { kind: CommandKind::Function { name, body }, redirects: &[], span })
    }

    fn coprocess(&mut self, keyword_end: usize) -> Parsed<Command<'a>> {
        let start = self.source.at;
        self.source.at = keyword_end;
        self.differs_in_zsh(start, "zsh gives `read -p`, `>&p` and `<&p` a meaning after `coproc`");
        self.enter()?;
        let name = self.coprocess_name()?;
        let body = if self.at_compound() { self.compound_command() } else { self.simple_command() };
        let body = self.arena.alloc(body?);
        self.leave();
        let span = self.span(start, start).to(body.span);
        Ok(Command { kind: CommandKind::Coprocess { name, body }, redirects: &[], span })
    }

    /// A coprocess has a name only if a compound command follows it.
    fn coprocess_name(&mut self) -> Parsed<Option<&'a Word<'a>>> {
        if self.at_compound() || !self.at_word() || self.at_assignment() {
            return Ok(None);
        }
        let start = self.checkpoint();
        let word = self.word()?;
        if self.at_compound() {
            return Ok(Some(self.arena.alloc(word)));
        }
        self.refuse_subscript()?;
        self.rewind(start).map(|()| None)
    }

    fn at_compound(&mut self) -> bool {
        self.next_token() == b'(' || self.reserved().is_some_and(|(word, _)| word != Reserved::Time)
    }
}
