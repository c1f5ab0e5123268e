//! Where the archive of Google's coding competitions departs from the legacy format.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::data::Folder;
use crate::model::Case;
use crate::model::units::Time;
use crate::workflows::import::limits::{self, amount};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::Source;
use crate::workflows::import::yaml::Node;

/// For a problem without its statement. One case is a whole test set of many inputs.
pub const USUAL_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Whether this `problem.yaml` is from the archive. Its comments are the surest sign.
pub fn recognise(text: &str, metadata: &Node) -> bool {
    let contest = metadata.get("source").as_text().unwrap_or_default().to_lowercase();
    text.contains("best-effort conversion to problemtools")
        || text.contains("does not follow problemtools")
        || (metadata.get("author").as_text() == Some("Google")
            && ["code jam", "kick start", "farewell"].iter().any(|name| contest.contains(name)))
}

/// Each `Time limit: N seconds` of the statement, which is the only place that has any.
pub fn time_limits(source: &Source) -> Result<Vec<Time>> {
    const STATEMENT: &str = "problem_statement/problem.html";
    if !source.has_file(STATEMENT) {
        return Ok(Vec::new());
    }
    let text = source.text(STATEMENT)?.to_lowercase();
    let limits = text.split("time limit:").skip(1).filter_map(|rest| {
        let mut words = rest.split_whitespace();
        let (number, unit) = (amount(words.next()?)?, words.next()?);
        unit.starts_with("second").then(|| limits::time(number))?
    });
    Ok(limits.collect())
}

/// Gives each test set its own time limit, where the statement has one for each.
pub fn limit_test_sets(limits: &[Time], secret: &Folder, package: &mut Package) {
    if limits.len() == secret.folders.len() {
        for (test_set, &limit) in secret.folders.iter().zip(limits) {
            let prefix = format!("{}/", test_set.name);
            let cases =
                package.problem.cases.iter_mut().filter(|case| case.name.starts_with(&prefix));
            cases.for_each(|case| case.settings.time_limit = Some(limit));
        }
    } else if limits.iter().min() != limits.iter().max() {
        package.note("the statement has several time limits, and the longest was chosen");
    }
}

/// The samples of the statement, which many packages do not have under `data/`.
/// Half a sample is added to `left`.
pub fn samples(source: &Source, left: &mut BTreeSet<String>) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in source.list("problem_statement")? {
        let base = entry.path.strip_suffix("_input.txt").or(entry.path.strip_suffix("_output.txt"));
        let Some(base) = base.filter(|base| base.contains("_sample")) else { continue };
        let (input, answer) = (format!("{base}_input.txt"), format!("{base}_output.txt"));
        if !source.has_file(&input) || !source.has_file(&answer) {
            left.insert(entry.path);
        } else if entry.path == input {
            let name = format!("sample/{}", cases.len() + 1);
            cases.push(Case::new(name, source.file(&input)?, Some(source.file(&answer)?)));
        }
    }
    Ok(cases)
}
