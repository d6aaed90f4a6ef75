//! Layers that were compiled before, so that the hook need not compile the same text at every call.
//!
//! An entry is [`HEADER`], its key, a checksum of the rest, the [`Inputs`] and the encoded layer. The key
//! covers the binary, the layers beneath and the given texts. Whatever is wrong with an entry, the text is
//! compiled again, so nothing here is an error.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use rustix::fs::Access;
use serde::{Deserialize, Serialize};

use super::RealFileSystem;
use super::artifact::{MOST_BYTES, checksum};
use super::text_layer::{Text, TextLayer};
use crate::automaton::{self, Layer, Origin};
use crate::compiler::{Compiled, Source, Trust};
use crate::paths::FileSystem;

const HEADER: &[u8] = b"tollgate compiled layer 1\n";

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    /// What tells this binary from every other, whose compiler and built-in rules may differ.
    binary: [i64; 5],
}

/// The place of one layer in the cache.
pub(super) struct Entry<'c> {
    folder: &'c Path,
    file: PathBuf,
    key: blake3::Hash,
}

/// What the compiler read and said, beyond what the key and the layer hold.
#[derive(Serialize, Deserialize)]
struct Inputs {
    followed: Vec<(PathBuf, PathBuf)>,
    files: Vec<InputFile>,
    left_out: Vec<Origin>,
}

#[derive(Serialize, Deserialize)]
struct InputFile {
    name: String,
    path: PathBuf,
    hash: [u8; 32],
}

impl Cache {
    pub fn new(state_folder: &Path, binary: &Path) -> Option<Self> {
        let file = fs::metadata(binary).ok()?;
        let binary =
            [file.dev() as i64, file.ino() as i64, file.size() as i64, file.ctime(), file.ctime_nsec()];
        Some(Self { folder: state_folder.join("compiled"), binary })
    }

    /// `None` unless the user can write all of the `given` files, and so gains nothing by forging an entry.
    pub(super) fn entry(
        &self,
        given: &[Source],
        trust: Trust<'_>,
        earlier: &[&Layer],
        texts: &[Text],
    ) -> Option<Entry<'_>> {
        let paths: Vec<_> = given.iter().map(|source| source.path.as_deref()).collect::<Option<_>>()?;
        paths.iter().try_for_each(|path| rustix::fs::access(*path, Access::WRITE_OK)).ok()?;
        let confined_to = if let Trust::Untrusted { folder } = trust { Some(folder) } else { None };
        let place = postcard::to_stdvec(&(paths, confined_to)).ok()?;
        // The embedded layers differ in length, and are part of the binary.
        let loaded: Vec<_> = (0..earlier.len())
            .filter(|index| texts.iter().all(|text| text.layer != *index))
            .map(|index| {
                let layer = earlier.get(index)?;
                let bytes = layer.opened_from.as_ref()?;
                Some((index, bytes.len(), (!layer.is_embedded()).then(|| checksum(bytes))))
            })
            .collect::<Option<_>>()?;
        let written = texts.iter().map(|text| &text.sources[..]).chain([given]);
        let written: Vec<Vec<_>> = written
            .map(|sources| sources.iter().map(|source| (&source.name, &source.text)).collect())
            .collect();
        let key = blake3::hash(&postcard::to_stdvec(&(self.binary, &place, loaded, written)).ok()?);
        // Few names, so that the folder stays small without being cleared. Two layers may displace each other.
        let name = format!("{}-{:02x}", earlier.len(), checksum(&place)[0]);
        Some(Entry { folder: &self.folder, file: self.folder.join(name), key })
    }
}

impl Entry<'_> {
    /// The layer, if the entry is whole and compiling `given` would make the same. It has no expectations.
    pub fn read(&self, given: &[Source], earlier: &[&Layer]) -> Option<TextLayer> {
        let is_private = fs::metadata(self.folder).ok()?.mode() & 0o022 == 0;
        let bytes = Bytes::from(RealFileSystem.read(&self.file, MOST_BYTES).ok()?);
        let (stated, body) =
            bytes.strip_prefix(HEADER)?.strip_prefix(self.key.as_bytes())?.split_first_chunk()?;
        if !is_private || checksum(body) != *stated {
            return None;
        }
        let (inputs, layer): (Inputs, _) = postcard::take_from_bytes(body).ok()?;
        // This comes first, since a policy that is not trusted must not have other files opened.
        if !inputs.followed.iter().all(|(path, real)| path.canonicalize().is_ok_and(|now| now == *real)) {
            return None;
        }
        let sources = inputs.files.into_iter().map(|file| file.read(given)).collect::<Option<_>>()?;
        // Like an artifact, it cannot loosen the layers beneath even if it is forged.
        let layer = automaton::admit(Layer::open(&bytes.slice_ref(layer))?, earlier).ok()?;
        Some(TextLayer::new(layer, sources, inputs.left_out))
    }

    /// Keeps the layer that `compiled` has become, if it can.
    pub fn write(&self, compiled: &Compiled) -> Option<()> {
        // Built-in names gave way to it, and an entry has no room for the changed built-in layer.
        if compiled.built_in.is_some() {
            return None;
        }
        let inputs = Inputs {
            followed: compiled.followed.clone(),
            files: compiled.sources.iter().map(InputFile::new).collect::<Option<_>>()?,
            left_out: compiled.left_out.clone(),
        };
        let body = [postcard::to_stdvec(&inputs).ok()?, Layer::new(compiled.data.clone()).encode()?].concat();
        DirBuilder::new().recursive(true).mode(0o700).create(self.folder).ok()?;
        // The checksum stands in for syncing the disk, which the agent would have to wait for.
        let mut copy = tempfile::NamedTempFile::new_in(self.folder).ok()?;
        copy.write_all(&[HEADER, self.key.as_bytes(), &checksum(&body), &body].concat()).ok()?;
        copy.persist(&self.file).ok().map(drop)
    }
}

impl InputFile {
    fn new(source: &Source) -> Option<Self> {
        let hash = blake3::hash(source.text.as_bytes()).into();
        Some(Self { name: source.name.clone(), path: source.path.clone()?, hash })
    }

    /// The file, if it is unchanged. The key has vouched for those that were `given`.
    fn read(self, given: &[Source]) -> Option<Source> {
        if let Some(source) = given.iter().find(|source| source.path.as_ref() == Some(&self.path)) {
            return Some(source.clone());
        }
        let source = Source { name: self.name, ..Source::read(&self.path).ok()? };
        (blake3::hash(source.text.as_bytes()) == self.hash).then_some(source)
    }
}
