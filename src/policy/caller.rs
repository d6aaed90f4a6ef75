//! Who makes a request, for the audit log.

use serde::{Deserialize, Serialize};

/// The agent that makes a request, and its own ids for it. They go to the audit log, and decide nothing.
///
/// ```
/// use tollgate::{Caller, Context};
///
/// let caller = Caller { agent: Some("reviewer".into()), session: Some("s-41".into()), call: None };
/// let context = Context::new("/work/app").with_caller(caller);
/// assert_eq!(context.caller().session.as_deref(), Some("s-41"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// The agent's name.
    pub agent: Option<String>,
    /// Its id for the conversation.
    pub session: Option<String>,
    /// Its id for the tool call.
    pub call: Option<String>,
}
