//! Marks the built-in names that the first release lacked, so that they give way to users' own.

use crate::automaton::{LayerData, Mode, State};

/// One line of the list of released names, with those indented beneath it.
#[derive(Default)]
struct Released<'t> {
    /// The spellings of the commands that share this line.
    names: Vec<&'t str>,
    /// Their options and groups.
    words: Vec<&'t str>,
    subcommands: Vec<Released<'t>>,
}

impl<'t> Released<'t> {
    fn parse(text: &'t str) -> Self {
        let mut root = Self::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (names, words) = line.split_once(" |").unwrap_or((line, ""));
            let command = Self {
                names: names.split_whitespace().collect(),
                words: words.split_whitespace().collect(),
                subcommands: Vec::new(),
            };
            root.add(command, line.len() - line.trim_start().len());
        }
        root
    }

    fn add(&mut self, command: Self, depth: usize) {
        match self.subcommands.last_mut() {
            Some(parent) if depth > 0 => parent.add(command, depth - 1),
            _ => self.subcommands.push(command),
        }
    }

    fn subcommand(&self, word: &str) -> Option<&Self> {
        self.subcommands.iter().find(|command| command.names.contains(&word))
    }
}

/// The line of the list that holds the modes.
const MODES: &str = "<modes>";

/// Marks what the list in `text` lacks.
pub fn mark_newer_names(data: &mut LayerData, text: &str) {
    let released = Released::parse(text);
    let modes = released.subcommand(MODES).map_or(&[][..], |line| &line.words);
    let words = data.modes.iter().flat_map(Mode::spellings);
    data.newer_modes = words.filter(|word| !modes.contains(&word.as_str())).cloned().collect();
    for program in &mut data.programs {
        let words = program.names.iter().map(|name| &name.word);
        program.newer = words.clone().filter(|word| released.subcommand(word).is_none()).cloned().collect();
        let known = words.filter_map(|word| released.subcommand(word)).collect();
        mark_state(&mut program.states, 0, known, &[]);
    }
}

/// `known` is the released commands that the state stands for, and `above` those that they belong to.
fn mark_state(states: &mut [State], id: u32, mut known: Vec<&Released<'_>>, above: &[&Released<'_>]) {
    let Some(state) = states.get_mut(id as usize) else { return };
    known.dedup_by(|one, other| std::ptr::eq(*one, *other));
    // An option that has moved down from a command above is still the released one.
    let has = |command: &&Released<'_>, word: &String| command.words.contains(&word.as_str());
    let is_released = |word: &String| {
        !known.is_empty() && (known.iter().all(|it| has(it, word)) || above.iter().any(|it| has(it, word)))
    };
    let options = state.options.iter().flat_map(|option| &option.spellings).chain(&state.groups);
    let mut newer: Vec<_> = options.filter(|word| !is_released(word)).cloned().collect();
    let mut targets = std::collections::BTreeMap::<u32, Vec<&Released<'_>>>::new();
    for edge in &state.edges {
        let found: Vec<_> = known.iter().filter_map(|command| command.subcommand(&edge.word)).collect();
        if found.len() < known.len().max(1) {
            newer.push(edge.word.clone());
        }
        targets.entry(edge.target).or_default().extend(found);
    }
    state.newer = newer;
    let passed_on = if state.style.local { &[][..] } else { &known };
    let above = [above, passed_on].concat();
    for (target, found) in targets {
        mark_state(states, target, found, &above);
    }
}
