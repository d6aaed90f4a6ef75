//! The syntax tree. Nodes live in an arena and borrow from the input, so they are `Copy`.

use crate::model::Span;

/// A whole input.
#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    pub list: List<'a>,
    /// Bodies by [`RedirectKind::Heredoc`] index, since a body comes after its command is built.
    /// Every part of a body is quoted.
    pub heredocs: &'a [Word<'a>],
    /// It holds syntax that a plain POSIX shell, such as dash, would run as something else.
    pub differs_in_posix: bool,
    /// The first place where zsh may evaluate or run something that the tree does not show.
    pub zsh_difference: Option<super::ParseError>,
}

/// Commands run one after another.
pub type List<'a> = &'a [Chain<'a>];

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Copy, Debug)]
pub struct Chain<'a> {
    pub pipelines: &'a [Pipeline<'a>],
    pub background: bool,
}

/// Commands joined by `|`. `time` or `!` alone has no commands.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline<'a> {
    pub runs: Runs,
    pub negated: bool,
    /// It follows the keyword `time`.
    pub timed: bool,
    /// `a |& b` is `a 2>&1 | b`.
    pub commands: &'a [Command<'a>],
}

/// How a pipeline depends on the one before it in its chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    First,
    OnSuccess,
    OnFailure,
}

#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    pub kind: CommandKind<'a>,
    pub redirects: &'a [Redirect<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum CommandKind<'a> {
    Simple {
        assignments: &'a [Assignment<'a>],
        words: &'a [Word<'a>],
    },
    Subshell(List<'a>),
    Group(List<'a>),
    If {
        branches: &'a [Branch<'a>],
        otherwise: Option<List<'a>>,
    },
    While {
        until: bool,
        condition: List<'a>,
        body: List<'a>,
    },
    For(&'a ForLoop<'a>),
    /// `for ((start; condition; step))`.
    CountingFor {
        header: &'a [Word<'a>; 3],
        body: List<'a>,
    },
    Case {
        subject: &'a Word<'a>,
        arms: &'a [CaseArm<'a>],
    },
    /// `(( … ))`. Here and in all arithmetic, every part is quoted.
    Arithmetic(Word<'a>),
    /// `[[ … ]]`, without its `!`, `&&`, `||` and parentheses.
    Test(&'a [Test<'a>]),
    /// The body holds the definition's redirections.
    Function {
        name: &'a str,
        body: &'a Command<'a>,
    },
    Coprocess {
        name: Option<&'a Word<'a>>,
        body: &'a Command<'a>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Branch<'a> {
    pub condition: List<'a>,
    pub body: List<'a>,
}

/// `for` or `select`.
#[derive(Clone, Copy, Debug)]
pub struct ForLoop<'a> {
    pub select: bool,
    pub variable: &'a str,
    /// `None` without `in`: the positional parameters.
    pub words: Option<&'a [Word<'a>]>,
    pub body: List<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct CaseArm<'a> {
    pub patterns: &'a [Word<'a>],
    pub body: List<'a>,
    /// Ends in `;&` or `;;&`, so later arms may run too.
    pub continues: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Test<'a> {
    /// A lone word has the operator `-n`.
    Unary {
        operator: &'a str,
        operand: Word<'a>,
    },
    Binary {
        left: Word<'a>,
        operator: &'a str,
        right: Word<'a>,
    },
}

/// `name=value`, `name+=value` or `name[subscript]=value` before a command's name.
#[derive(Clone, Copy, Debug)]
pub struct Assignment<'a> {
    pub name: &'a str,
    pub subscript: Option<&'a Word<'a>>,
    pub append: bool,
    /// For `name=(…)`, one [`Part::Array`].
    pub value: Word<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Redirect<'a> {
    pub descriptor: Descriptor<'a>,
    pub kind: RedirectKind<'a>,
    pub span: Span,
}

impl Redirect<'_> {
    /// The descriptor that it opens, unless the shell picks one.
    pub fn number(&self) -> Option<u32> {
        use RedirectKind::*;
        match (self.descriptor, self.kind) {
            (Descriptor::Number(number), _) => Some(number),
            (Descriptor::Variable(_), _) => None,
            (_, Read(_) | ReadWrite(_) | DuplicateInput(_) | HereString(_) | Heredoc(_)) => Some(0),
            (_, Write(_) | WriteBoth(_) | DuplicateOutput(_)) => Some(1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor<'a> {
    Default,
    Number(u32),
    /// `{name}>file`: the text between the braces, with its subscript if it has one.
    Variable(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub enum RedirectKind<'a> {
    /// `<`
    Read(Word<'a>),
    /// `>`, `>>`, `>|`
    Write(Word<'a>),
    /// `&>`, `&>>`
    WriteBoth(Word<'a>),
    /// `<>`
    ReadWrite(Word<'a>),
    /// `<&`
    DuplicateInput(Word<'a>),
    /// `>&`, whose word may turn out to name a file.
    DuplicateOutput(Word<'a>),
    /// `<<<`
    HereString(Word<'a>),
    /// An index into [`Script::heredocs`].
    Heredoc(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub parts: &'a [Part<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// Unquoted text, in which braces, `~` and globs are still to be expanded. Never next to
    /// another `Bare`, even across a line continuation.
    Bare(&'a str),
    /// Text with its quotes and escapes removed. `""` gives an empty one; `"$x"` gives none.
    Quoted(&'a str),
    /// Bytes from `$'…'` that are not UTF-8.
    Bytes,
    Parameter {
        parameter: &'a Parameter<'a>,
        quoted: bool,
    },
    /// `$(…)` or backquotes.
    Substitution {
        list: List<'a>,
        quoted: bool,
    },
    /// `$((…))` or `$[…]`.
    Arithmetic(&'a Word<'a>),
    /// `<(…)` or `>(…)`.
    Process {
        list: List<'a>,
        output: bool,
    },
    /// The `(…)` of an array assignment, also in an argument of `declare` and its kin.
    Array(&'a [ArrayItem<'a>]),
    /// Text that `bash -n` accepts but that fails or means something else when it is run, such as
    /// zsh's `${(e)x}` or a syntax error between backquotes. It says what is wrong.
    Unreadable(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct ArrayItem<'a> {
    pub subscript: Option<Word<'a>>,
    pub value: Word<'a>,
}

/// `$name` or `${…}`.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    /// A name, digits, or one of `@*#?-$!`.
    pub name: &'a str,
    pub subscript: Option<Subscript<'a>>,
    /// `${!name}`
    pub indirect: bool,
    pub operation: Operation<'a>,
    /// zsh gives the word another value, as it does for `$name:h` and `$10`.
    pub continues_in_zsh: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Subscript<'a> {
    /// `[@]`
    Each,
    /// `[*]`
    Joined,
    Index(Word<'a>),
}

/// Inside double quotes, the word of a `Fallback` has only quoted parts. Patterns keep their own
/// quoting, as in bash.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    Value,
    /// `${#name}`
    Length,
    /// `${!prefix*}`, `${!prefix@}` and `${!name[@]}`, which are not `indirect`.
    Names,
    /// `-`, `=`, `?` or `+`; with a colon, an empty value counts as unset.
    Fallback {
        operator: u8,
        colon: bool,
        word: Word<'a>,
    },
    /// `#`, `##`, `%`, `%%`
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Word<'a>,
    },
    /// `/`; `anchor` is the `/`, `#` or `%` that may follow it.
    Replace {
        anchor: Option<u8>,
        pattern: Word<'a>,
        replacement: Word<'a>,
    },
    Slice {
        offset: Word<'a>,
        length: Option<Word<'a>>,
    },
    /// `^`, `^^`, `,`, `,,`, `~`, `~~`
    ChangeCase {
        pattern: Word<'a>,
    },
    /// `@Q`, `@P` and the like.
    Transform(u8),
}
