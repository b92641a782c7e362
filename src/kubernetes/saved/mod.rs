//! Reads dumps and snapshots in the forms that people save them in.

mod collector;
mod folder;
mod json;
mod yaml;

use std::io::Read;

use collector::Collector;
pub use folder::Source;

use super::{DumpError, Facts};
use crate::util::input::{self, InputError};

/// What an archive has at which offset: gzip, zip, zstd, xz, bzip2 and tar.
const ARCHIVE_MARKS: [(usize, &[u8]); 6] =
    [(0, b"\x1f\x8b"), (0, b"PK\x03\x04"), (0, b"\x28\xb5\x2f\xfd"), (0, b"\xfd7zXZ"), (0, b"BZh"), (257, b"ustar")];

/// Reads one kubectl dump or snapshot.
pub fn read(bytes: impl Read) -> Result<Facts, DumpError> {
    let mut collector = Collector::default();
    collect(bytes, &mut collector)?;
    collector.into_facts()
}

fn collect(bytes: impl Read, collector: &mut Collector) -> Result<(), DumpError> {
    // The decoder's first read gives only the bytes that it looked at for a byte-order mark.
    let (mut text, mut start) = (input::decoded(bytes), Vec::new());
    text.by_ref().take(4096).read_to_end(&mut start).map_err(InputError::from)?;
    let has_mark = |(offset, mark): &(usize, &[u8])| start.get(*offset..).is_some_and(|rest| rest.starts_with(mark));
    if ARCHIVE_MARKS.iter().any(has_mark) {
        return Err(DumpError::Archive);
    }
    match start.trim_ascii_start().first() {
        None | Some(b'{' | b'[') => json::collect(std::io::BufReader::new(start.as_slice().chain(text)), collector),
        Some(_) => yaml::collect(start.as_slice().chain(text), collector),
    }
}
