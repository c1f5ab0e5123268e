//! The cap on what one import may write.

use std::io::{self, Read, Write};

use anyhow::{Result, ensure};

/// How many files one import may write.
pub const MAX_FILES: usize = 100_000;

/// Counts the files and bytes written, and fails when there are too many.
pub struct Budget {
    max_files: usize,
    max_bytes: u64,
    files: usize,
    bytes: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(MAX_FILES, 4 << 30)
    }
}

impl Budget {
    /// A budget of which nothing is spent.
    pub fn new(max_files: usize, max_bytes: u64) -> Self {
        Self {
            max_files,
            max_bytes,
            files: 0,
            bytes: 0,
        }
    }

    /// Fails if these totals are over the budget.
    pub fn check(&self, files: usize, bytes: u64) -> Result<()> {
        const CURE: &str = "which is the most that `import` takes; leave out some cases";
        let (max_files, max_mib) = (self.max_files, self.max_bytes >> 20);
        ensure!(
            files <= max_files,
            "the package has more than {max_files} files, {CURE}"
        );
        ensure!(
            bytes <= self.max_bytes,
            "the package holds more than {max_mib} MiB, {CURE}"
        );
        Ok(())
    }

    /// Copies one file, and stops as soon as it is over the budget.
    pub fn copy(&mut self, from: impl Read, to: &mut impl Write) -> Result<()> {
        self.files += 1;
        self.bytes += io::copy(
            &mut from.take(self.max_bytes.saturating_sub(self.bytes) + 1),
            to,
        )?;
        self.check(self.files, self.bytes)
    }
}
