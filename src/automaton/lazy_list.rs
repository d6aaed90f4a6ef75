//! Lists that cost nothing until an item is used.

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Space for decoded items is made for this many at a time, since fresh memory costs page faults.
const ROW: usize = 32;

/// A list whose items are decoded on first use.
///
/// Encoded, it is a count, that many end offsets, and the items; numbers are little-endian `u32`. To
/// serde it is a plain sequence.
#[derive(Clone, Debug)]
pub struct LazyList<T>(Items<T>);

#[derive(Clone, Debug)]
enum Items<T> {
    Decoded(Vec<T>),
    Encoded { bytes: Bytes, count: u32, rows: Box<[OnceLock<Row<T>>]> },
}

/// `None` stands for an item that is damaged.
type Row<T> = Box<[OnceLock<Option<Box<T>>>]>;

pub fn number_at(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.get(index.checked_mul(4)?..)?.first_chunk().map(|chunk| u32::from_le_bytes(*chunk))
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
pub fn unpack(packed: &Bytes, index: u32) -> Option<Bytes> {
    let (count, index) = (number_at(packed, 0)? as usize, index as usize);
    let start = if index == 0 { 0 } else { number_at(packed, index)? as usize };
    let end = number_at(packed, index + 1).filter(|_| index < count)? as usize;
    let item = packed.get(count.checked_add(1)?.checked_mul(4)?..)?.get(start..end)?;
    Some(packed.slice_ref(item))
}

impl<T> LazyList<T> {
    pub fn new(items: impl IntoIterator<Item = T>) -> Self {
        Self(Items::Decoded(items.into_iter().collect()))
    }

    pub fn open(bytes: Bytes) -> Option<Self> {
        let count = number_at(&bytes, 0).filter(|count| (*count as usize) < bytes.len() / 4)?;
        let rows = (0..(count as usize).div_ceil(ROW)).map(|_| OnceLock::new()).collect();
        Some(Self(Items::Encoded { bytes, count, rows }))
    }

    pub fn count(&self) -> u32 {
        match &self.0 {
            Items::Decoded(items) => items.len() as u32,
            Items::Encoded { count, .. } => *count,
        }
    }

    pub fn len(&self) -> usize {
        self.count() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// The item, or `None` if there is none or it is damaged.
    #[inline]
    pub fn get_with(&self, index: u32, decode: impl FnOnce(Bytes) -> Option<T>) -> Option<&T> {
        let at = index as usize;
        let (bytes, rows) = match &self.0 {
            Items::Decoded(items) => return items.get(at),
            Items::Encoded { bytes, rows, .. } => (bytes, rows),
        };
        let empty_row = || (0..ROW.min(self.len())).map(|_| OnceLock::new()).collect();
        let decode = || unpack(bytes, index).and_then(decode).map(Box::new);
        rows.get(at / ROW)?.get_or_init(empty_row).get(at % ROW)?.get_or_init(decode).as_deref()
    }
}

impl<T: DeserializeOwned> LazyList<T> {
    /// The item, or `None` if there is none or it is damaged.
    pub fn get(&self, index: u32) -> Option<&T> {
        self.get_with(index, |bytes| postcard::from_bytes(&bytes).ok())
    }

    /// Every item, or `None` if one is damaged.
    pub fn all(&self) -> Option<Vec<&T>> {
        (0..self.count()).map(|index| self.get(index)).collect()
    }

    /// The items, without any that is damaged. Use [`LazyList::all`] unless the list is known to be whole.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { list: self, indexes: 0..self.count() }
    }
}

impl<T: Serialize + DeserializeOwned> LazyList<T> {
    pub fn encode(&self) -> Option<Vec<u8>> {
        let items: Option<Vec<_>> = self.all()?.iter().map(|item| postcard::to_stdvec(item).ok()).collect();
        Some(pack(&items?))
    }
}

impl<T> Default for LazyList<T> {
    fn default() -> Self {
        Self::new([])
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for LazyList<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all().ok_or_else(|| serde::ser::Error::custom("an item is damaged"))?.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for LazyList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::new)
    }
}

#[derive(Clone)]
pub struct Iter<'s, T> {
    list: &'s LazyList<T>,
    indexes: Range<u32>,
}

impl<'s, T: DeserializeOwned> Iterator for Iter<'s, T> {
    type Item = &'s T;

    fn next(&mut self) -> Option<&'s T> {
        self.indexes.find_map(|index| self.list.get(index))
    }
}

impl<'s, T: DeserializeOwned> IntoIterator for &'s LazyList<T> {
    type Item = &'s T;
    type IntoIter = Iter<'s, T>;

    fn into_iter(self) -> Iter<'s, T> {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_encoding() {
        let encoded = LazyList::new(["a", "", "ccc"].map(String::from)).encode().unwrap();
        let list = LazyList::<String>::open(encoded.into()).unwrap();
        assert_eq!(list.all().unwrap(), ["a", "", "ccc"]);
        assert_eq!(list.get(3), None);
    }

    #[test]
    fn every_row_holds_its_own_items() {
        for count in [ROW - 1, ROW, ROW + 1, 3 * ROW].map(|count| count as u32) {
            let list = LazyList::<u32>::open(LazyList::new(0..count).encode().unwrap().into()).unwrap();
            assert!(list.iter().copied().eq(0..count));
            assert_eq!(list.get(count), None);
        }
    }

    #[test]
    fn a_cut_list_loses_items_without_panicking() {
        let encoded = LazyList::new(["a", "bb"].map(String::from)).encode().unwrap();
        for end in 0..encoded.len() {
            let cut = LazyList::<String>::open(Bytes::copy_from_slice(&encoded[..end]));
            assert!(cut.is_none_or(|list| list.all().is_none()), "cut at {end}");
        }
    }
}
