//! Tells whether some files still have the same bytes, and reads them as seldom as it can.
//!
//! The *stamp* of a file is its size, its number and its times. Any change to the file changes its
//! stamp, with one exception: a second change within the same tick of the file system's clock. So a
//! stamp is trusted only if it is *settled*, which means that its tick was over when it was taken.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::support::{Digest, os};

/// The longest tick of a file system that keeps fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(20);

/// The longest tick of a file system that keeps only whole seconds.
const COARSE_TICK: Duration = Duration::from_millis(2020);

/// With little effort, files are read only if there are at most this many, with at most this many
/// bytes in all.
const MAX_FILES_TO_READ: usize = 100;
const MAX_BYTES_TO_READ: u64 = 1 << 20;

/// How much work it is worth to recognise files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// The run only records, which must cost it almost nothing.
    Light,
    /// The user has asked for passes to be reused.
    Thorough,
}

/// The state of some files at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// Two snapshots have the same identity only if their files had the same bytes. It is the
    /// digest of those bytes, or else of the settled stamps.
    pub identity: Digest,
    /// The digest of the files' stamps.
    pub stamps: Digest,
    is_settled: bool,
}

/// The stamps of some files, which may be missing.
struct Stamps {
    digest: Digest,
    is_settled: bool,
    total_len: u64,
}

impl Snapshot {
    /// Returns the present state of `files`. They are not read if `earlier` has their stamps.
    /// Returns `None` if the state cannot be told, as for a device or a file that is being written.
    pub(super) fn take(files: &[PathBuf], earlier: Option<Self>, effort: Effort) -> Option<Self> {
        let stamps = Stamps::take(files)?;
        if let Some(earlier) = earlier
            && earlier.is_settled
            && earlier.stamps == stamps.digest
        {
            return Some(earlier);
        }

        let is_small = files.len() <= MAX_FILES_TO_READ && stamps.total_len <= MAX_BYTES_TO_READ;
        let identity = if is_small || effort == Effort::Thorough {
            let contents = digest_of_contents(files);
            // The bytes belong to these stamps only if no file changed while it was read.
            if Stamps::take(files)?.digest != stamps.digest {
                return None;
            }
            contents
        } else if stamps.is_settled {
            stamps.digest
        } else {
            return None;
        };
        Some(Self {
            identity,
            stamps: stamps.digest,
            is_settled: stamps.is_settled,
        })
    }
}

impl Stamps {
    /// Returns `None` if one of `files` is something other than a regular file.
    fn take(files: &[PathBuf]) -> Option<Self> {
        let now = SystemTime::now();
        let mut stamps = Self {
            digest: Digest::default(),
            is_settled: true,
            total_len: 0,
        };
        for file in files {
            let Ok(metadata) = fs::metadata(file) else {
                stamps.digest = stamps.digest.followed_by(Digest::default());
                continue;
            };
            if !metadata.is_file() {
                return None;
            }
            stamps.digest = stamps.digest.followed_by(stamp(file, &metadata));
            stamps.is_settled &= is_tick_over(os::changed_at(file, &metadata), now);
            stamps.total_len += metadata.len();
        }
        Some(stamps)
    }
}

/// Returns the stamp of the file or the folder at `path`, or `None` if there is none.
pub(super) fn stamp_at(path: &Path) -> Option<Digest> {
    Some(stamp(path, &fs::metadata(path).ok()?))
}

fn stamp(path: &Path, metadata: &Metadata) -> Digest {
    let modified_at = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let numbers = [
        metadata.len(),
        os::file_number(metadata),
        since_epoch(os::changed_at(path, metadata)).as_nanos() as u64,
        since_epoch(modified_at).as_nanos() as u64,
    ];
    Digest::of(numbers.map(u64::to_le_bytes).as_flattened())
}

/// Whether a change at `now` is certain to get a later time than `changed_at`.
fn is_tick_over(changed_at: SystemTime, now: SystemTime) -> bool {
    let tick = if since_epoch(changed_at).subsec_nanos() == 0 {
        COARSE_TICK
    } else {
        FINE_TICK
    };
    now.duration_since(changed_at).is_ok_and(|age| age > tick)
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
}

/// Returns one digest of the bytes of all `files`. A file that cannot be read differs from every
/// file that can.
fn digest_of_contents(files: &[PathBuf]) -> Digest {
    let mut digest = Digest::default();
    for file in files {
        digest = digest.followed_by(Digest::of_file(file).unwrap_or_default());
    }
    digest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_settled_once_its_tick_is_over() {
        let at = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        assert!(!is_tick_over(at(5001), at(5011)));
        assert!(is_tick_over(at(5001), at(5101)));
        assert!(!is_tick_over(at(5000), at(6900)));
        assert!(is_tick_over(at(5000), at(7100)));
        assert!(!is_tick_over(at(9001), at(5000)));
    }

    #[test]
    fn only_a_settled_stamp_saves_reading_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let files = [folder.path().join("1.in")];
        fs::write(&files[0], "1 2").unwrap();
        let present = Snapshot::take(&files, None, Effort::Light).unwrap();

        let identity_after = |is_settled| {
            let earlier = Snapshot {
                identity: Digest(7),
                is_settled,
                ..present
            };
            let snapshot = Snapshot::take(&files, Some(earlier), Effort::Light);
            snapshot.unwrap().identity
        };
        assert_eq!(identity_after(true), Digest(7));
        assert_eq!(identity_after(false), present.identity);
    }
}
