//! What analysis hands to the judge.

use super::List;
use crate::automaton::{Arg, Reading, Slot, SlotId};
use crate::model::{EffectKind, KindSet, Partial, Span};
use crate::paths::Place;

pub struct Analysis<'a> {
    pub findings: List<'a, Finding<'a>>,
    pub calls: List<'a, Call<'a>>,
    pub removals: List<'a, Removal<'a>>,
    /// The request, if it calls a named tool.
    pub tool: Option<ToolCall<'a>>,
    /// One of the findings is `network`.
    pub reaches_host: bool,
    /// One bit for each layer whose specs were used. Layers past the 64th share the last.
    pub layers_used: u64,
}

/// What the judge needs to know of a named tool's call, besides its effects.
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a> {
    pub input: &'a serde_json::Value,
    /// Where the paths in it start from.
    pub folders: &'a [Partial<'a>],
    pub span: Span,
    /// No spec says all that it does, so it may open any path that its input names.
    pub is_unseen: bool,
}

/// A deletion, a write or a `does destroy` on a path. Whether it is a loss depends on where that lies.
#[derive(Clone, Copy, Debug)]
pub struct Removal<'a> {
    pub finding: Finding<'a>,
    pub place: Place<'a>,
    /// It happens on another machine or in a container.
    pub is_elsewhere: bool,
}

impl<'a> Analysis<'a> {
    /// The call that has this effect.
    pub fn call_of(&self, finding: &Finding<'_>) -> Option<&Call<'a>> {
        self.calls.get(finding.call?.get())
    }
}

/// An index into [`Analysis::calls`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallIndex(usize);

impl CallIndex {
    pub(super) fn new(index: usize) -> Self {
        Self(index)
    }

    pub fn get(self) -> usize {
        self.0
    }
}

/// One effect.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a> {
    pub kind: EffectKind,
    pub target: Target<'a>,
    /// The port of a host, if it is known.
    pub port: Option<u16>,
    pub span: Span,
    /// False if it happens only for some values of an unknown word.
    pub certain: bool,
    pub call: Option<CallIndex>,
    pub cause: Cause<'a>,
    /// What to tell people where the kind and target do not say enough. It follows the quoted word.
    pub note: &'static str,
    /// What it deletes is empty, or has been moved or packed.
    pub recoverable: bool,
    /// What it reads is loaded, and not printed, copied or sent.
    pub never_shown: bool,
    /// Other effects are judged in its place, so only a `deny` or `ask` rule has a say about it.
    pub needs_no_grant: bool,
    /// What it writes may be a link to a folder.
    pub may_make_link: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    None,
    Place(Place<'a>),
    /// A host, variable or tool.
    Name(Partial<'a>),
    /// Text given to unseen code. It is no effect of its own, and counts only if it names a path
    /// that is fenced or guarded.
    Code {
        text: Partial<'a>,
        folders: &'a [Partial<'a>],
    },
    /// Files whose names are given to unseen code.
    Handed(Place<'a>),
    /// The effect is on nothing in particular, and this file brings it about.
    Because(Partial<'a>),
    /// For `destroy` and `publish`: what the call does, as the rest of a sentence.
    Consequence(&'a str),
}

/// Where an effect comes from, which says what `allow run` grants.
#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    /// A redirection, an assignment, or the request itself.
    Line,
    FileTool,
    /// The command or its operands.
    Command,
    /// The occurrences at these indices of the call's options.
    Options(&'a [usize]),
    /// A word that the spec lacks, or that is not known.
    Lacking,
    /// For `destroy` and `publish`: all of these, which a rule must name.
    Words(&'a Words<'a>),
}

/// Some of a call's words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Words<'a> {
    /// How many of its first subcommands.
    pub commands: usize,
    /// Indexes into its options.
    pub options: &'a [usize],
    /// The positions of operands among its words.
    pub operands: &'a [usize],
}

/// A value that the surroundings may give a slot.
#[derive(Clone, Copy)]
pub struct Ambient<'a> {
    pub unit: usize,
    pub slot: SlotId,
    /// It is optional unless it is certain.
    pub value: Option<Arg<'a>>,
}

/// One run of a program.
pub struct Call<'a> {
    /// The program's word, then its arguments.
    pub args: &'a [Arg<'a>],
    /// The last component of the program's word.
    pub word: &'a str,
    /// The spec's name for it, or `word`.
    pub name: &'a str,
    /// Named bare or in a system folder, so that an `allow` can apply.
    pub trusted: bool,
    /// For a program that is run by a path, each way in which a rule may write that very path.
    pub paths: &'a [&'a str],
    /// It is the workspace's own copy of one of the `PROJECT_TOOLS`, so that an `allow` can apply.
    pub is_project_tool: bool,
    /// The call whose last words are this one's, and that runs it once on this machine.
    pub wrapper: Option<CallIndex>,
    pub same_as: Option<SameAs<'a>>,
    /// A `deny` or `ask` rule could be about the program.
    pub restricted: bool,
    /// It certainly runs in the workspace's own folder.
    pub in_workspace: bool,
    /// A script is run by its path, and this program only may be its interpreter.
    pub is_by_script: bool,
    /// The program had no spec in the first release.
    pub has_newer_spec: bool,
    pub reading: Option<&'a Reading<'a>>,
    /// What the operands mean besides their text.
    pub meanings: &'a [Arg<'a>],
    /// The values that may come from the surroundings.
    pub ambient: &'a [Ambient<'a>],
    /// False if the words only may be a command.
    pub certain: bool,
    pub effects: KindSet,
    pub possible_effects: KindSet,
    pub span: Span,
}

impl<'a> Call<'a> {
    /// Counts the finding among the call's certain or possible effects.
    pub fn add_effect(&mut self, finding: &Finding<'_>) {
        if finding.certain { &mut self.effects } else { &mut self.possible_effects }.insert(finding.kind);
    }

    /// What the surroundings may put in these slots of the spec or extension `unit`.
    pub fn ambient_values<'s>(
        &self,
        unit: usize,
        slots: &'s [Slot],
    ) -> impl Iterator<Item = &'a Arg<'a>> + use<'a, 's> {
        let is_for = move |ambient: &&Ambient<'_>| {
            ambient.unit == unit && slots.iter().any(|slot| slot.id == ambient.slot)
        };
        self.ambient.iter().filter(is_for).filter_map(|ambient| ambient.value.as_ref())
    }
}

/// The command that a call is another way to start, as `python3 -m pytest` is for `pytest`.
#[derive(Clone, Copy)]
pub struct SameAs<'a> {
    /// Only rules see it: it has no findings, and lacks the options of the real call.
    pub call: &'a Call<'a>,
    /// The real call's options that are part of the spelling, as that `-m` is, by their indexes.
    pub options: &'a [usize],
    /// An `allow` that names it grants the real call's `exec`.
    pub is_grantable: bool,
}

impl<'a> Finding<'a> {
    pub fn new(kind: EffectKind, span: Span) -> Self {
        Self {
            kind,
            target: Target::None,
            port: None,
            span,
            certain: true,
            call: None,
            cause: Cause::Line,
            note: "",
            recoverable: false,
            never_shown: false,
            needs_no_grant: false,
            may_make_link: false,
        }
    }

    pub fn on(self, target: Target<'a>) -> Self {
        Self { target, ..self }
    }

    pub fn noting(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    pub fn certain_if(self, certain: bool) -> Self {
        Self { certain: self.certain && certain, ..self }
    }
}
