//! Reading a large artifact. `benches/shortcuts.rs` measures what this gains.

use std::io::{self, Read};

use bytes::Bytes;

/// Reads into huge pages where the system has them, since small ones cost more to set up than to fill.
/// The file itself is not mapped, because it could then change after its checksum was verified.
pub fn read(mut file: impl Read, length: usize) -> io::Result<Bytes> {
    const HUGE_PAGE: usize = 2 << 20;
    let mut memory = memmap2::MmapMut::map_anon(length.next_multiple_of(HUGE_PAGE))?;
    // Only advice: without it the memory works all the same.
    #[cfg(target_os = "linux")]
    let _: io::Result<()> = memory.advise(memmap2::Advice::HugePage);
    file.read_exact(memory.get_mut(..length).unwrap_or_default())?;
    Ok(Bytes::from_owner(memory).slice(..length))
}
