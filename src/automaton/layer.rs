//! One compiled layer of policy.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::index::{Index, Key};
use super::lazy_list::{LazyList, pack, unpack};
use super::spec::newer_names;
use super::trials::Trials;
use super::{Mode, Origin, Program, ProgramData, Rule, SpecName, rule_index};
use crate::model::Decision;

const PROGRAM: Key = Key::new(b'p');
const TABLE: Key = Key::new(b'T');

/// What the compiler makes of a layer's files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LayerData {
    /// Names for people, by [`Origin::file`].
    pub files: Vec<String>,
    pub tables: Vec<Table>,
    pub modes: Vec<Mode>,
    pub rules: Vec<Rule>,
    pub programs: Vec<ProgramData>,
    /// The restrictions that are on trial, and so decide nothing. Artifacts store them apart.
    #[serde(skip)]
    pub trials: Vec<Rule>,
    /// The spellings of modes that give way to a user's own. Only the built-in layer has any.
    #[serde(skip)]
    pub newer_modes: Vec<String>,
}

/// A table, with the tables in it expanded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub words: Vec<String>,
    pub origin: Origin,
}

/// A [`LayerData`] that is indexed, and decoded piece by piece.
#[derive(Clone, Debug)]
pub struct Layer {
    pub modes: Vec<Mode>,
    pub(super) summary: rule_index::Summary,
    files: LazyList<String>,
    tables: LazyList<Table>,
    rules: LazyList<Rule>,
    programs: LazyList<Program>,
    /// Built-in programs as they are since names of theirs gave way, the latest last.
    replaced: Vec<Replaced>,
    newer_modes: Vec<String>,
    index: Index,
    /// Only if it has rules on trial.
    trials: Option<Box<Trials>>,
    is_embedded: bool,
    /// It was found in a project's folder, so its `./` means that project alone.
    pub is_project: bool,
    /// What it was opened from, which can be hashed without decoding anything.
    pub opened_from: Option<Bytes>,
    /// For an artifact: the modes that it defines, and so may have an `allow` in.
    pub(super) grants_only_in: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
struct Replaced {
    id: u32,
    /// The index of the layer that it gave way to.
    since: usize,
    program: Program,
}

impl Layer {
    pub fn new(data: LayerData) -> Self {
        let LayerData { files, tables, modes, rules, programs, trials, newer_modes } = data;
        let indexed = |rules: &[Rule]| {
            let (mut entries, summary) = rule_index::entries(rules);
            entries.extend((0..).zip(&tables).map(|(id, table)| (TABLE.with(&table.name), id)));
            for (id, program) in (0..).zip(&programs) {
                entries.extend(program.names.iter().map(|name| (PROGRAM.with(&name.word), id)));
            }
            (Index::new(&entries), summary)
        };
        let (index, summary) = indexed(&rules);
        let trials = (!trials.is_empty()).then(|| {
            let rules = [rules.as_slice(), &trials].concat();
            let (index, summary) = indexed(&rules);
            Box::new(Trials { rules: LazyList::new(rules), index, summary })
        });
        Self {
            modes,
            summary,
            files: LazyList::new(files),
            tables: LazyList::new(tables),
            rules: LazyList::new(rules),
            programs: LazyList::new(programs.into_iter().map(Program::new)),
            replaced: Vec::new(),
            newer_modes,
            index,
            trials,
            opened_from: None,
            is_embedded: false,
            is_project: false,
            grants_only_in: None,
        }
    }

    /// The layer as bytes, or `None` if it was opened from damaged ones.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let programs: Option<Vec<_>> =
            (0..self.programs.count()).map(|id| self.program(id)?.encode()).collect();
        let mut parts = vec![
            postcard::to_stdvec(&(&self.modes, &self.summary)).ok()?,
            self.index.encoded().to_vec(),
            self.rules.encode()?,
            self.tables.encode()?,
            self.files.encode()?,
            pack(&programs?),
            postcard::to_stdvec(&self.summary.hints).ok()?,
        ];
        if !self.newer_modes.is_empty() || self.trials.is_some() {
            parts.push(postcard::to_stdvec(&self.newer_modes).ok()?);
        }
        if let Some(trials) = &self.trials {
            parts.push(trials.encode()?);
        }
        Some(pack(&parts))
    }

    /// Opens what [`Layer::encode`] made, reading only its modes.
    pub fn open(encoded: &Bytes) -> Option<Self> {
        let part = |index| unpack(encoded, index);
        let (modes, mut summary): (_, rule_index::Summary) = postcard::from_bytes(&part(0)?).ok()?;
        summary.hints = postcard::from_bytes(&part(6)?).ok()?;
        Some(Self {
            modes,
            summary,
            index: Index::open(part(1)?)?,
            rules: LazyList::open(part(2)?)?,
            tables: LazyList::open(part(3)?)?,
            files: LazyList::open(part(4)?)?,
            programs: LazyList::open(part(5)?)?,
            replaced: Vec::new(),
            newer_modes: newer_names(part(7).as_ref())?,
            trials: match part(8) {
                Some(encoded) => Some(Box::new(Trials::open(&encoded)?)),
                None => None,
            },
            opened_from: Some(encoded.clone()),
            is_embedded: false,
            is_project: false,
            grants_only_in: None,
        })
    }

    /// Opens what the build script encoded, whose states need no check.
    pub fn embedded(encoded: &'static [u8]) -> Option<Self> {
        Some(Self { is_embedded: true, ..Self::open(&Bytes::from_static(encoded))? })
    }

    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    /// Decodes everything, or gives `None` if something is damaged.
    pub fn to_data(&self) -> Option<LayerData> {
        fn owned<T: Clone>(items: Option<Vec<&T>>) -> Option<Vec<T>> {
            Some(items?.into_iter().cloned().collect())
        }
        Some(LayerData {
            files: owned(self.files.all())?,
            tables: owned(self.tables.all())?,
            modes: self.modes.clone(),
            rules: owned(self.rules.all())?,
            programs: (0..self.programs.count())
                .map(|id| self.program(id)?.to_data())
                .collect::<Option<_>>()?,
            trials: match &self.trials {
                Some(trials) => owned(trials.rules.all())?.get(self.rule_count() as usize..)?.to_vec(),
                None => Vec::new(),
            },
            newer_modes: self.newer_modes.clone(),
        })
    }

    /// The layer with its rules on trial in force, if it has any. They follow the others, which keep their ids.
    pub fn enforcing_trials(&self) -> Option<Self> {
        let Trials { rules, index, summary } = self.trials.as_deref()?.clone();
        Some(Self { rules, index, summary, trials: None, opened_from: None, ..self.clone() })
    }

    fn program(&self, id: u32) -> Option<&Program> {
        self.program_before(id, usize::MAX)
    }

    /// The program as it was before it gave way to the layer at `index` or a later one.
    fn program_before(&self, id: u32, index: usize) -> Option<&Program> {
        match self.replaced.iter().rfind(|replaced| replaced.id == id && replaced.since < index) {
            Some(replaced) => Some(&replaced.program),
            None => self.programs.get_with(id, |bytes| Program::open(&bytes, self.is_embedded)),
        }
    }

    /// Whether any of its programs gave way to a layer after the first `count`.
    pub fn gave_way_after(&self, count: usize) -> bool {
        self.replaced.iter().any(|replaced| replaced.since >= count)
    }

    /// The programs spelled `word` as the first `count` layers saw them, each after its number.
    pub fn programs_seen_by<'s>(
        &'s self,
        word: &str,
        count: usize,
    ) -> impl Iterator<Item = (u32, &'s Program)> {
        let ids = self.index.get(PROGRAM.with(word));
        let candidates = ids.filter_map(move |id| Some((id, self.program_before(id, count)?)));
        candidates.filter(move |(_, program)| program.name_of(word).is_some())
    }

    pub(super) fn replace_program(&mut self, id: u32, data: ProgramData, since: usize) {
        self.replaced.push(Replaced { id, since, program: Program::new(data) });
    }

    pub fn has_newer_mode(&self, word: &str) -> bool {
        self.newer_modes.iter().any(|newer| newer == word)
    }

    /// Frees this spelling of a mode. `None` if a rule is damaged.
    pub(super) fn remove_mode(&mut self, word: &str) -> Option<()> {
        // Its rules, and the modes that extend it, keep it under a name of their own.
        let renamed = format!("built-in {word}");
        let rename = |name: &mut String| {
            if name == word {
                name.clone_from(&renamed);
            }
        };
        let is_extended = self.modes.iter().any(|mode| mode.parent.as_deref() == Some(word));
        self.modes.retain(|mode| mode.name != word || is_extended);
        for mode in &mut self.modes {
            mode.aliases.retain(|alias| alias != word);
            mode.parent.iter_mut().chain([&mut mode.name]).for_each(rename);
        }
        let mut rules: Vec<Rule> = self.rules.all()?.into_iter().cloned().collect();
        rules.iter_mut().flat_map(|rule| &mut rule.mode).for_each(rename);
        self.rules = LazyList::new(rules);
        self.newer_modes.retain(|newer| newer != word);
        Some(())
    }

    /// The spec of the program spelled `word` and its extensions. Extensions are indexed under the
    /// spellings that they list, which must be all of the program's.
    #[inline]
    pub fn programs_named<'s>(&'s self, word: &str) -> impl Iterator<Item = &'s Program> {
        self.programs_seen_by(word, usize::MAX).map(|(_, program)| program)
    }

    /// The specs of programs and their extensions.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.all_specs()
            .filter(|spec| spec.names.iter().all(|name| SpecName::from_stored(&name.word).is_program()))
    }

    /// Those, and the specs of tools and servers.
    pub fn all_specs(&self) -> impl Iterator<Item = &Program> {
        (0..self.programs.count()).filter_map(|id| self.program(id))
    }

    pub fn program_count(&self) -> u32 {
        self.programs.count()
    }

    pub fn has_programs(&self) -> bool {
        self.programs.count() > 0
    }

    #[inline]
    pub fn table(&self, name: &str) -> Option<&Table> {
        // Inlined, the key of a constant name is worked out by the compiler.
        self.table_under(TABLE.with(name), name)
    }

    fn table_under(&self, key: Key, name: &str) -> Option<&Table> {
        self.index.get(key).filter_map(|id| self.tables.get(id)).find(|table| table.name == name)
    }

    #[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "the build script's compiler uses it"))]
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        (0..self.tables.count()).filter_map(|id| self.tables.get(id))
    }

    pub fn file(&self, origin: Origin) -> &str {
        self.files.get(origin.file).map_or("?", String::as_str)
    }

    /// The rule, or `None` if it is damaged, which must never lead to an allow.
    pub fn rule(&self, id: u32) -> Option<&Rule> {
        self.rules.get(id).filter(|rule| match (&rule.mode, &self.grants_only_in) {
            (Some(mode), Some(own)) if rule.decision == Decision::Allow => own.contains(mode),
            _ => true,
        })
    }

    pub fn rule_count(&self) -> u32 {
        self.rules.count()
    }

    /// The ids of the rules under one of the keys in [`rule_index`].
    #[inline]
    pub(super) fn ids_under(&self, key: Key) -> impl Iterator<Item = u32> + '_ {
        self.index.get(key)
    }

    #[inline]
    pub(super) fn has_key(&self, key: Key) -> bool {
        self.index.get(key).next().is_some()
    }
}
