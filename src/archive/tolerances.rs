//! Finds tolerances that are so large that they are most likely mistakes.

use serde::Deserialize;
use toml::Spanned;

use super::toml_file::TomlFile;
use crate::model::Tolerance;
use crate::model::units::ErrorBound;
use crate::support::Diagnostic;

/// The tolerances in one table of `runner.toml` or `problem.toml`, and the tables inside it. Unlike
/// the tables of the schema, this one knows where each tolerance stands in the file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ToleranceTable {
    tolerance: Option<Spanned<ErrorBound>>,
    relative_tolerance: Option<Spanned<ErrorBound>>,
    absolute_tolerance: Option<Spanned<ErrorBound>>,
    defaults: Option<Box<ToleranceTable>>,
    group: Vec<ToleranceTable>,
    case: Vec<ToleranceTable>,
}

/// Returns a warning for each tolerance in `file` that is too large. The file must be known to be
/// valid.
///
/// This parses the file a second time, which is slow for a large file. Most files state no
/// tolerance, so call this only for a file that does.
pub(super) fn warn_if_too_large(file: &TomlFile) -> Vec<Diagnostic> {
    let top_level: ToleranceTable = file.parse().unwrap_or_default();

    let mut warnings = top_level.warnings(file);
    if let Some(defaults) = &top_level.defaults {
        warnings.extend(defaults.warnings(file));
    }
    for table in top_level.group.iter().chain(&top_level.case) {
        warnings.extend(table.warnings(file));
    }
    warnings
}

impl ToleranceTable {
    /// Returns a warning for each tolerance that is too large, directly in this table of `file`.
    fn warnings(&self, file: &TomlFile) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut check = |key: &Spanned<ErrorBound>, tolerance: Tolerance| {
            if let Some(message) = tolerance.typo_warning() {
                warnings.push(file.place_of(key).diagnostic(message));
            }
        };

        let relative_keys = [&self.tolerance, &self.relative_tolerance];
        for key in relative_keys.into_iter().flatten() {
            let ErrorBound(bound) = *key.get_ref();
            let tolerance = Tolerance {
                absolute: bound,
                relative: bound,
            };
            check(key, tolerance);
        }
        if let Some(key) = &self.absolute_tolerance {
            let ErrorBound(bound) = *key.get_ref();
            let tolerance = Tolerance {
                absolute: bound,
                relative: None,
            };
            check(key, tolerance);
        }
        warnings
    }
}
