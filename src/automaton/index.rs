//! A hash table that is searched in its encoded form, so loading it costs nothing.
//!
//! It keeps hashes, not keys. A collision only adds a candidate, which the caller checks anyway.

use bytes::Bytes;

use super::lazy_list::number_at;

const SPARSE_BUCKETS: usize = 16_384;

/// A hash that grows piece by piece, so that all prefixes of a path cost one pass. It is FNV-1a, and
/// part of the artifact format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u32);

impl Key {
    pub const fn new(space: u8) -> Self {
        Self(0x811c_9dc5).with_byte(space)
    }

    pub const fn with_byte(self, byte: u8) -> Self {
        Self((self.0 ^ byte as u32).wrapping_mul(0x0100_0193))
    }

    #[inline]
    pub fn with(self, piece: &str) -> Self {
        piece.bytes().fold(self, Self::with_byte).with_byte(0xff)
    }

    pub fn hash(self) -> u32 {
        self.0 ^ (self.0 >> 15)
    }
}

/// Encoded as `u32`s: the number of buckets, where each starts and the last ends, then pairs of a hash
/// and an id.
#[derive(Clone, Debug)]
pub struct Index {
    encoded: Bytes,
    buckets: usize,
}

impl Index {
    pub fn new(entries: &[(Key, u32)]) -> Self {
        // Most look-ups find nothing, and an empty bucket says so soonest. A large index stays compact.
        let buckets = (entries.len() * 8).min(SPARSE_BUCKETS).max(entries.len() / 2).next_power_of_two();
        let bucket = |hash: u32| hash as usize & (buckets - 1);
        // With the bucket's bits rotated to the top, one number sorts by bucket, then hash, then id.
        let bits = buckets.trailing_zeros();
        let joined = |(key, id): &(Key, u32)| u64::from(key.hash().rotate_right(bits)) << 32 | u64::from(*id);
        let hash = |pair: &u64| ((pair >> 32) as u32).rotate_left(bits);
        let mut pairs: Vec<u64> = entries.iter().map(joined).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut numbers = Vec::with_capacity(buckets + 2 + pairs.len() * 2);
        numbers.push((buckets as u32).to_le_bytes());
        for (place, pair) in (0_u32..).zip(&pairs) {
            // The empty buckets before this pair's start here too.
            numbers.resize(numbers.len().max(bucket(hash(pair)) + 2), place.to_le_bytes());
        }
        numbers.resize(buckets + 2, (pairs.len() as u32).to_le_bytes());
        numbers.extend(pairs.iter().flat_map(|pair| [hash(pair), *pair as u32].map(u32::to_le_bytes)));
        let encoded = numbers.into_flattened();
        Self { encoded: encoded.into(), buckets }
    }

    pub fn open(encoded: Bytes) -> Option<Self> {
        let buckets = number_at(&encoded, 0).filter(|buckets| buckets.is_power_of_two())? as usize;
        let pairs = number_at(&encoded, buckets + 1)? as u64;
        (encoded.len() as u64 == (buckets as u64 + 2) * 4 + pairs * 8).then_some(Self { encoded, buckets })
    }

    pub fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// The ids under `key`, in rising order, and rarely some others.
    #[inline]
    pub fn get(&self, key: Key) -> impl Iterator<Item = u32> + '_ {
        self.pairs_of(key.hash()).iter().map(|pair| (u64::from_le_bytes(*pair) >> 32) as u32)
    }

    #[inline]
    fn pairs_of(&self, hash: u32) -> &[[u8; 8]] {
        let bucket = hash as usize & (self.buckets - 1);
        let bounds = self
            .encoded
            .get((bucket + 1) * 4..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |bounds| u64::from_le_bytes(*bounds));
        let (start, end) = (bounds as u32 as usize, (bounds >> 32) as usize);
        if start == end { &[] } else { self.search(start..end, hash) }
    }

    fn search(&self, bucket: std::ops::Range<usize>, hash: u32) -> &[[u8; 8]] {
        let pairs = self.encoded.get((self.buckets + 2) * 4..).unwrap_or_default().as_chunks::<8>().0;
        let hash_of = |pair: &[u8; 8]| u64::from_le_bytes(*pair) as u32;
        let pairs = pairs.get(bucket).unwrap_or_default();
        // A bucket seldom holds two hashes, however many ids there are under one.
        match (pairs.first().map(hash_of), pairs.last().map(hash_of)) {
            (Some(first), Some(last)) if hash < first || hash > last => &[],
            (first, last) if first == last => pairs,
            _ => {
                let start = pairs.partition_point(|pair| hash_of(pair) < hash);
                pairs.get(start..pairs.partition_point(|pair| hash_of(pair) <= hash)).unwrap_or_default()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_is_found_under_its_key() {
        let key = |id: u32| Key::new(b'x').with(&(id % 100).to_string());
        let entries: Vec<_> = (0..300).map(|id| (key(id), id)).collect();
        let index = Index::open(Bytes::copy_from_slice(Index::new(&entries).encoded())).unwrap();
        for id in 0..100 {
            assert_eq!(index.get(key(id)).collect::<Vec<_>>(), [id, id + 100, id + 200]);
        }
        assert_eq!(index.get(Key::new(b'y')).count(), 0);
        assert_eq!(Index::new(&[]).get(key(1)).count(), 0);
    }
}
