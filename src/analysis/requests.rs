//! The effects of each kind of request.

use std::path::Path;

use super::targets::disk_changes::DiskChanges;
use super::targets::files::Transfer;
use super::{Analysis, Analyzer, Cause, Finding, Setting};
use crate::automaton::Arg;
use crate::git;
use crate::model::{EffectKind, Partial, Request, Span};
use crate::paths::{Filter, Reach, Tree, lexical};

pub(super) const LONGEST_REQUEST: usize = 1 << 20;

/// Works out what the request does. Spans lie in `text`, which is [`Request::text`].
pub fn analyze<'a>(request: &'a Request, text: &'a str, setting: Setting<'a>) -> Analysis<'a> {
    let mut analyzer = Analyzer::new(setting);
    let whole = Span::new(0, text.len());
    if text.len() > LONGEST_REQUEST {
        analyzer.opaque(whole, "is past the limit of 1 MiB");
    } else if !Partial::new(text).is_known()
        || (!matches!(request, Request::Command(_)) && text.contains('\0'))
    {
        analyzer.opaque(whole, "holds a NUL or a character from the last private-use plane");
        analyzer.mention(Finding::new(EffectKind::Opaque, whole), text.into());
    } else {
        analyzer.run_request(request, whole);
        while analyzer.restart_for_races() {
            analyzer.run_request(request, whole);
        }
    }
    analyzer.finish()
}

impl<'a> Analyzer<'a> {
    fn run_request(&mut self, request: &'a Request, whole: Span) {
        let by_tool = |kind| Finding { cause: Cause::FileTool, ..Finding::new(kind, whole) };
        let whole_tree = Reach::Tree(self.arena.alloc(Tree::default()));
        match request {
            Request::Command(text) => {
                let outcome = self.run_text(text.into(), None);
                self.resume(outcome.any(self.arena));
                self.run_leftovers();
            }
            Request::Argv(words) => {
                let mut start = 0;
                let args = self.list(words.iter().map(|word| {
                    start += word.len() + 1;
                    Arg::new(word, Span::new(start - word.len() - 1, start - 1))
                }));
                self.call(args.into_bump_slice());
                self.run_leftovers();
            }
            Request::Read(path) => self.touch_file(by_tool(EffectKind::Read), path, Reach::Itself),
            Request::List(path) => self.touch_file(by_tool(EffectKind::Read), path, Reach::Names),
            Request::Search { path, glob } | Request::Grep { path, glob } => {
                let mut name_filters = self.list([]);
                // Tools differ on lists of globs and on negation, so those leave nothing out.
                let is_one_glob = |glob: &&String| {
                    !glob.is_empty()
                        && !glob.contains(['!', ' '])
                        && (glob.contains('{') || !glob.contains(','))
                };
                glob.iter()
                    .filter(is_one_glob)
                    .for_each(|glob| self.keep_filters(glob.into(), true, &mut name_filters));
                // A glob brings back what it matches, so each one must be understood.
                let skips = matches!(request, Request::Grep { .. })
                    && glob.as_ref().is_none_or(|glob| glob.is_empty() || is_one_glob(&glob));
                let filter = Filter {
                    ignore_files: if skips { self.tool_ignore_files() } else { &[] },
                    compile_lines: Some(git::compile_lines),
                    only_kept: !name_filters.is_empty(),
                    name_filters: name_filters.into_bump_slice(),
                    ..Filter::default()
                };
                self.touch_file(
                    by_tool(EffectKind::Read),
                    path,
                    Reach::Tree(self.arena.alloc(Tree { filter, ..Tree::default() })),
                );
            }
            Request::Create(path) | Request::Edit(path) => {
                self.touch_file(by_tool(EffectKind::Write), path, Reach::Itself)
            }
            Request::Delete(path) => self.touch_file(by_tool(EffectKind::Delete), path, whole_tree),
            Request::Move { from, to } => {
                let (source, destination) = (self.file_path(from), self.file_path(to));
                self.transfer(
                    by_tool(EffectKind::Write),
                    source,
                    destination,
                    Transfer { tree: true, link: false, exact: true },
                );
                self.disk_changes = DiskChanges::new(self.arena);
                self.touch_file(by_tool(EffectKind::Write), from, whole_tree);
            }
            Request::Fetch(url) => self.fetch(Finding::new(EffectKind::Network, whole), url.trim().into()),
            Request::Tool { name, input } => self.call_tool(name, input, whole),
        }
    }

    fn file_path(&self, path: &'a Path) -> Partial<'a> {
        match path.to_str() {
            None => Partial::UNKNOWN,
            Some("") => ".".into(),
            // A tool may take a backslash for a separator.
            Some(text) => match text.strip_prefix("~\\") {
                Some(rest) => self.concat(&[self.setting.home.into(), "\\".into(), rest.into()]),
                None => self.keep(lexical::expand_home(text, self.setting.home)),
            },
        }
    }

    fn touch_file(&mut self, effect: Finding<'a>, path: &'a Path, reach: Reach<'a>) {
        self.touch(effect, self.file_path(path), reach);
    }
}
