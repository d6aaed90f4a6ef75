//! `read`, `mapfile` and `getopts`.

use super::Options;
use crate::analysis::Analyzer;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::Held;
use crate::analysis::shell::stream::Stream;
use crate::analysis::shell::variables::variable_name;
use crate::automaton::Arg;
use crate::model::Partial;

impl<'a> Analyzer<'a> {
    /// The lines that the builtin reads from the standard input, unless it has a `cutting` option.
    fn whole_lines(&mut self, options: &Options<'a>, cutting: &str) -> Option<&'a [Partial<'a>]> {
        let by_line = options.value('d').is_none_or(|delimiter| {
            delimiter.text.is_empty() && matches!(self.state.stdin, Stream::Lines(_))
        });
        let lines = self.input_lines().filter(|_| by_line && !options.has(cutting));
        // What is left of the input is now a tail of it.
        if self.state.stdin != Stream::Inherited {
            self.state.stdin = lines.map_or(Stream::Unknown, Stream::Lines);
        }
        lines.filter(|lines| lines.iter().all(|line| !line.surely_contains('\\') && line.trim() == *line))
    }

    pub(super) fn read(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "adinNptu")?;
        let lines = self.whole_lines(&options, "nNutk");
        // With one name, `IFS` only trims a separator from the end.
        let plain =
            matches!(self.state.variable("IFS").held, Held::Inherited | Held::OneOf([Partial::EMPTY]));
        let before = self.state;
        for name in options.rest.iter().copied().chain(options.value('a')) {
            let held = match lines {
                Some(lines @ [_, ..]) if plain && options.rest.len() == 1 && !options.has("a") => {
                    // If no NUL parts the lines, it takes them all at once.
                    if options.has("d") { Held::Lines(lines) } else { Held::OneOf(lines) }
                }
                _ => Held::Unknown,
            };
            self.assign_named(name.text, held, name.span);
        }
        let success = self.state;
        for name in options.rest.iter().filter_map(|name| variable_name(name.text)) {
            let variable = success.variable(name);
            let held = variable
                .held
                .join(Held::OneOf(&[Partial::EMPTY]), self.arena)
                .join(before.variable(name).held, self.arena);
            self.state.set(crate::analysis::shell::state::Variable { held, ..variable }, self.arena);
        }
        Some(Outcome { success: Some(success), failure: Some(self.state), output: Stream::EMPTY })
    }

    pub(super) fn mapfile(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "dnOsuCc")?;
        if let Some(callback) = options.value('C') {
            self.opaque(callback.span, "is run with each line that is read");
            self.run_code(callback);
        }
        // With an option that it does not know, bash leaves the variable as it was.
        let is_plain = options.has("t") && options.has_only("dnsuCct");
        let lines = self.whole_lines(&options, "u").filter(|_| is_plain);
        for name in options.rest {
            let items = |lines: &[Partial<'a>]| {
                self.list(lines.iter().copied().map(|text| Arg::anything(name.span).with_text(text)))
                    .into_bump_slice()
            };
            let held = lines.map_or(Held::Unknown, |lines| Held::Array(items(lines)));
            self.assign_named(name.text, held, name.span);
        }
        Some(self.ended(Stream::EMPTY))
    }

    pub(super) fn getopts(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        if let [letters, name, ..] = Options::parse(args, "")?.rest {
            let text = if letters.many || letters.optional { Partial::UNKNOWN } else { name.text };
            self.assign_named(text, Held::Unknown, name.span);
        }
        Some(self.ended(Stream::EMPTY))
    }
}
