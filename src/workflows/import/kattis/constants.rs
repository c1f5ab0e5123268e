//! The `constants` of `problem.yaml`, which programs and settings use as `{{name}}`.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use crate::model::Content;
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{MAX_TEXT, read_capped};
use crate::workflows::import::yaml::Node;

/// The value of each `name` and `name.variant`.
pub struct Constants(HashMap<String, String>);

impl Constants {
    /// Reads the map under `constants`.
    pub fn read(constants: &Node) -> Result<Self> {
        let mut values = HashMap::new();
        for (name, constant) in constants.entries()? {
            let value = constant.get("value").or(constant.clone());
            let value = value
                .as_text()
                .ok_or_else(|| constant.error("expected a `value`"))?;
            values.insert(name.to_string(), value.into());
            values.insert(format!("{name}.value"), value.into());
            for (variant, value) in constant.entries().unwrap_or_default() {
                values.extend(
                    value
                        .as_text()
                        .map(|text| (format!("{name}.{variant}"), text.into())),
                );
            }
        }
        Ok(Self(values))
    }

    /// `text` with each known constant replaced by its value.
    pub fn fill(&self, text: &str) -> Result<String> {
        let mut filled = String::new();
        for piece in text.split_inclusive("}}") {
            let found = piece
                .strip_suffix("}}")
                .and_then(|piece| piece.rsplit_once("{{"));
            match found.and_then(|(before, name)| Some((before, self.0.get(name)?))) {
                Some((before, value)) => filled.extend([before, value]),
                None => filled += piece,
            }
            ensure!(
                filled.len() as u64 <= MAX_TEXT,
                "its constants make it too large"
            );
        }
        Ok(filled)
    }

    /// Fills in the constants of every source file in `package`.
    pub fn fill_programs(&self, package: &mut Package) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut total = 0;
        for (name, content) in &mut package.files {
            // What is too large to read, or is not text, is no source file.
            if let Content::File(file) = content
                && let Ok(bytes) = read_capped(file)
                && let Ok(text) = String::from_utf8(bytes)
                && let filled = self.fill(&text).context(name.clone())?
                && filled != text
            {
                total += filled.len() as u64;
                ensure!(total <= 16 * MAX_TEXT, "{name}: the programs are too large");
                *content = Content::Text(filled);
            }
        }
        Ok(())
    }
}
