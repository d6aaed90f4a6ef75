//! A verdict as the JSON that `tollgate check --json` prints.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::verdict::{Ground, RuleSource, Ruling, Verdict};
use crate::model::EffectKind;

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("decision", &self.decision())?;
        map.serialize_entry("reason", &self.reason())?;
        map.serialize_entry("mode", self.mode())?;
        map.serialize_entry("confined", &self.is_confined())?;
        map.serialize_entry("ground", &self.deciding().map(|ruling| ruling.ground()))?;
        map.serialize_entry("rule", &self.deciding().and_then(|ruling| ruling.rule()))?;
        map.serialize_entry("effects", &self.rulings().collect::<Vec<_>>())?;
        if let Some(trial) = self.trial() {
            map.serialize_entry("trial", trial)?;
        }
        map.end()
    }
}

impl Serialize for Ruling<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = if self.ground() == Ground::Error { "error" } else { "run" };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("effect", self.effect().map_or(whole, EffectKind::as_str))?;
        map.serialize_entry("target", &self.target())?;
        map.serialize_entry("span", &self.span())?;
        map.serialize_entry("decision", &self.decision())?;
        map.serialize_entry("ground", &self.ground())?;
        map.serialize_entry("rule", &self.rule())?;
        map.end()
    }
}

impl Serialize for RuleSource<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", self.file())?;
        map.serialize_entry("line", &self.line())?;
        map.serialize_entry("text", self.text())?;
        map.serialize_entry("because", &self.because())?;
        map.end()
    }
}
