//! A compiled layer as a file.
//!
//! The binary form is [`MAGIC`], the format version as a little-endian `u32`, a checksum of the
//! rest, and what [`Layer::encode`] makes. The readable form is one comment line with its own version and
//! the BLAKE3 hash of the rest, then the layer's data in RON. In version 2 that is a pair of the data and the
//! rules on trial; a layer without any is written in version 1.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;

use super::{Policy, PolicyError};
use crate::automaton::{Layer, LayerData};
use crate::model::Span;

/// No text starts with the first byte, and a tool that converts line endings changes the last two.
const MAGIC: &[u8] = b"\x89TOLLGATE\0\r\n";
const RON_MAGIC: &str = "// tollgate artifact ";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BINARY_VERSION: u32 = 2;
const RON_VERSION: u32 = 1;
const RON_VERSION_WITH_TRIALS: u32 = 2;
pub(super) const MOST_BYTES: u64 = 256 << 20;
const LARGE: usize = 512 << 10;

const CUT_SHORT: &str = "the artifact is cut short; compile it again";
const EMPTY: &str = "it is empty; an artifact that is cut short must be compiled again, and empty policy text \
                     needs a name that ends in .policy";
const DAMAGED: &str =
    "the artifact is damaged or cut short, as its checksum does not match; compile it again";
const MALFORMED: &str = "the artifact is malformed";

/// How [`Policy::to_artifact`] writes. Both forms load in the same way and mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArtifactForm {
    /// Loaded without a copy, and decoded only as far as requests need it.
    Binary,
    /// Text that people can read and compare.
    Ron,
}

impl Policy {
    /// The one layer that this policy adds to the built-in rules, as an artifact for [`Policy::load`].
    /// The same text gives the same bytes, wherever its files lie.
    ///
    /// It is an error if there are several layers, since each is judged apart.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// use tollgate::{ArtifactForm, Context, Decision, Policy, Request};
    ///
    /// let bytes = Policy::compile("deny run sudo")?.to_artifact(ArtifactForm::Binary)?;
    /// let context = Context::new("/work/app").with_home("/home/dev");
    /// let verdict = Policy::load(bytes)?.decide(&Request::command("sudo ls"), &context);
    /// assert_eq!(verdict.decision(), Decision::Deny);
    /// # }
    /// # Ok::<(), tollgate::PolicyError>(())
    /// ```
    pub fn to_artifact(&self, form: ArtifactForm) -> Result<Vec<u8>, PolicyError> {
        let fail = |cause: &str| PolicyError::load("cannot write an artifact", cause);
        let mut data = match self.layers() {
            [] | [_] => LayerData::default(),
            [_, layer] => layer.to_data().ok_or_else(|| fail("the policy is damaged"))?,
            _ => return Err(fail("it holds one layer, and this policy adds several")),
        };
        forget_offsets(&mut data);
        #[cfg(feature = "compiler")]
        if let Some(text) = self.texts().iter().find(|text| text.layer == 1) {
            data.files = portable_names(&text.sources);
        }
        seal(data, form).ok_or_else(|| fail("the policy cannot be encoded"))
    }
}

/// Offsets depend on line endings, and an artifact has no text for them to point into.
fn forget_offsets(data: &mut LayerData) {
    let rules = data.rules.iter_mut().chain(&mut data.trials).map(|rule| &mut rule.origin);
    let modes = data.modes.iter_mut().map(|mode| &mut mode.origin);
    let tables = data.tables.iter_mut().map(|table| &mut table.origin);
    let programs = data.programs.iter_mut().map(|program| &mut program.origin);
    rules.chain(modes).chain(tables).chain(programs).for_each(|origin| origin.span = Span::default());
}

/// Each file's path from the first one's folder, or only its name if it lies elsewhere.
#[cfg(feature = "compiler")]
fn portable_names(sources: &[crate::compiler::Source]) -> Vec<String> {
    let absolute = |source: &crate::compiler::Source| std::path::absolute(source.path.as_ref()?).ok();
    let first = sources.first().and_then(absolute);
    let name = |source| {
        let path = absolute(source)?;
        let relative = first.as_ref().and_then(|first| path.strip_prefix(first.parent()?).ok());
        Some(relative.or(path.file_name().map(Path::new))?.to_string_lossy().replace('\\', "/"))
    };
    sources.iter().map(|source| name(source).unwrap_or_else(|| source.name.clone())).collect()
}

fn seal(data: LayerData, form: ArtifactForm) -> Option<Vec<u8>> {
    Some(match form {
        ArtifactForm::Binary => {
            let body = Layer::new(data).encode()?;
            [MAGIC, &BINARY_VERSION.to_le_bytes(), &checksum(&body), &body].concat()
        }
        ArtifactForm::Ron => {
            let layout = ron::ser::PrettyConfig::new().new_line("\n").indentor("  ").depth_limit(4);
            let (version, body) = if data.trials.is_empty() {
                (RON_VERSION, ron::ser::to_string_pretty(&data, layout))
            } else {
                (RON_VERSION_WITH_TRIALS, ron::ser::to_string_pretty(&(&data, &data.trials), layout))
            };
            let body = body.ok()? + "\n";
            format!("{RON_MAGIC}{version} blake3:{}\n{body}", blake3::hash(body.as_bytes())).into_bytes()
        }
    })
}

/// It is verified at every start of a hook, and is about ten times faster than BLAKE3.
pub(super) fn checksum(body: &[u8]) -> [u8; 16] {
    twox_hash::XxHash3_128::oneshot(body).to_le_bytes()
}

/// Checks an artifact of either form, and opens its layer.
pub(super) fn open(bytes: &Bytes) -> Result<Layer, String> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let body = if let Some(rest) = bytes.strip_prefix(MAGIC) {
        let (version, rest) = rest.split_first_chunk().ok_or(CUT_SHORT)?;
        check_version(u32::from_le_bytes(*version), BINARY_VERSION)?;
        let (stated, body) = rest.split_first_chunk().ok_or(CUT_SHORT)?;
        (checksum(body) == *stated).then(|| bytes.slice_ref(body)).ok_or(DAMAGED)?
    } else if let Some(rest) = text.strip_prefix(RON_MAGIC.as_bytes()) {
        Layer::new(parse_ron(rest)?).encode().ok_or(MALFORMED)?.into()
    } else if MAGIC.starts_with(bytes) || RON_MAGIC.as_bytes().starts_with(text) {
        return Err(CUT_SHORT.to_owned());
    } else {
        return Err("it is not a tollgate artifact, or its first bytes are damaged".to_owned());
    };
    Ok(Layer::open(&body).ok_or(MALFORMED)?)
}

fn parse_ron(after_magic: &[u8]) -> Result<LayerData, String> {
    // git may check a text file out with other line endings. RON escapes those inside strings.
    let text = str::from_utf8(after_magic).map_err(|_| DAMAGED)?.replace("\r\n", "\n");
    let (header, body) = text.split_once('\n').ok_or(CUT_SHORT)?;
    let (version, checksum) = header.split_once(' ').unwrap_or((header, ""));
    let version = version.parse().map_err(|_| DAMAGED)?;
    if version != RON_VERSION {
        check_version(version, RON_VERSION_WITH_TRIALS)?;
    }
    // Editors add and remove the final newline.
    let actual = blake3::Hasher::new().update(body.trim_end().as_bytes()).update(b"\n").finalize();
    if checksum.strip_prefix("blake3:") != Some(&actual.to_hex()) {
        return Err(DAMAGED.to_owned());
    }
    let data = if version == RON_VERSION {
        ron::from_str(body)
    } else {
        ron::from_str(body).map(|(data, trials)| LayerData { trials, ..data })
    };
    data.map_err(|cause| format!("{MALFORMED}: {cause}"))
}

fn check_version(version: u32, latest: u32) -> Result<(), String> {
    match version {
        _ if version == latest => Ok(()),
        _ if version < latest => Err(DAMAGED.to_owned()),
        _ => Err(format!(
            "the artifact has format version {version}, and this tollgate reads none after {latest}; \
             upgrade tollgate, or compile the policy again"
        )),
    }
}

/// The file's bytes if it starts as an artifact, and as no policy text does.
pub(super) fn read(path: &Path) -> io::Result<Option<Bytes>> {
    // Asked before opening, because opening a pipe waits for its writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut file, mut bytes) = (File::open(path)?, Vec::with_capacity(32));
    file.by_ref().take(32).read_to_end(&mut bytes)?;
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    // An empty file may be all that is left of an artifact. Only its name can say that it is policy text.
    let is_named_text = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("policy"));
    if text.is_empty() && !is_named_text {
        return Err(io::Error::other(EMPTY));
    }
    let is_cut_ron = !text.is_empty() && RON_MAGIC.as_bytes().starts_with(text);
    if bytes.first() != MAGIC.first() && !text.starts_with(RON_MAGIC.as_bytes()) && !is_cut_ron {
        return Ok(None);
    }
    if metadata.len() > MOST_BYTES {
        return Err(io::Error::other(format!("an artifact may be at most {} MiB", MOST_BYTES >> 20)));
    }
    let length = metadata.len() as usize;
    if length >= LARGE {
        return super::huge_pages::read(bytes.as_slice().chain(file), length).map(Some);
    }
    bytes.reserve_exact(length);
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes.into()))
}
