//! Telling one policy from another.

use super::Policy;

/// A hook that keeps an audit log would otherwise spend a third of its time on the built-in layer's hash.
const BUILT_IN_HASH: &[u8; 32] = include_bytes!(concat!(env!("OUT_DIR"), "/built_in.hash"));

impl Policy {
    /// A BLAKE3 hash of its compiled layers, the built-in one included, in hexadecimal. It reads the others,
    /// so keep the result.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for (index, layer) in self.layers().iter().enumerate() {
            if index == 0 && layer.is_embedded() {
                hasher.update(BUILT_IN_HASH);
            } else {
                let encoded = layer.opened_from.clone().or_else(|| Some(layer.encode()?.into()));
                hasher.update(blake3::hash(&encoded.unwrap_or_default()).as_bytes());
            }
        }
        hasher.finalize().to_string()
    }
}
