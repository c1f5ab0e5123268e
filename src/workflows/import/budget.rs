//! The limits on what one import may write.

use std::io::{self, Read, Write};

use anyhow::{Result, ensure};

/// How many files one import may write.
pub const MAX_FILES: usize = 100_000;

/// How many bytes one import may write.
const MAX_BYTES: u64 = 4 << 30;

/// Counts the files and bytes that are written, and fails when there are too many.
pub struct Budget {
    max_files: usize,
    max_bytes: u64,
    written_files: usize,
    written_bytes: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(MAX_FILES, MAX_BYTES)
    }
}

impl Budget {
    /// Returns a budget with these limits, of which nothing is spent yet.
    pub fn new(max_files: usize, max_bytes: u64) -> Self {
        Self {
            max_files,
            max_bytes,
            written_files: 0,
            written_bytes: 0,
        }
    }

    /// Fails if these totals are over the limits. What has been written already is not added.
    pub fn ensure_within_limits(&self, total_files: usize, total_bytes: u64) -> Result<()> {
        const ADVICE: &str = "which is the limit of `import`; leave out some cases";
        let max_files = self.max_files;
        ensure!(
            total_files <= max_files,
            "the package has more than {max_files} files, {ADVICE}"
        );
        let max_mib = self.max_bytes >> 20;
        ensure!(
            total_bytes <= self.max_bytes,
            "the package is larger than {max_mib} MiB, {ADVICE}"
        );
        Ok(())
    }

    /// Copies one file and counts it. Stops and fails as soon as the budget is exceeded.
    pub fn copy(&mut self, from: impl Read, to: &mut impl Write) -> Result<()> {
        self.written_files += 1;
        let remaining_bytes = self.max_bytes.saturating_sub(self.written_bytes);
        // One byte more than remains is enough to show that the file is too large.
        self.written_bytes += io::copy(&mut from.take(remaining_bytes + 1), to)?;
        self.ensure_within_limits(self.written_files, self.written_bytes)
    }
}
