//! A hook that `install --system` registered: whether it is still out of its users' hands.

use std::path::Path;

use super::report::Report;
use crate::cli::hook::Hook;
use crate::cli::system::ownership::{EXECUTE, READ, require_roots};
use crate::cli::system::{audit_folder, organisation};
use crate::cli::{Failure, hook};
use crate::discovery::identity;
use crate::paths::own;

/// `file` registers the hook, which starts `program`.
pub fn examine(hook: &Hook, program: &Path, file: &Path, report: &mut Report) {
    // A policy that does not compile is reported with the other layers.
    let policy = match organisation::load(None) {
        Err(Failure::Message(why)) => Err(why),
        _ => Ok(()),
    };
    let audit = hook.policy.audit.as_deref().map_or(Ok(()), audit_folder::check);
    let checks = [require_roots(program, EXECUTE), require_roots(file, READ), policy, audit];
    checks.into_iter().filter_map(Result::err).for_each(|why| report.problem(&why));
    if let Err(why) = hook::account_home() {
        report.problem(&why.to_string());
    }
    if let Some((hooks, usual)) = hook.folders().state.zip(own::state_folder())
        && usual.is_dir()
        && identity(&hooks) != identity(&usual)
    {
        let (hooks, usual) = (hooks.display(), usual.display());
        report.problem(&format!(
            "the hook reads {hooks} and not your trust in {usual}: make it a link to that"
        ));
    }
    hook.agent.managed().and_then(|managed| managed.gap).into_iter().for_each(|gap| report.note(gap));
}
