//! Random lines from the grammars in `data/`.

use std::collections::HashMap;

use fastrand::Rng;

use crate::{entries, single_quoted};

pub struct Grammar {
    forms: HashMap<&'static str, Vec<&'static str>>,
}

impl Grammar {
    /// The shell's constructs around the calls and texts of `vocabulary`.
    pub fn shell_with(vocabulary: &'static str) -> Self {
        Self::new(&[include_str!("data/shell.grammar"), vocabulary])
    }

    /// A later file adds its forms to those of the same name.
    pub fn new(files: &[&'static str]) -> Self {
        let (mut forms, mut name) = (HashMap::<_, Vec<_>>::new(), "");
        for line in files.iter().flat_map(|file| entries(file)) {
            let heading = line.strip_prefix('[').and_then(|line| line.strip_suffix(']'));
            match heading.filter(|name| name.chars().all(|c| c.is_ascii_lowercase() || c == '-')) {
                Some(heading) => name = heading,
                None => forms.entry(name).or_default().push(line),
            }
        }
        Self { forms }
    }

    /// One form of `name`, with constructs a few levels deep.
    pub fn generate(&self, name: &str, random: &mut Rng) -> String {
        self.expand(name, random.usize(3..8), random)
    }

    fn expand(&self, name: &str, depth: usize, random: &mut Rng) -> String {
        let forms = self.forms.get(name).unwrap_or_else(|| panic!("no [{name}] in the grammar"));
        let mut form = forms[random.usize(..forms.len())];
        if depth == 0 && form.contains('«') {
            form = forms[0];
        }
        let mut text = String::new();
        while let Some((before, after)) = form.split_once('«') {
            let (inner, rest) = after.split_once('»').unwrap();
            let expanded = self.expand(inner.trim_start_matches('\''), depth.saturating_sub(1), random);
            text += before;
            text += &if inner.starts_with('\'') { single_quoted(&expanded) } else { expanded };
            form = rest;
        }
        (text + form).replace('⏎', "\n")
    }
}
