//! One compiled layer of policy.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::index::{Index, Key};
use super::shelf::{Shelf, pack, unpack};
use super::{Mode, Origin, Program, ProgramData, ProgramName, Rule, State, filing};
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
}

/// A table, with the tables in it expanded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub words: Vec<String>,
    pub origin: Origin,
}

/// A [`LayerData`] that is indexed, and decoded piece by piece.
#[derive(Debug)]
pub struct Layer {
    pub modes: Vec<Mode>,
    pub filed: filing::Summary,
    files: Shelf<String>,
    tables: Shelf<Table>,
    rules: Shelf<Rule>,
    programs: Shelf<Program>,
    index: Index,
    is_embedded: bool,
    /// It was found in a project's folder, so its `./` means that project alone.
    pub is_project: bool,
    /// What it was opened from, which can be hashed without decoding anything.
    pub opened_from: Option<Bytes>,
    /// For an artifact: the modes that it defines, and so may have an `allow` in.
    pub(super) grants_only_in: Option<Vec<String>>,
}

type ProgramHead = (Vec<ProgramName>, bool, Origin);

impl Layer {
    pub fn new(data: LayerData) -> Self {
        let LayerData { files, tables, modes, rules, programs } = data;
        let (mut entries, filed) = filing::file(&rules);
        entries.extend((0..).zip(&tables).map(|(id, table)| (TABLE.with(&table.name), id)));
        for (id, program) in (0..).zip(&programs) {
            entries.extend(program.names.iter().map(|name| (PROGRAM.with(&name.word), id)));
        }
        let programs = programs.into_iter().map(|ProgramData { names, extends, origin, mut states }| {
            states.iter_mut().for_each(State::seal);
            Program { names, extends, origin, states: Shelf::of(states), is_embedded: false }
        });
        Self {
            modes,
            filed,
            files: Shelf::of(files),
            tables: Shelf::of(tables),
            rules: Shelf::of(rules),
            programs: Shelf::of(programs),
            index: Index::new(&entries),
            opened_from: None,
            is_embedded: false,
            is_project: false,
            grants_only_in: None,
        }
    }

    /// The layer as bytes, or `None` if it was opened from damaged ones.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut programs = Vec::new();
        for id in 0..self.programs.count() {
            let program = self.program(id)?;
            let head = postcard::to_stdvec(&(&program.names, program.extends, program.origin)).ok()?;
            let states: Option<Vec<_>> = program.all_states()?.into_iter().map(State::encode).collect();
            programs.push(pack(&[head, pack(&states?)]));
        }
        Some(pack(&[
            postcard::to_stdvec(&(&self.modes, &self.filed)).ok()?,
            self.index.encoded().to_vec(),
            self.rules.encode()?,
            self.tables.encode()?,
            self.files.encode()?,
            pack(&programs),
            postcard::to_stdvec(&self.filed.hints).ok()?,
        ]))
    }

    /// Opens what [`Layer::encode`] made, reading only its modes.
    pub fn open(encoded: &Bytes) -> Option<Self> {
        let part = |place| unpack(encoded, place);
        let (modes, mut filed): (_, filing::Summary) = postcard::from_bytes(&part(0)?).ok()?;
        if let Some(hints) = part(6) {
            filed.hints = postcard::from_bytes(&hints).ok()?;
        }
        Some(Self {
            modes,
            filed,
            index: Index::open(part(1)?)?,
            rules: Shelf::open(part(2)?)?,
            tables: Shelf::open(part(3)?)?,
            files: Shelf::open(part(4)?)?,
            programs: Shelf::open(part(5)?)?,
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

    /// Decodes everything, or gives `None` if something is damaged.
    pub fn to_data(&self) -> Option<LayerData> {
        fn owned<T: Clone>(items: Option<Vec<&T>>) -> Option<Vec<T>> {
            Some(items?.into_iter().cloned().collect())
        }
        let program = |id| {
            let program @ Program { names, extends, origin, .. } = self.program(id)?;
            Some(ProgramData {
                names: names.clone(),
                extends: *extends,
                origin: *origin,
                states: owned(program.all_states())?,
            })
        };
        Some(LayerData {
            files: owned(self.files.all())?,
            tables: owned(self.tables.all())?,
            modes: self.modes.clone(),
            rules: owned(self.rules.all())?,
            programs: (0..self.programs.count()).map(program).collect::<Option<_>>()?,
        })
    }

    fn program(&self, id: u32) -> Option<&Program> {
        self.programs.get_with(id, |bytes| {
            let (names, extends, origin): ProgramHead = postcard::from_bytes(&unpack(&bytes, 0)?).ok()?;
            let states = Shelf::open(unpack(&bytes, 1)?)?;
            Some(Program { names, extends, origin, states, is_embedded: self.is_embedded })
        })
    }

    /// The spec of the program spelled `word` and its extensions. Extensions are filed under the
    /// spellings that they list, which must be all of the program's.
    #[inline]
    pub fn programs_named<'s>(&'s self, word: &str) -> impl Iterator<Item = &'s Program> {
        let candidates = self.index.get(PROGRAM.with(word)).filter_map(|id| self.program(id));
        candidates.filter(move |program| program.name_of(word).is_some())
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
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
        self.index.get(TABLE.with(name)).filter_map(|id| self.tables.get(id)).find(|table| table.name == name)
    }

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

    /// The ids of the rules filed under one of the keys in [`filing`].
    #[inline]
    pub fn filed_under(&self, key: Key) -> impl Iterator<Item = u32> + '_ {
        self.index.get(key)
    }

    #[inline]
    pub fn has_filed(&self, key: Key) -> bool {
        self.index.get(key).next().is_some()
    }
}
