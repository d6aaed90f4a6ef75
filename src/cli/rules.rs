//! `rules`: the built-in files that verdicts cite, which an installed binary has only within itself.

use std::process::ExitCode;

use super::{Exit, Failure, built_in_text, output};
use crate::automaton::Origin;
use crate::compiler::{self, Excerpt, Source};
use crate::model::Span;

#[derive(clap::Args)]
pub struct Rules {
    /// A file, or the place that a verdict cites, such as rules/guard.policy:4 [default: list the files]
    #[arg(value_name = "FILE[:LINE]")]
    place: Option<String>,
}

impl Rules {
    pub fn run(self) -> Exit {
        let sources = built_in_text::sources();
        output::print(match &self.place {
            // A reason ends with the place in parentheses, and they are easily copied with it.
            Some(place) => text_at(&sources, place.trim().trim_matches(['(', ')']))?,
            None => sources.iter().map(|source| format!("{}\n", source.name)).collect(),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The whole file, or the statement at a line with the tables and templates that it uses.
fn text_at(sources: &[Source], place: &str) -> Result<String, Failure> {
    let (name, line) = place.split_once(':').map_or((place, None), |(name, line)| (name, Some(line)));
    let (file, source) = find(sources, name)?;
    let Some(line) = line else { return Ok(source.text.clone()) };
    let no_statement = || Failure::new(format!("{} has no statement at line `{line}`", source.name));
    let before = line.parse::<usize>().ok().and_then(|line| line.checked_sub(1)).ok_or_else(no_statement)?;
    let offset = source.text.split_inclusive('\n').take(before).map(str::len).sum();
    let origin = Origin { file, span: Span::new(offset, offset), ..Origin::default() };
    let excerpts = compiler::excerpts(&sources.iter().collect::<Vec<_>>(), &[origin]);
    if excerpts.is_empty() {
        return Err(no_statement());
    }
    let cited = |Excerpt { source, line, text }: &Excerpt<'_>| format!("# {}:{line}\n{text}\n", source.name);
    Ok(excerpts.iter().map(cited).collect::<Vec<_>>().join("\n"))
}

fn find<'s>(sources: &'s [Source], name: &str) -> Result<(u32, &'s Source), Failure> {
    let is_named = |source: &Source| source.name == name || source.name.strip_prefix("rules/") == Some(name);
    (0..).zip(sources).find(|(_, source)| is_named(source)).ok_or_else(|| {
        let nearest = compiler::nearest(name, sources.iter().map(|source| source.name.as_str()));
        let hint = nearest
            .map_or("`tollgate rules` lists them".to_owned(), |name| format!("did you mean `{name}`?"));
        Failure::new(format!("`{name}` is none of the built-in files; {hint}"))
    })
}
