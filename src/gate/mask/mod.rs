//! Keeping secrets out of what the gate stores.
//!
//! `commands` masks the values that specs call credentials, `keys` masks private keys, and `shapes` masks what
//! looks like a token or is given to a secret's name. Only the value goes, and a plain word takes its place, so
//! that a stored command still parses as it did.

mod commands;
mod keys;
mod lexical;
mod shapes;

use serde_json::Value;

use self::commands::Commands;
use self::shapes::Shapes;
use crate::{Context, Policy, Request};

pub(super) const MASK: &str = "MASKED";

/// Starts a mask that is followed by a digest.
const SEAL: &str = "MASKED_";

/// The request as an exact approval stores it. Each mask bears a digest of the whole request, so no other
/// request has the same stored form.
pub(super) fn sealed(policy: &Policy, request: &Request, context: &Context) -> Option<Request> {
    let (plain, masked) =
        (serde_json::to_value(request).ok()?, Masker::new(policy, context).request(request));
    if masked == plain && !is_sealed(request) {
        return Some(request.clone());
    }
    let digest = blake3::hash(plain.to_string().as_bytes()).to_hex();
    serde_json::from_str(&masked.to_string().replace(MASK, &format!("{SEAL}{:.32}", digest.as_str()))).ok()
}

/// The request as the audit log would have it.
#[cfg(feature = "cli")]
pub(crate) fn masked(policy: &Policy, request: &Request, context: &Context) -> Value {
    Masker::new(policy, context).request(request)
}

/// The text without what looks like a token, which needs no analysis.
#[cfg(feature = "cli")]
pub(crate) fn without_tokens(policy: &Policy, text: &str) -> String {
    Shapes::of(policy).text(text)
}

/// Whether it holds such a mask. A stored request that does stands for another, and never for itself.
pub(super) fn is_sealed(request: &Request) -> bool {
    serde_json::to_string(request).is_ok_and(|json| json.contains(SEAL))
}

/// Masks one request, and then any text that may quote it.
pub(super) struct Masker<'p> {
    shapes: Shapes<'p>,
    commands: Commands<'p>,
}

impl<'p> Masker<'p> {
    pub fn new(policy: &'p Policy, context: &'p Context) -> Self {
        Self { shapes: Shapes::of(policy), commands: Commands::new(policy, context) }
    }

    /// The request in its JSON form.
    pub fn request(&mut self, request: &Request) -> Value {
        let mut request = request.clone();
        match &mut request {
            Request::Command(command) => *command = self.commands.mask(command),
            Request::Argv(words) => self.mask_words(words),
            // A tool may be handed a command, as one that types into a terminal is.
            Request::Tool { input, .. } => self.mask_strings(input),
            _ => {}
        }
        // A path that is not UTF-8 has no JSON form.
        let mut json = serde_json::to_value(&request).unwrap_or_else(|_| request.text().into());
        self.shapes.json(&mut json);
        json
    }

    /// A tool's arguments.
    #[cfg(feature = "cli")]
    pub fn json(&mut self, mut input: Value) -> Value {
        self.mask_strings(&mut input);
        self.shapes.json(&mut input);
        input
    }

    /// Text for people, such as the owner's message.
    pub fn text(&mut self, text: &str) -> String {
        let text = self.commands.mask(text);
        self.shapes.text(&self.commands.without_found(text))
    }

    /// A rule's text, whose words are patterns and so are masked only where they repeat the request's credentials.
    pub fn rule(&self, text: &str) -> String {
        self.commands.without_found(text.to_owned())
    }

    fn mask_words(&mut self, words: &mut Vec<String>) {
        let quoted: Vec<_> = words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
        match shlex::split(&self.commands.mask(&quoted.join(" "))) {
            Some(masked) if masked.len() == words.len() => *words = masked,
            _ => words.iter_mut().for_each(|word| *word = self.commands.without_found(word.clone())),
        }
    }

    fn mask_strings(&mut self, input: &mut Value) {
        let mut pending = vec![input];
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => *text = self.commands.mask(text),
                Value::Array(items) => match serde_json::from_value(Value::Array(items.clone())) {
                    Ok(mut words) => {
                        self.mask_words(&mut words);
                        *items = words.into_iter().map(Value::String).collect();
                    }
                    Err(_) => pending.extend(items),
                },
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
    }
}
