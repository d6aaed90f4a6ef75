use std::sync::OnceLock;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A list whose items are decoded on first use.
///
/// Encoded, it is a count, that many end offsets, and the items; numbers are little-endian `u32`.
#[derive(Debug)]
pub struct Shelf<T> {
    encoded: Bytes,
    items: Box<[OnceLock<Option<Box<T>>>]>,
}

pub fn number_at(bytes: &[u8], place: usize) -> Option<u32> {
    bytes.get(place.checked_mul(4)?..)?.first_chunk().map(|chunk| u32::from_le_bytes(*chunk))
}

/// Encodes items that are already bytes.
pub fn pack(items: &[Vec<u8>]) -> Vec<u8> {
    let mut packed = (items.len() as u32).to_le_bytes().to_vec();
    let mut end = 0;
    for item in items {
        end += item.len() as u32;
        packed.extend(end.to_le_bytes());
    }
    packed.extend(items.iter().flatten());
    packed
}

/// One item of what [`pack`] made.
pub fn unpack(packed: &Bytes, place: u32) -> Option<Bytes> {
    let (count, place) = (number_at(packed, 0)? as usize, place as usize);
    let start = if place == 0 { 0 } else { number_at(packed, place)? as usize };
    let end = number_at(packed, place + 1).filter(|_| place < count)? as usize;
    let item = packed.get(count.checked_add(1)?.checked_mul(4)?..)?.get(start..end)?;
    Some(packed.slice_ref(item))
}

impl<T> Shelf<T> {
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        let items = items.into_iter().map(|item| OnceLock::from(Some(Box::new(item)))).collect();
        Self { encoded: Bytes::new(), items }
    }

    pub fn open(encoded: Bytes) -> Option<Self> {
        let count = number_at(&encoded, 0).filter(|count| (*count as usize) < encoded.len() / 4)?;
        Some(Self { items: (0..count).map(|_| OnceLock::new()).collect(), encoded })
    }

    pub fn count(&self) -> u32 {
        self.items.len() as u32
    }

    /// The item, or `None` if there is none or it is damaged.
    pub fn get_with(&self, place: u32, decode: impl FnOnce(Bytes) -> Option<T>) -> Option<&T> {
        let decode = || unpack(&self.encoded, place).and_then(decode).map(Box::new);
        self.items.get(place as usize)?.get_or_init(decode).as_deref()
    }
}

impl<T: Serialize + DeserializeOwned> Shelf<T> {
    /// The item, or `None` if there is none or it is damaged.
    pub fn get(&self, place: u32) -> Option<&T> {
        self.get_with(place, |bytes| postcard::from_bytes(&bytes).ok())
    }

    /// Every item, or `None` if one is damaged.
    pub fn all(&self) -> Option<Vec<&T>> {
        (0..self.count()).map(|place| self.get(place)).collect()
    }

    pub fn encode(&self) -> Option<Vec<u8>> {
        let items: Option<Vec<_>> = self.all()?.iter().map(|item| postcard::to_stdvec(item).ok()).collect();
        Some(pack(&items?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_encoding() {
        let encoded = Shelf::of(["a", "", "ccc"].map(String::from)).encode().unwrap();
        let shelf = Shelf::<String>::open(encoded.into()).unwrap();
        assert_eq!(shelf.all().unwrap(), ["a", "", "ccc"]);
        assert_eq!(shelf.get(3), None);
    }

    #[test]
    fn a_cut_shelf_loses_items_without_panicking() {
        let encoded = Shelf::of(["a", "bb"].map(String::from)).encode().unwrap();
        for end in 0..encoded.len() {
            let cut = Shelf::<String>::open(Bytes::copy_from_slice(&encoded[..end]));
            assert!(cut.is_none_or(|shelf| shelf.all().is_none()), "cut at {end}");
        }
    }
}
