//! Where a change stands in the new policy.

use std::fmt;
use std::path::Path;

use super::atom::Side;
use super::proof::Suspect;
use crate::authoring::Place;
use crate::automaton::{Layer, Origin, Rule};

/// A rule's text, and where it stands.
#[derive(Debug)]
pub struct Citation {
    text: String,
    pub place: Place,
}

impl Citation {
    pub fn new(layer: &Layer, rule: &Rule) -> Self {
        Self { text: rule.text.clone(), place: place(layer, rule.origin) }
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({}:{})", self.text, self.place.file, self.place.line)
    }
}

fn place(layer: &Layer, origin: Origin) -> Place {
    Place { file: layer.file(origin).to_owned(), line: origin.line as usize, columns: None }
}

/// The statement of the `new` policy that the change is about. For a rule that is gone, it is the top of the
/// file that held it. `None` if neither is left.
pub fn locate(suspect: &Suspect<'_>, mode: &str, new: &Side) -> Option<Place> {
    let layer = new.policy.layers().get(1..)?.last()?;
    let mode_block = |name: &str| layer.modes.iter().find(|mode| mode.name == name).map(|mode| mode.origin);
    let origin = match suspect {
        Suspect::Rule(atom, _) => return locate_rule(&atom.source, new),
        Suspect::Mode(name) => mode_block(new.policy.mode_named(name)?),
        Suspect::Setting(_) => new.policy.active_mode(mode)?.chain.iter().find_map(|name| mode_block(name)),
        Suspect::Spec(change) => layer.programs_named(&change.program).next().map(|program| program.origin),
    };
    Some(place(layer, origin?))
}

fn locate_rule(rule: &Citation, new: &Side) -> Option<Place> {
    let last = new.policy.layers().len() - 1;
    let own = || new.all_atoms().filter(|atom| atom.location.layer == last).map(|atom| &*atom.source);
    let same = own().find(|it| std::ptr::eq(*it, rule)).or_else(|| own().find(|it| it.text == rule.text));
    if let Some(same) = same {
        return Some(same.place.clone());
    }
    let name = Path::new(&rule.place.file).file_name();
    let sources = &new.policy.texts().iter().find(|text| text.layer == last)?.sources;
    let file = sources.iter().find(|source| Path::new(&source.name).file_name() == name)?;
    Some(Place { file: file.name.clone(), line: 1, columns: None })
}
