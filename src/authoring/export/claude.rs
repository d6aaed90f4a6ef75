//! The `sandbox` object of Claude Code's settings.

use std::path::Path;

use serde_json::json;

use super::{Exported, Lists};
use crate::confine::Plan;

pub fn to_claude(plan: &Plan) -> Exported {
    let mut lists = Lists::new(plan);
    // `denyRead` alone leaves a path writable.
    lists.read_only.extend(lists.hidden.iter().filter(|path| plan.opens(Path::new(path))).cloned());
    // Its sandbox guards git's settings and hooks by itself, and would otherwise allow no commit.
    lists.read_only.retain(|path| !path.ends_with("/.git"));
    lists.note("any command can change the repository's data, though not its settings or hooks".to_owned());
    lists.note("the sandbox does not hold for Claude Code's file tools, so keep the hook".to_owned());
    let settings = json!({"sandbox": {
        "enabled": true,
        "failIfUnavailable": true,
        "filesystem": {
            "denyRead": lists.hidden,
            "allowRead": lists.shown,
            "allowWrite": lists.writable,
            "denyWrite": lists.read_only,
        },
        "network": {"allowedDomains": lists.allowed_hosts, "deniedDomains": lists.refused_hosts},
    }});
    Exported { settings: format!("{settings:#}\n"), notes: lists.notes }
}
