//! Writes the probes into the cache. A probe is a few lines of code that an outside program links
//! or loads. It tells casebook why the program dies, which the program's own output cannot prove.

use std::path::PathBuf;

use anyhow::Result;

use super::{Builder, built_in_languages};
use crate::support::Digest;
use crate::support::files::create_if_absent;

/// The source file of a probe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Probe {
    pub file_name: &'static str,
    pub text: &'static str,
}

/// The C source that the placeholder `{probe}` stands for. Any language can link it in.
const NATIVE_PROBE: Probe = Probe {
    file_name: "refusal.c",
    text: include_str!("probes/refusal.c"),
};

impl Builder<'_> {
    /// Writes each probe that the cache does not have yet. A probe is code that an outside program
    /// links or loads, and that tells casebook why the program dies. Returns the path of the probe
    /// in C. The probes of the languages lie in the same folder.
    pub(super) fn write_probes(&self) -> Result<PathBuf> {
        let mut probes = vec![NATIVE_PROBE];
        for language in built_in_languages() {
            if let Some(probe) = language.probe
                && !probes.contains(&probe)
            {
                probes.push(probe);
            }
        }

        // The folder is named after its content, so a file that is already there is current.
        let folder_name = format!("probes-{}", Digest::of_value(&probes));
        let folder = self.archive.cache.join(folder_name);
        for probe in probes {
            let path = folder.join(probe.file_name);
            if !path.exists() {
                create_if_absent(&path, probe.text.as_bytes())?;
            }
        }
        Ok(folder.join(NATIVE_PROBE.file_name))
    }
}
