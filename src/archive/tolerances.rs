//! Finds tolerances that are so large that they are most likely slips.

use serde::Deserialize;
use toml::Spanned;

use super::toml_file::TomlFile;
use crate::model::Tolerance;
use crate::model::units::ErrorBound;
use crate::support::Diagnostic;

/// The tolerances of one table of `runner.toml` or `problem.toml`, and the tables inside it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Table {
    tolerance: Option<Spanned<ErrorBound>>,
    relative_tolerance: Option<Spanned<ErrorBound>>,
    absolute_tolerance: Option<Spanned<ErrorBound>>,
    defaults: Option<Box<Table>>,
    group: Vec<Table>,
    case: Vec<Table>,
}

/// A warning for each such key in a file that is otherwise known to be valid.
pub(super) fn slips_in(file: &TomlFile) -> Vec<Diagnostic> {
    // Most files have no such key, and a second parse of a large one takes time.
    if !file.text.contains("tolerance") {
        return Vec::new();
    }
    let top: Table = file.parse().unwrap_or_default();
    let tables = [&top]
        .into_iter()
        .chain(top.defaults.as_deref())
        .chain(&top.group)
        .chain(&top.case);
    let mut warnings = Vec::new();
    for table in tables {
        let keys = [
            (&table.tolerance, true),
            (&table.relative_tolerance, true),
            (&table.absolute_tolerance, false),
        ];
        for (key, is_relative) in keys {
            let Some(key) = key else { continue };
            let mut tolerance = Tolerance {
                absolute: key.get_ref().0,
                relative: None,
            };
            if is_relative {
                tolerance.relative = tolerance.absolute;
            }
            warnings.extend(
                tolerance
                    .slip()
                    .map(|slip| file.place(key.span().start).says(slip)),
            );
        }
    }
    warnings
}
