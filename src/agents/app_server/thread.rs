//! The settings under which Codex brings every change to its host.

use serde::Serialize;

/// The approval settings of a Codex thread. They serialise as fields of `thread/start`.
///
/// ```
/// use tollgate::codex::ThreadSettings;
///
/// assert_eq!(ThreadSettings::for_mode("plan").approval_policy(), "never");
/// assert_eq!(
///     serde_json::json!(ThreadSettings::for_mode("bypass")),
///     serde_json::json!({"sandbox": "read-only", "approvalPolicy": "on-request", "approvalsReviewer": "user"}),
/// );
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSettings {
    sandbox: &'static str,
    approval_policy: &'static str,
    approvals_reviewer: &'static str,
}

impl ThreadSettings {
    /// The `read-only` sandbox, which Codex may ask to leave, except in `plan`. Even in `bypass` it must
    /// ask, so that fences hold.
    ///
    /// Codex runs reads unasked under these. To fence reads too, install the hook or use
    /// [`asking_for_reads`](Self::asking_for_reads).
    pub fn for_mode(mode: &str) -> Self {
        let approval_policy = if mode == "plan" { "never" } else { "on-request" };
        Self { sandbox: "read-only", approval_policy, approvals_reviewer: "user" }
    }

    /// Makes Codex ask before every command, with the approval policy `untrusted`.
    #[must_use]
    pub fn asking_for_reads(self) -> Self {
        Self { approval_policy: "untrusted", ..self }
    }

    /// The value of `sandbox`.
    pub fn sandbox(&self) -> &'static str {
        self.sandbox
    }

    /// The value of `approvalPolicy`.
    pub fn approval_policy(&self) -> &'static str {
        self.approval_policy
    }
}
