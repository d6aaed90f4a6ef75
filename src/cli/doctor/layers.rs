//! The files that a policy is read from, and those beside them that it is not.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::json::PolicySummary;
use super::report::Report;
use crate::agents::file;
use crate::automaton::Origin;
use crate::cli::setup::{PolicyArgs, Setup};
use crate::discovery::{LayerFolder, STARTER, identity};
use crate::paths::own;

/// What comes of a policy that does not load, unless the hook is a shadow.
pub const BLOCKED: &str = "every call is blocked";
const DEEPEST: usize = 4;
/// How editors, backups and owners mark a file that is not meant to count.
const SET_ASIDE: &[&str] = &["~", ".bak", ".disabled", ".off", ".old", ".orig", ".swp"];

/// Reports and returns what `arguments` load in `folder`. `usual_mode` is the mode if they name none, and
/// `upshot` what happens if they do not load.
pub fn describe(
    arguments: &PolicyArgs,
    folder: &Path,
    usual_mode: &str,
    upshot: &str,
    report: &mut Report,
) -> Option<PolicySummary> {
    let setup = match (PolicyArgs { quiet: true, ..arguments.clone() }).rehearse(Some(folder)) {
        Ok(setup) => setup,
        Err(failure) => {
            report.problem(&format!("{upshot}: {failure}"));
            return None;
        }
    };
    let (names, paths): (Vec<_>, Vec<_>) = files_in_force(&setup).into_iter().unzip();
    let mut items = vec!["the built-in specs and modes".to_owned()];
    items.extend(names);
    items.extend(setup.notices.iter().flat_map(|notice| notice.lines()).map(str::to_owned));
    let mode = arguments.mode.as_deref().unwrap_or(usual_mode);
    report.list(&format!("in force in {} (mode: {mode}):", setup.context.workspace().display()), items);
    if arguments.no_starter {
        report.note("--no-starter leaves out the fences around credentials");
    }

    let given = arguments.policy.iter().map(|file| folder.join(file));
    let read: BTreeSet<_> = paths.into_iter().flatten().chain(given).map(|file| identity(&file)).collect();
    for folder in layer_folders(setup.context.workspace()) {
        for file in file::beneath(&folder, DEEPEST).iter().filter(|file| !read.contains(&identity(file))) {
            report_unread(file, &folder, arguments, report);
        }
    }
    PolicySummary::new(&setup.policy, &arguments.policy)
        .inspect_err(|why| report.problem(&why.to_string()))
        .ok()
}

/// Each file's name in the report, and its path if it is on disk.
fn files_in_force(setup: &Setup) -> Vec<(String, Option<PathBuf>)> {
    let mut files = Vec::new();
    for (index, layer) in setup.policy.layers().iter().enumerate().skip(1) {
        match setup.policy.texts().iter().find(|text| text.layer == index) {
            Some(text) => files.extend(text.sources.iter().map(|it| (it.name.clone(), it.path.clone()))),
            None => {
                let path = setup.policy.artifact_file(index).map(Path::to_owned);
                let name = path.as_deref().unwrap_or(Path::new(layer.file(Origin::default()))).display();
                files.push((format!("{name} (compiled)"), path));
            }
        }
    }
    files
}

/// The organisation's, the user's, the project's, and those of the projects around it.
fn layer_folders(workspace: &Path) -> Vec<PathBuf> {
    let projects = workspace.ancestors().map(|folder| folder.join(own::PROJECT_FOLDER));
    [PathBuf::from(own::ORGANISATION_FOLDER)]
        .into_iter()
        .chain(own::config_folder())
        .chain(projects)
        .collect()
}

/// What looks like a policy is a problem, unless an option or its name sets it aside.
fn report_unread(file: &Path, folder: &Path, arguments: &PolicyArgs, report: &mut Report) {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_set_aside = name.starts_with(['.', '#']) || SET_ASIDE.iter().any(|ending| name.ends_with(ending));
    let is_replaced = !arguments.policy.is_empty() && folder != Path::new(own::ORGANISATION_FOLDER);
    let unread = format!("{} is not read", file.display());
    if is_replaced {
        report.note(&format!("{unread}, since --policy takes this folder's place"));
    } else if file == Path::new(own::CANDIDATE_POLICY) {
        report.note(&format!("{unread}, since it is only for the organisation's shadows"));
    } else if file == Path::new(own::INSTALLED_POLICY) && own::tries_candidate() {
        report.note(&format!("{unread}, since this shadow tries another policy in its place"));
    } else if is_set_aside || (arguments.no_starter && name == STARTER) {
        report.note(&unread);
    } else if LayerFolder::read(folder).is_ok_and(|found| found.copies.iter().any(|copy| copy == file)) {
        report.problem(&format!("{unread}, since the policy text of that name lies beside it: remove one"));
    } else if is_artifact(file) {
        report.problem(&format!("{unread}: an artifact must lie in the folder itself, as *.bin or *.ron"));
    } else if name.ends_with(".policy") {
        report.problem(&format!("{unread}: a file in a subfolder counts only when a policy imports it"));
    } else if name.contains("polic") && !name.ends_with(".md") {
        report.problem(&format!("{unread}: a policy's name must end in .policy"));
    } else {
        report.note(&format!("{unread}: only *.policy, *.bin and *.ron files are"));
    }
}

fn is_artifact(file: &Path) -> bool {
    let mut start = [0; 20];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (start.starts_with(b"\x89TOLLGATE") || start == *b"// tollgate artifact")
}
