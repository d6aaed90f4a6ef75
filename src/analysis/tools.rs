//! The effects of calling a named tool: those that its specs give, or else `tool`.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use smallvec::SmallVec;

use super::programs::clauses::Invocation;
use super::requests::LONGEST_REQUEST;
use super::shell::state::join_folders;
use super::targets::host::file_url_path;
use super::{Analyzer, Cause, Finding, List, Target, ToolCall};
use crate::automaton::{self, Arg, Arity, Bound, Names, Reading, Scope, SpecName, State, argument_values};
use crate::model::{EffectKind, Partial, Span, Truth};
use crate::paths::{Reach, lexical};

impl<'a> Analyzer<'a> {
    pub(super) fn call_tool(&mut self, name: &'a str, input: &'a Value, span: Span) {
        let named = Finding::new(EffectKind::Tool, span).on(Target::Name(name.into()));
        let layers = self.setting.layers.get(..self.setting.spec_layers).unwrap_or_default();
        self.recorder.set_tool(ToolCall { input, folders: self.state.folders, span, is_unseen: true });
        let (mut has_spec, mut is_unseen) = (false, false);
        // Every layer's spec counts, so a later one can only add effects.
        for (layer, spec) in Names::new(layers).specs_by_layer(&SpecName::Tool(name).stored()) {
            has_spec = true;
            self.recorder.use_layer(layer);
            match spec.state(0) {
                Some(state) => is_unseen |= self.apply_tool_spec(state, input, named),
                None => self.opaque(span, "has a spec that is damaged"),
            }
        }
        if let Some(call) = self.recorder.tool_mut() {
            call.is_unseen = is_unseen || !has_spec;
        }
        self.recorder.add(Finding { needs_no_grant: has_spec, ..named });
    }

    /// Records the spec's effects. Returns whether they leave open what the tool does with its arguments.
    fn apply_tool_spec(&mut self, state: &'a State, input: &'a Value, named: Finding<'a>) -> bool {
        let (values, is_readable) = self.argument_slots(state, input, named.span);
        let reading = self.arena.alloc(Reading::of_tool(state, input, values, self.arena));
        let effect = Finding { cause: Cause::FileTool, ..Finding::new(EffectKind::Exec, named.span) };
        let start = self.recorder.findings().len();
        self.nested(named.span, |this| this.apply_spec(&mut Invocation::new(reading, effect)));
        self.run_leftovers();

        let is_own = |finding: &&mut Finding<'_>| matches!(finding.cause, Cause::FileTool);
        let mut own: Vec<_> = self.recorder.findings_since_mut(start).iter_mut().filter(is_own).collect();
        let keeps_name = own.iter().any(|finding| finding.kind == EffectKind::Tool);
        let runs_code =
            own.iter().any(|finding| matches!(finding.kind, EffectKind::Exec | EffectKind::Opaque));
        for finding in &mut own {
            match finding.kind {
                EffectKind::Tool => **finding = named,
                EffectKind::Change | EffectKind::Exec => finding.needs_no_grant = keeps_name,
                _ => {}
            }
        }
        keeps_name || runs_code || !is_readable
    }

    /// The values of the arguments that the spec names, and whether each that is given could be read.
    fn argument_slots(
        &mut self,
        state: &'a State,
        input: &'a Value,
        span: Span,
    ) -> (List<'a, Bound<'a>>, bool) {
        let (mut bound, mut is_readable) = (self.list([]), true);
        for option in &state.options {
            let (Some(path), Some(&slot)) = (option.spellings.first(), option.slots.first()) else {
                continue;
            };
            let values = argument_values(input, path);
            let has_default = option.arity == Arity::Attached;
            if has_default && matches!(values.as_slice(), [Value::Null]) {
                continue;
            }
            for value in values {
                if !self.spend(1, span) {
                    return (bound, false);
                }
                let text =
                    value.as_str().filter(|text| text.len() <= LONGEST_REQUEST && !text.contains('\0'));
                let text = text.map(Partial::new).filter(|text| text.is_known());
                is_readable &= text.is_some();
                let arg = Arg::new(text.unwrap_or(Partial::UNKNOWN), span);
                bound.push(Bound { arg, slot, unit: 0, occurrence: None, position: 0, certain: true });
            }
        }
        (bound, is_readable)
    }

    /// Applies a tool's `enters`. It may be any of the folders that the value can mean.
    #[cold]
    pub(super) fn enter_any(
        &mut self,
        call: &Invocation<'a>,
        holds: Truth,
        value: &'a automaton::Value,
        scope: Scope,
    ) {
        let values = self.values(call.reading, value, scope);
        if !holds.is_possible() || values.is_empty() {
            return;
        }
        let is_certain = holds.is_certain() && values.iter().any(|value| value.certain);
        let mut folders = if is_certain { &[] } else { self.state.folders };
        for value in
            self.with_own_expansions(call.reading, values).iter().filter(|it| !it.arg.text.is_empty())
        {
            self.touch(Finding { kind: EffectKind::Read, ..call.effect }, value.arg.text, Reach::Names);
            folders = join_folders(folders, self.folders_at(value.arg.text, false), self.arena);
        }
        self.state.folders = folders;
    }

    /// The other paths that a server may take an argument for. Many drop the blanks and quotes around it, read a
    /// `file:` URL, drop `..` before any link is followed, and start from where they are if it is empty.
    pub(super) fn tidied_paths(&self, written: Partial<'a>) -> SmallVec<[Partial<'a>; 2]> {
        let Some(text) = written.known() else { return SmallVec::new() };
        let bare = text.trim().trim_matches(['"', '\'']);
        let tidied = match file_url_path(bare) {
            None if bare.is_empty() => ".".into(),
            None => bare.into(),
            Some(path) => {
                let decoded = percent_decode_str(path).decode_utf8().ok();
                decoded.map(|path| self.keep(path)).filter(|path| path.is_known()).unwrap_or(Partial::UNKNOWN)
            }
        };
        let mut paths = SmallVec::from_iter(Some(tidied).filter(|tidied| *tidied != written));
        if lexical::climbs(tidied.encoded()) {
            let from_home = self.keep(lexical::expand_home(tidied.encoded(), self.setting.home));
            paths.extend(self.absolute(from_home).into_iter().map(|path| path.normalized(self.arena)));
        }
        paths
    }

    /// What a tool may run when it is given a list for shell text: each value, all of them as lines, as words of
    /// one line, or as a program and its arguments.
    pub(super) fn shell_texts(&self, values: &'a [Arg<'a>]) -> List<'a, Option<&'a [Arg<'a>]>> {
        let mut texts = self.list([Some(values)]);
        let [first, _, ..] = values else { return texts };
        texts.extend(values.chunks(1).map(Some));
        let Some(words) = values.iter().map(|value| value.text.known()).collect::<Option<Vec<_>>>() else {
            return texts;
        };
        let quoted = shlex::try_join(words.iter().copied()).ok().filter(|_| !first.text.surely_contains(' '));
        for text in quoted.into_iter().chain([words.join("\n")]) {
            texts.push(Some(self.arena.alloc([first.with_text(Partial::new_in(&text, self.arena))])));
        }
        texts
    }
}
