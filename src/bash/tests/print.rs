//! Prints a tree on one line, close to bash but with one spelling for each thing: quoted text is in
//! single quotes, and a quoted expansion in double quotes.

use crate::bash::*;

pub fn script(script: &Script<'_>) -> String {
    Printer { heredocs: script.heredocs }.list(script.list)
}

struct Printer<'a> {
    heredocs: &'a [Word<'a>],
}

fn join<T>(items: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(separator)
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

impl Printer<'_> {
    fn list(&self, list: List<'_>) -> String {
        join(list, "; ", |chain| {
            join(chain.pipelines, "", |p| self.pipeline(p)) + when(chain.background, " &")
        })
    }

    fn pipeline(&self, pipeline: &Pipeline<'_>) -> String {
        let operator = match pipeline.runs {
            Runs::First => "",
            Runs::OnSuccess => " && ",
            Runs::OnFailure => " || ",
        };
        let commands = join(pipeline.commands, " | ", |command| self.command(command));
        format!("{operator}{}{commands}", when(pipeline.negated, "! "))
    }

    fn command(&self, command: &Command<'_>) -> String {
        self.kind(&command.kind) + &join(command.redirects, "", |redirect| self.redirect(redirect))
    }

    fn kind(&self, kind: &CommandKind<'_>) -> String {
        match *kind {
            CommandKind::Simple { assignments, words } => {
                format!("{}[{}]", join(assignments, "", |a| self.assignment(a)), self.words(words, ", "))
            }
            CommandKind::Subshell(list) => format!("({})", self.list(list)),
            CommandKind::Group(list) => format!("{{{}}}", self.list(list)),
            CommandKind::If { branches, otherwise } => {
                let branch =
                    |b: &Branch<'_>| format!("{} then {}", self.list(b.condition), self.list(b.body));
                let otherwise = otherwise.map(|list| format!(" else {}", self.list(list)));
                format!("if {}{} fi", join(branches, " elif ", branch), otherwise.unwrap_or_default())
            }
            CommandKind::While { until, condition, body } => {
                let keyword = if until { "until" } else { "while" };
                format!("{keyword} {} {{{}}}", self.list(condition), self.list(body))
            }
            CommandKind::For(&ForLoop { select, variable, words, body }) => {
                let keyword = if select { "select" } else { "for" };
                let words = words.map(|words| format!(" in {}", self.words(words, ", ")));
                format!("{keyword} {variable}{} {{{}}}", words.unwrap_or_default(), self.list(body))
            }
            CommandKind::CountingFor { header, body } => {
                format!("for (({})) {{{}}}", self.words(header, ";"), self.list(body))
            }
            CommandKind::Case { subject, arms } => {
                let arm = |arm: &CaseArm<'_>| {
                    let ending = if arm.continues { ";&" } else { ";;" };
                    format!(" {}) {}{ending}", self.words(arm.patterns, "|"), self.list(arm.body))
                };
                format!("case {}{} esac", self.word(subject), join(arms, "", arm))
            }
            CommandKind::Arithmetic(word) => format!("(({}))", self.word(&word)),
            CommandKind::Test(tests) => format!("[[{}]]", join(tests, ", ", |test| self.test(test))),
            CommandKind::Function { name, body } => format!("{name}() {}", self.command(body)),
            CommandKind::Coprocess { name, body } => {
                let name = name.map(|name| self.word(name) + " ");
                format!("coproc {}{}", name.unwrap_or_default(), self.command(body))
            }
        }
    }

    fn test(&self, test: &Test<'_>) -> String {
        match test {
            Test::Unary { operator, operand } => format!("{operator} {}", self.word(operand)),
            Test::Binary { left, operator, right } => {
                format!("{} {operator} {}", self.word(left), self.word(right))
            }
        }
    }

    fn assignment(&self, assignment: &Assignment<'_>) -> String {
        let Assignment { name, subscript, append, value, .. } = *assignment;
        format!("{name}{}{}={} ", self.subscript(subscript), when(append, "+"), self.word(&value))
    }

    fn subscript(&self, subscript: Option<&Word<'_>>) -> String {
        subscript.map(|word| format!("[{}]", self.word(word))).unwrap_or_default()
    }

    fn redirect(&self, redirect: &Redirect<'_>) -> String {
        let descriptor = match redirect.descriptor {
            Descriptor::Default => String::new(),
            Descriptor::Number(number) => number.to_string(),
            Descriptor::Variable(name) => format!("{{{name}}}"),
        };
        let (operator, word) = match redirect.kind {
            RedirectKind::Read(word) => ("<", word),
            RedirectKind::Write(word) => (">", word),
            RedirectKind::WriteBoth(word) => ("&>", word),
            RedirectKind::ReadWrite(word) => ("<>", word),
            RedirectKind::DuplicateInput(word) => ("<&", word),
            RedirectKind::DuplicateOutput(word) => (">&", word),
            RedirectKind::HereString(word) => ("<<<", word),
            RedirectKind::Heredoc(index) => ("<<", self.heredocs[index]),
        };
        format!(" {descriptor}{operator}{}", self.word(&word))
    }

    fn words(&self, words: &[Word<'_>], separator: &str) -> String {
        join(words, separator, |word| self.word(word))
    }

    fn word(&self, word: &Word<'_>) -> String {
        let is_split = word.parts.windows(2).any(|pair| matches!(pair, [Part::Bare(_), Part::Bare(_)]));
        assert!(!is_split, "two bare parts side by side: {word:?}");
        join(word.parts, "", |part| self.part(part))
    }

    fn part(&self, part: &Part<'_>) -> String {
        let quote = |quoted, text| format!("{0}{text}{0}", when(quoted, "\""));
        match *part {
            Part::Bare(text) => text.to_owned(),
            Part::Quoted(text) => format!("'{text}'"),
            Part::Bytes => "<bytes>".to_owned(),
            Part::Parameter { parameter, quoted } => quote(quoted, self.parameter(parameter)),
            Part::Substitution { list, quoted } => quote(quoted, format!("$({})", self.list(list))),
            Part::Arithmetic(word) => format!("$(({}))", self.word(word)),
            Part::Process { list, output } => {
                format!("{}({})", if output { '>' } else { '<' }, self.list(list))
            }
            Part::Array(items) => {
                let item =
                    |item: &ArrayItem<'_>| self.subscript(item.subscript.as_ref()) + &self.word(&item.value);
                format!("({})", join(items, ", ", item))
            }
            Part::Unreadable(problem) => format!("<unreadable: {problem}>"),
        }
    }

    fn parameter(&self, parameter: &Parameter<'_>) -> String {
        let subscript = match &parameter.subscript {
            None => String::new(),
            Some(Subscript::Each) => "[@]".to_owned(),
            Some(Subscript::Joined) => "[*]".to_owned(),
            Some(Subscript::Index(word)) => self.subscript(Some(word)),
        };
        let operation = match &parameter.operation {
            Operation::Value => String::new(),
            Operation::Length => " length".to_owned(),
            Operation::Names => " names".to_owned(),
            Operation::Fallback { operator, colon, word } => {
                format!(" {}{} {}", when(*colon, ":"), char::from(*operator), self.word(word))
            }
            Operation::Trim { suffix, longest, pattern } => {
                let operator = if *suffix { "%" } else { "#" };
                format!(" {operator}{} {}", when(*longest, operator), self.word(pattern))
            }
            Operation::Replace { anchor, pattern, replacement } => {
                let anchor = String::from_iter(anchor.map(char::from));
                format!(" /{anchor} {} with {}", self.word(pattern), self.word(replacement))
            }
            Operation::Slice { offset, length } => {
                let length = length.map(|length| format!(" for {}", self.word(&length)));
                format!(" from {}{}", self.word(offset), length.unwrap_or_default())
            }
            Operation::ChangeCase { pattern } => format!(" case {}", self.word(pattern)),
            Operation::Transform(letter) => format!(" @{}", char::from(*letter)),
        };
        format!("${{{}{}{subscript}{operation}}}", when(parameter.indirect, "indirect "), parameter.name)
    }
}
