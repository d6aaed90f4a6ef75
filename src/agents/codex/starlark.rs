//! As much of Starlark as rules files use: calls on strings and lists, and names for those.
//! Nothing is run, so any other statement is reported as it stands.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::CharIndices;
use std::vec::IntoIter;

const DEEPEST: usize = 8;
/// How many strings one value may hold, however it was built up from names.
const LARGEST: usize = 4096;

#[derive(Clone)]
pub enum Literal {
    Text(String),
    List(Vec<Literal>),
}

impl Literal {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / 256,
            Self::List(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
        }
    }
}

pub struct FunctionCall {
    pub name: String,
    positional: Vec<Literal>,
    pub named: BTreeMap<String, Literal>,
}

impl FunctionCall {
    pub fn argument(&self, name: &str, index: usize) -> Option<&Literal> {
        self.named.get(name).or(self.positional.get(index))
    }
}

pub struct Statement<'t> {
    pub line: usize,
    pub text: &'t str,
    /// `None` if it is not understood.
    pub call: Option<FunctionCall>,
}

#[derive(PartialEq)]
enum Token {
    Name(String),
    Text(String),
    Mark(char),
}

type Tokens = Peekable<IntoIter<Token>>;
type Names = BTreeMap<String, Literal>;

/// Every statement but those that give a name to a literal. An error if a quote or bracket is open.
pub fn statements(text: &str) -> Result<Vec<Statement<'_>>, String> {
    let (mut statements, mut names) = (Vec::new(), Names::new());
    let (mut chars, mut line) = (text.char_indices().peekable(), 1);
    while let Some((start, _)) = chars.peek().copied() {
        let tokens = logical_line(&mut chars).map_err(|why| format!("line {line}: {why}"))?;
        let text = text.get(start..chars.peek().map_or(text.len(), |(end, _)| *end)).unwrap_or_default();
        // An indented statement lies in a block, which may run any number of times.
        let is_indented = text.starts_with([' ', '\t']);
        let is_assignment = tokens.get(1) == Some(&Token::Mark('='));
        if !tokens.is_empty() {
            let mut tokens = tokens.into_iter().peekable();
            if is_indented || !is_assignment || assign(&mut tokens, &mut names).is_none() {
                let call = call(&mut tokens, &names).filter(|_| !is_indented && !is_assignment);
                statements.push(Statement { line, text: text.trim(), call });
            }
        }
        line += text.matches('\n').count();
    }
    Ok(statements)
}

fn logical_line(chars: &mut Peekable<CharIndices<'_>>) -> Result<Vec<Token>, &'static str> {
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    while let Some((_, c)) = chars.next() {
        match c {
            '\n' | '\r' if depth == 0 => break,
            ' ' | '\t' | '\n' | '\r' => {}
            '#' => while chars.next_if(|(_, c)| !matches!(c, '\n' | '\r')).is_some() {},
            '"' | '\'' => {
                let is_raw = tokens.pop_if(|last| matches!(last, Token::Name(name) if name == "r")).is_some();
                tokens.push(string(chars, c, is_raw).ok_or("a quote is not closed")?);
            }
            '\u{2018}'..='\u{201f}' => return Err("a curly quote stands where a straight one must"),
            '\u{a0}' => return Err("a non-breaking space stands outside quotes"),
            _ if c.is_alphanumeric() || c == '_' => {
                let rest = std::iter::from_fn(|| chars.next_if(|(_, c)| c.is_alphanumeric() || *c == '_'));
                tokens.push(Token::Name([c].into_iter().chain(rest.map(|(_, c)| c)).collect()));
            }
            _ => {
                depth =
                    (depth + usize::from("([{".contains(c))).saturating_sub(usize::from(")]}".contains(c)));
                tokens.push(Token::Mark(c));
            }
        }
    }
    if depth == 0 { Ok(tokens) } else { Err("a bracket is not closed") }
}

/// The string after its first quote. One with a rare escape is a mark, which no statement understands.
fn string(chars: &mut Peekable<CharIndices<'_>>, quote: char, is_raw: bool) -> Option<Token> {
    let takes_two_more = |chars: &mut Peekable<CharIndices<'_>>| {
        chars.clone().take(2).filter(|(_, c)| *c == quote).count() == 2 && chars.nth(1).is_some()
    };
    let (is_long, mut is_understood, mut text) = (takes_two_more(chars), true, String::new());
    loop {
        match chars.next()?.1 {
            c if c == quote && (!is_long || takes_two_more(chars)) => break,
            '\n' if !is_long => return None,
            '\\' => match chars.next()?.1 {
                c if is_raw => text.extend(['\\', c]),
                c @ ('\\' | '"' | '\'') => text.push(c),
                'n' => text.push('\n'),
                't' => text.push('\t'),
                'r' => text.push('\r'),
                '\n' => {}
                'u' => {
                    let digits: String = chars.clone().take(4).map(|(_, c)| c).collect();
                    let meant = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                    is_understood &= meant.is_some() && chars.nth(3).is_some();
                    text.extend(meant);
                }
                _ => is_understood = false,
            },
            c => text.push(c),
        }
    }
    Some(if is_understood { Token::Text(text) } else { Token::Mark('\\') })
}

fn takes(tokens: &mut Tokens, mark: char) -> bool {
    tokens.next_if_eq(&Token::Mark(mark)).is_some()
}

fn assign(tokens: &mut Tokens, names: &mut Names) -> Option<()> {
    let (Token::Name(name), _) = (tokens.next()?, tokens.next()) else { return None };
    let value = literal(tokens, names, 0).filter(|_| tokens.next().is_none());
    names.remove(&name);
    names.insert(name, value?);
    Some(())
}

fn call(tokens: &mut Tokens, names: &Names) -> Option<FunctionCall> {
    let (Token::Name(name), Token::Mark('(')) = (tokens.next()?, tokens.next()?) else { return None };
    let mut call = FunctionCall { name, positional: Vec::new(), named: BTreeMap::new() };
    while !takes(tokens, ')') {
        match tokens.next_if(|token| matches!(token, Token::Name(_))) {
            Some(Token::Name(key)) if takes(tokens, '=') => {
                call.named.insert(key, literal(tokens, names, 0)?).is_none().then_some(())?;
            }
            Some(Token::Name(name)) => call.positional.push(names.get(&name)?.clone()),
            _ => call.positional.push(literal(tokens, names, 0)?),
        }
        if call.positional.len() > 2 || !(takes(tokens, ',') || tokens.peek() == Some(&Token::Mark(')'))) {
            return None;
        }
    }
    takes(tokens, ';');
    tokens.next().is_none().then_some(call)
}

fn literal(tokens: &mut Tokens, names: &Names, depth: usize) -> Option<Literal> {
    match tokens.next()? {
        Token::Text(text) => Some(Literal::Text(text)),
        Token::Name(name) => names.get(&name).cloned(),
        Token::Mark('[') if depth < DEEPEST => {
            let (mut items, mut size) = (Vec::new(), 0);
            while !takes(tokens, ']') {
                let item = literal(tokens, names, depth + 1)?;
                size += item.size();
                items.push(item);
                if size > LARGEST || !(takes(tokens, ',') || tokens.peek() == Some(&Token::Mark(']'))) {
                    return None;
                }
            }
            Some(Literal::List(items))
        }
        Token::Mark(_) => None,
    }
}
