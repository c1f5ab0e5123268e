//! Short fingerprints of content, which show whether that content has changed.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::num::ParseIntError;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// How many bytes of a reader are hashed at a time.
const CHUNK_SIZE: usize = 16 << 10;

/// The XXH3-64 hash of some content, which is written as 16 hexadecimal digits. Users store digests
/// in their files, so the algorithm must never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest(pub u64);

impl Digest {
    /// Returns the digest of `bytes`.
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()))
    }

    /// Returns the digest of a value's `Debug` text. Use the result only as a key in a cache,
    /// because that text may change between releases.
    pub(crate) fn of_value(value: &impl fmt::Debug) -> Self {
        Self::of(format!("{value:?}"))
    }

    /// Returns one digest of this digest and `next`, in that order.
    pub(crate) fn followed_by(self, next: Self) -> Self {
        Self::of([self.0.to_le_bytes(), next.0.to_le_bytes()].as_flattened())
    }

    /// Reads `reader` to its end, and returns the digest of its bytes.
    pub(crate) fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let mut hasher = Xxh3::new();
        let mut chunk = [0; CHUNK_SIZE];
        loop {
            let count = reader.read(&mut chunk)?;
            if count == 0 {
                return Ok(Self(hasher.digest()));
            }
            hasher.update(&chunk[..count]);
        }
    }

    /// Returns the digest of the content of the file at `path`.
    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_reader(File::open(path)?)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = ParseIntError;

    fn try_from(hex_digits: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex_digits, 16).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_xxh3() {
        assert_eq!(Digest::of("").to_string(), "2d06800538d394c2");
    }

    #[test]
    fn a_text_of_several_chunks_has_the_same_digest_from_a_reader() {
        let long_text = "casebook".repeat(10_000);
        let from_reader = Digest::of_reader(long_text.as_bytes()).unwrap();
        assert_eq!(from_reader, Digest::of(&long_text));
    }
}
