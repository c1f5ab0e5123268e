//! Saves a new case, never over an existing one.

use anyhow::{Result, ensure};

use super::layout::is_clutter;
use super::problem::Problem;
use crate::execute::Blob;
use crate::files::create_new;
use crate::text;

impl Problem {
    /// Saves a case as `FOLDER/N` with the first free number, and returns its name.
    pub(crate) fn save_numbered(
        &self,
        folder: &str,
        input: &Blob,
        answer: Option<&Blob>,
    ) -> Result<String> {
        let mut number = 1;
        loop {
            let name = format!("{folder}/{number}");
            if self.save(&name, input, answer)? {
                return Ok(name);
            }
            number += 1;
        }
    }

    /// Saves a case under this name. False, with nothing changed, if the name is taken.
    pub(crate) fn save(&self, name: &str, input: &Blob, answer: Option<&Blob>) -> Result<bool> {
        ensure!(
            name.split('/').all(|part| !part.is_empty() && !is_clutter(part)),
            "`{}` cannot name a case; use a relative path in which no part looks hidden or like a backup",
            text::escape(name)
        );
        let file = |extension: &str| self.folder.join(format!("{name}.{extension}"));
        let taken = self.cases.iter().any(|case| case.name == name)
            || ["ans", "out"].iter().any(|extension| file(extension).symlink_metadata().is_ok());
        if taken || !create_new(&file("in"), input.reader())? {
            return Ok(false);
        }
        if let Some(Err(error)) = answer.map(|answer| create_new(&file("ans"), answer.reader())) {
            let _ = std::fs::remove_file(file("in"));
            return Err(error);
        }
        Ok(true)
    }
}
