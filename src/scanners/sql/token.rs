//! A statement's tokens, nested by their parentheses.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// A keyword or an unquoted name, in lower case.
    Word(String),
    /// A quoted name. For MySQL, it may also be a string in double quotes.
    Quoted(String),
    /// A string's value.
    Text(String),
    Number(String),
    Symbol(char),
    /// What stands between two parentheses.
    Group(Vec<Token>),
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Word(name) | Self::Quoted(name) = self { Some(name) } else { None }
    }

    /// What is between its quotes, of whichever kind.
    pub fn quoted(&self) -> Option<&str> {
        if let Self::Text(text) | Self::Quoted(text) = self { Some(text) } else { None }
    }

    pub fn group(&self) -> Option<&[Token]> {
        if let Self::Group(tokens) = self { Some(tokens) } else { None }
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.word() == Some(keyword)
    }

    pub fn is_any(&self, keywords: &[&str]) -> bool {
        self.word().is_some_and(|word| keywords.contains(&word))
    }
}

/// One token among its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub before: &'a [Token],
    pub token: &'a Token,
    pub after: &'a [Token],
}

impl<'a> Place<'a> {
    pub fn all(tokens: &'a [Token]) -> impl Iterator<Item = Self> {
        (0..tokens.len()).filter_map(|index| {
            let (before, rest) = tokens.split_at_checked(index)?;
            let (token, after) = rest.split_first()?;
            Some(Self { before, token, after })
        })
    }

    pub fn follows(self, keywords: &[&str]) -> bool {
        self.before.last().is_some_and(|token| token.is_any(keywords))
    }

    pub fn precedes(self, keywords: &[&str]) -> bool {
        self.after.first().is_some_and(|token| token.is_any(keywords))
    }

    /// The group that comes next, as a function's arguments do.
    pub fn arguments(self) -> Option<&'a [Token]> {
        self.after.first()?.group()
    }

    /// Whether these words, with a space between each two, begin here.
    pub fn begins(self, phrase: &str) -> bool {
        let mut tokens = std::iter::once(self.token).chain(self.after);
        phrase.split(' ').all(|word| tokens.next().is_some_and(|token| token.is(word)))
    }
}

/// The statement itself and each group in it, at any depth.
pub(super) fn levels(statement: &[Token]) -> Vec<&[Token]> {
    let mut levels = vec![statement];
    let mut next = 0;
    while let Some(&level) = levels.get(next) {
        levels.extend(level.iter().filter_map(Token::group));
        next += 1;
    }
    levels
}

/// Each token of the statement, at any depth.
pub(super) fn places(statement: &[Token]) -> impl Iterator<Item = Place<'_>> {
    levels(statement).into_iter().flat_map(Place::all)
}

/// The tokens before the first of these keywords.
pub(super) fn until<'a>(tokens: &'a [Token], keywords: &[&str]) -> &'a [Token] {
    tokens.split(|token| token.is_any(keywords)).next().unwrap_or_default()
}

/// The tokens after the first `keyword`, if there is one.
pub(super) fn after<'a>(tokens: &'a [Token], keyword: &str) -> Option<&'a [Token]> {
    tokens.get(tokens.iter().position(|token| token.is(keyword))? + 1..)
}
