//! Telling one policy from another.

use super::Policy;

impl Policy {
    /// The BLAKE3 hash of its compiled layers, the built-in one included, in hexadecimal. It reads them all,
    /// so keep the result.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for layer in self.layers() {
            let encoded =
                layer.opened_from.clone().or_else(|| Some(layer.encode()?.into())).unwrap_or_default();
            hasher.update(&(encoded.len() as u64).to_le_bytes()).update(&encoded);
        }
        hasher.finalize().to_string()
    }
}
