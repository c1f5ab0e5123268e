//! The `constants` of `problem.yaml`, which programs and YAML files refer to as `{{name}}`.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use crate::model::Content;
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{MAX_TEXT, read_capped};
use crate::workflows::import::yaml::Node;

/// A source file with constants is held in memory. Together those files may have this many bytes.
const MAX_TOTAL_FILLED_BYTES: u64 = 16 * MAX_TEXT;

/// The constants of one package.
pub(super) struct Constants {
    /// The keys are what may stand between `{{` and `}}`: `name`, or `name.variant`.
    values: HashMap<String, String>,
}

impl Constants {
    /// Reads the map under the key `constants`. Each constant is either a scalar, or a map that has
    /// a `value` and may have variants, which are other spellings of the value.
    pub(super) fn read(constants: &Node) -> Result<Self> {
        let mut values = HashMap::new();
        for (name, constant) in constants.entries()? {
            let value_node = constant.get("value").or(constant.clone());
            let Some(value) = value_node.as_text() else {
                return Err(constant.error("expected a `value`"));
            };
            values.insert(name.to_string(), value.into());
            values.insert(format!("{name}.value"), value.into());

            // A scalar has no entries, and so no variants.
            for (variant, variant_node) in constant.entries().unwrap_or_default() {
                if let Some(text) = variant_node.as_text() {
                    values.insert(format!("{name}.{variant}"), text.into());
                }
            }
        }
        Ok(Self { values })
    }

    /// Returns `text` with each `{{name}}` replaced by the value of that constant. An unknown name
    /// stays as it is. Fails if the result grows beyond [`MAX_TEXT`] bytes.
    pub(super) fn fill(&self, text: &str) -> Result<String> {
        let mut filled = String::new();
        for piece in text.split_inclusive("}}") {
            if let Some(without_closing_braces) = piece.strip_suffix("}}")
                && let Some((text_before, name)) = without_closing_braces.rsplit_once("{{")
                && let Some(value) = self.values.get(name)
            {
                filled.push_str(text_before);
                filled.push_str(value);
            } else {
                filled.push_str(piece);
            }
            ensure!(
                filled.len() as u64 <= MAX_TEXT,
                "the file is too large after its constants are filled in"
            );
        }
        Ok(filled)
    }

    /// Replaces the constants by their values in every source file that `package` is to copy.
    pub(super) fn fill_programs(&self, package: &mut Package) -> Result<()> {
        if self.values.is_empty() {
            return Ok(());
        }

        let mut total_bytes = 0;
        for (name, content) in &mut package.files {
            let Some(text) = read_source_text(content) else {
                continue;
            };
            let filled = self.fill(&text).context(name.clone())?;
            if filled == text {
                continue;
            }

            total_bytes += filled.len() as u64;
            ensure!(
                total_bytes <= MAX_TOTAL_FILLED_BYTES,
                "{name}: the programs are too large after their constants are filled in"
            );
            *content = Content::Text(filled);
        }
        Ok(())
    }
}

/// Returns the text of `content`, if the content is a file on disk that may be source code. A file
/// that is too large to read, or is not UTF-8, is no source file.
fn read_source_text(content: &Content) -> Option<String> {
    let Content::File(path) = content else {
        return None;
    };
    let bytes = read_capped(path).ok()?;
    String::from_utf8(bytes).ok()
}
