//! Telling which refusals are due to a project's trust having lapsed.

use std::sync::Arc;

use super::Policy;

pub(super) struct Lapse {
    /// The policy as it would be with the trust renewed. It decides nothing.
    pub renewed: Policy,
    /// What a verdict adds to its reason, if that policy's would be milder.
    pub notice: Arc<str>,
}

impl Policy {
    #[cfg(feature = "compiler")]
    pub(crate) fn with_lapse(self, renewed: Self, notice: &str) -> Self {
        Self { lapse: Some(Arc::new(Lapse { renewed, notice: notice.into() })), ..self }
    }

    /// Why no gate can start in this mode.
    pub(crate) fn no_such_mode(&self, mode: &str) -> String {
        let lapse = self.lapse.as_ref().filter(|lapse| lapse.renewed.mode_named(mode).is_some());
        let notice = lapse.map(|lapse| format!(". {}", lapse.notice)).unwrap_or_default();
        format!("there is no mode `{mode}`; the modes are {}{notice}", self.modes().join(", "))
    }
}
