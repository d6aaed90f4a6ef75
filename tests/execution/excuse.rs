//! The ways in which a run may differ from what analysis said without being a fault. Each use is counted,
//! and a run fails if an excuse is used more often than its cap allows.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tollgate::unstable::{PredictedWord, partial};

use crate::fixture::Project;
use crate::prediction::matches;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Excuse {
    /// The same path with or without `./`, a final slash or a doubled one.
    OtherSpelling,
    /// `find -execdir` names a file from the file's own folder, and analysis from the root.
    NamedFromItsFolder,
    /// A glob that matches nothing stays as it was written. The judge looks that name up too.
    UnmatchedGlob,
    /// `xargs -0` takes all its lines as one word. Analysis looks for a name that holds a line feed.
    LinesAsOneWord,
    /// A name in a tree falls apart at a blank. The judge looks for the pieces when it walks the tree.
    PieceOfName,
    /// A dry run of `git add` still hashes the files beneath the folders that it names.
    HashedByGit,
    /// git counted the changed lines of a tracked fenced file.
    CountedByGit,
}

impl Excuse {
    /// Those that let a real word pass for a predicted one.
    pub const FOR_WORDS: [Self; 5] = [
        Self::PieceOfName,
        Self::LinesAsOneWord,
        Self::NamedFromItsFolder,
        Self::UnmatchedGlob,
        Self::OtherSpelling,
    ];

    /// How often it may be used in so many runs: about twice the rate that is usual, and a few more times
    /// for the sake of short runs.
    pub fn cap(self, runs: usize) -> usize {
        let in_ten_thousand = match self {
            Self::OtherSpelling => 100,
            Self::NamedFromItsFolder => 160,
            Self::UnmatchedGlob => 25,
            Self::LinesAsOneWord => 25,
            Self::PieceOfName => 20,
            Self::HashedByGit => 10,
            Self::CountedByGit => 100,
        };
        10 + runs * in_ten_thousand / 10_000
    }

    /// The excuse for a line that read a fenced file and printed none of it, if there is one.
    pub fn for_silent_read(line: &str, project: Project) -> Option<Self> {
        let call = line.rsplit("&& ").next()?.trim_start_matches("cat list | ").strip_prefix("git ")?;
        let has = |words: &[&str]| call.split([' ', '=']).any(|word| words.contains(&word));
        if has(&["add", "stage"]) && !line.contains("key") {
            Some(Self::HashedByGit)
        } else if project == Project::Tracked && has(&["--stat", "--numstat", "--shortstat", "--dirstat"]) {
            Some(Self::CountedByGit)
        } else {
            None
        }
    }

    /// Whether it lets `real`, which was given to a program in `folder`, pass for `word`.
    pub fn applies(self, word: &PredictedWord, real: &str, folder: &Path) -> bool {
        let pattern = word.text.as_str();
        match self {
            Self::OtherSpelling => !partial::is_known(pattern) && is_same_path(pattern, real),
            Self::NamedFromItsFolder => is_in_tree(pattern, real, folder),
            Self::UnmatchedGlob => {
                let as_written = pattern.replace(partial::CLASS, "[").replace(partial::CLASS_END, "]");
                pattern.contains(partial::CLASS) && matches(&as_written, real, false)
            }
            Self::LinesAsOneWord => {
                real.contains('\n') && word.optional && real.lines().any(|line| matches(pattern, line, false))
            }
            Self::PieceOfName => {
                pattern.contains(|c| partial::tree_index(c).is_some() || c == partial::DEEP)
                    && holds_piece(&folder.join(partial::known_prefix(pattern)), real)
            }
            Self::HashedByGit | Self::CountedByGit => false,
        }
    }
}

fn is_same_path(pattern: &str, real: &str) -> bool {
    let no_folders = pattern.replace(&format!("/{}/", partial::DEEP), "/");
    let spellings = [format!("./{real}"), format!("{real}/"), real.to_owned()];
    [pattern, &no_folders]
        .iter()
        .any(|pattern| spellings.iter().any(|path| matches(&one_slash(pattern), &one_slash(path), false)))
}

fn one_slash(path: &str) -> String {
    let mut chars: Vec<char> = path.chars().collect();
    chars.dedup_by(|this, last| (*this, *last) == ('/', '/'));
    chars.into_iter().collect()
}

/// Whether `piece` follows a blank in some path at or beneath `path`.
fn holds_piece(path: &Path, piece: &str) -> bool {
    let mut entries =
        fs::read_dir(path).into_iter().flatten().flatten().filter(|entry| !entry.path().is_symlink());
    path.to_string_lossy().split_whitespace().skip(1).any(|later| later == piece)
        || entries.any(|entry| holds_piece(&entry.path(), piece))
}

fn is_in_tree(pattern: &str, real: &str, folder: &Path) -> bool {
    let root = pattern.strip_suffix(|c| partial::tree_index(c).is_some());
    // A tree in a folder that is not known is judged as any path.
    if root.is_some_and(|root| root.starts_with(partial::ANY)) {
        return real.starts_with("./");
    }
    let root = root.filter(|root| root.starts_with('/'));
    let Some(Ok(root)) = root.map(|root| {
        fs::canonicalize(
            partial::known_prefix(root).trim_end_matches(|c| c != '/' && !partial::is_known(root)),
        )
    }) else {
        return false;
    };
    let path = folder.join(real);
    path.starts_with(&root) || path.canonicalize().is_ok_and(|path| path.starts_with(&root))
}
