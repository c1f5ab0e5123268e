//! Reads the test folder of online-judge-tools: `NAME.in` with `NAME.out`.

use anyhow::Result;

use super::package::{Case, Package};
use super::settings::{Compare, Comparison};
use super::source::Source;

/// The folder with the cases: `test`, or the package itself.
pub fn find(source: &Source) -> Result<Option<&'static str>> {
    for folder in ["test", ""] {
        if source.list(folder)?.iter().any(|entry| !entry.is_folder && entry.name.ends_with(".in"))
        {
            return Ok(Some(folder));
        }
    }
    Ok(None)
}

/// Reads the cases in `folder`.
pub fn read(source: &Source, folder: &str) -> Result<Package> {
    let mut package = Package::new("oj");
    for entry in source.list(folder)?.iter().filter(|entry| !entry.is_folder) {
        let (Some(name), Some(base)) =
            (entry.name.strip_suffix(".in"), entry.path.strip_suffix(".in"))
        else {
            continue;
        };
        let answer = match source.optional_file(&format!("{base}.out"))? {
            None => source.optional_file(&format!("{base}.ans"))?,
            found => found,
        };
        package.cases.push(Case::new(name.into(), source.file(&entry.path)?, answer));
    }
    package.limit_time(None, Package::USUAL_TIME_LIMIT);
    package.settings.comparison = Some(Comparison::plain(Compare::Exact));
    package.note(
        "outputs are compared exactly, as `oj test` does; \
         `compare = \"tokens\"` in problem.toml would ignore whitespace",
    );
    Ok(package)
}
