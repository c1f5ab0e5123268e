//! What DOMjudge adds to a Kattis package.

use anyhow::{Context, Result};

use super::seconds;
use crate::model::units::Time;
use crate::workflows::import::limits::TIME_RANGE;
use crate::workflows::import::package::Package;
use crate::workflows::import::source::Source;

const INI: &str = "domjudge-problem.ini";

/// The legacy format has no time limit, so DOMjudge keeps one in either of two files.
pub(super) fn time_limit(source: &Source) -> Result<Option<Time>> {
    for (file, key) in [(".timelimit", ""), (INI, "timelimit")] {
        if let Some((line, value)) = setting(source, file, key)? {
            let place = format!("{}:{line}", source.show(file));
            let limit = seconds(&value).map(Some);
            return limit.context(format!("{place}: expected {TIME_RANGE}, in seconds"));
        }
    }
    Ok(None)
}

/// Marks a package that is judged by a script which only its DOMjudge server has.
pub(super) fn refuse_scripts(source: &Source, package: &mut Package) -> Result<()> {
    // An exported package names its own output validator in this way too.
    if package.problem.programs.checker.is_some() || package.problem.programs.interactor.is_some() {
        return Ok(());
    }
    for (key, usual) in [("special_compare", "compare"), ("special_run", "run")] {
        if let Some((_, name)) = setting(source, INI, key)?.filter(|(_, name)| name != usual) {
            package.cannot_judge(format!(
                "`{key}` in {INI} names the script `{name}`, which the package does not hold"
            ));
        }
    }
    Ok(())
}

/// The line and the value of `key`, unless that is empty. A line with no `=` has the key `""`.
fn setting(source: &Source, file: &str, key: &str) -> Result<Option<(usize, String)>> {
    if !source.has_file(file) {
        return Ok(None);
    }
    Ok(source.text(file)?.lines().zip(1..).find_map(|(line, number)| {
        let (name, value) = line.split_once('=').unwrap_or(("", line));
        let value = value.split(';').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        (name.trim() == key && !value.is_empty()).then(|| (number, value.into()))
    }))
}
