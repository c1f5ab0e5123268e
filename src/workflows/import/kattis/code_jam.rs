//! Where the archive of Google's coding competitions departs from the legacy format.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::{Kattis, judges};
use crate::build::PYTHON2;
use crate::model::units::{Memory, Time};
use crate::model::{self, Case, Code, Content, Protocol};
use crate::workflows::import::limits::{self, amount};
use crate::workflows::import::names::extension;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::needed;
use crate::workflows::import::source::{Entry, Source};
use crate::workflows::import::yaml::Node;

/// For a problem without its statement. One case is a whole test set of many inputs.
pub const USUAL_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Whether this `problem.yaml` is from the archive. Its comments are the surest sign.
pub fn recognise(text: &str, metadata: &Node) -> bool {
    let contest = metadata
        .get("source")
        .as_text()
        .unwrap_or_default()
        .to_lowercase();
    text.contains("best-effort conversion to problemtools")
        || text.contains("does not follow problemtools")
        || (metadata.get("author").as_text() == Some("Google")
            && ["code jam", "kick start", "farewell"]
                .iter()
                .any(|name| contest.contains(name)))
}

/// The statement in lower case, which is the only place that has any limits.
pub fn statement(source: &Source) -> Result<String> {
    const STATEMENT: &str = "problem_statement/problem.html";
    Ok(if source.has_file(STATEMENT) {
        source.text(STATEMENT)?.to_lowercase()
    } else {
        String::new()
    })
}

/// The number and what follows it, in each `NAME: 2 GB` or `NAME (for each test set): 20 seconds`.
fn stated<'a>(statement: &'a str, name: &'a str) -> impl Iterator<Item = (f64, &'a str)> {
    statement.split(name).skip(1).filter_map(|rest| {
        let rest = rest.trim_start();
        let rest = if rest.starts_with('(') {
            rest.split_once(')')?.1
        } else {
            rest
        };
        let rest = rest.strip_prefix(':')?.trim_start();
        let (number, unit) =
            rest.split_at(rest.find(|it: char| !it.is_ascii_digit() && it != '.')?);
        Some((amount(number)?, unit.trim_start()))
    })
}

pub fn time_limits(statement: &str, package: &mut Package) -> Vec<Time> {
    let all =
        Vec::from_iter(stated(statement, "time limit").filter(|it| it.1.starts_with("second")));
    if all
        .iter()
        .any(|it| it.1.starts_with("seconds per test case"))
    {
        package.note("the statement has a time limit for each test case, and here it is for a whole test set");
    }
    all.into_iter()
        .filter_map(|it| limits::time(it.0))
        .collect()
}

/// The largest that is stated, or else the usual 1 GB.
pub fn memory_limit(statement: &str) -> Memory {
    let mib =
        stated(statement, "memory limit").filter_map(|(number, unit)| match unit.get(..2)? {
            "gb" => Some(number * 1024.0),
            "mb" => Some(number),
            _ => None,
        });
    mib.reduce(f64::max)
        .and_then(limits::memory)
        .unwrap_or(Memory(1 << 30))
}

/// Takes the custom judge at one of `paths`, if its source shows which convention it has.
pub fn judge(kattis: &Kattis, paths: &[String], package: &mut Package) -> Result<()> {
    let (source, mut files) = (kattis.source, Vec::new());
    for path in paths {
        files.extend(if source.has_folder(path) {
            source.walk(path)?
        } else {
            vec![path.clone()]
        });
    }
    let protocol = match &files[..] {
        _ if package.problem.interactive => {
            Err("an interactive judge of Code Jam makes its own cases, and fails and rejects alike")
        }
        [file] => convention(&source.text(file)?),
        _ => Err("its custom judge is not one source file"),
    };
    match protocol {
        Ok(protocol) => match judges::judge(kattis, &files[0], package)?.map(needed) {
            Some(mut judge) => {
                if let Code::Source(program) = &mut judge.code {
                    // The archive calls each source in Python 3 `.py3`.
                    if extension(&files[0]) == "py" {
                        program.language = Some(PYTHON2.name.into());
                    } else if source.text(&files[0])?.contains(LATE_PRINTER) {
                        declare_printer(program, package);
                    }
                }
                judge.protocol = Some(protocol);
                package.problem.programs.checker = Some(judge);
            }
            None => package.cannot_build("custom judge", &files[0]),
        },
        Err(why) => package.cannot_judge(why),
    }
    Ok(())
}

/// Some judges use this before they declare it, which GCC let pass until version 12.
const LATE_PRINTER: &str = "ostream& operator<<(ostream& out, const vector<T>& v)";

fn declare_printer(judge: &mut model::Source, package: &mut Package) {
    let text = "#include <ostream>\n#include <vector>\n\
        template <typename T> std::ostream& operator<<(std::ostream&, const std::vector<T>&);\n";
    package.files.insert(
        "output_validators/printer.h".into(),
        Content::Text(text.into()),
    );
    judge.include.push("output_validators".into());
    judge
        .flags
        .extend(["-include", "printer.h"].map(String::from));
}

fn convention(judge: &str) -> Result<Protocol, &'static str> {
    let has = |text| judge.contains(text);
    if has("#include \"recruiting/") || has("import cocolib.") {
        Err("its custom judge needs a library that was never published")
    } else if has("status: ") && has("INVALID") {
        Ok(Protocol::CodejamStatus)
    } else if ["argv[3]", "argv[1:]", "args[2]"].into_iter().any(has) {
        Ok(Protocol::Codejam)
    } else {
        Err("its custom judge follows no convention that casebook knows")
    }
}

/// Gives each test set its own time limit, where the statement has one for each.
pub fn limit_test_sets(limits: &[Time], secret: &[Entry], package: &mut Package) {
    let test_sets = Vec::from_iter(secret.iter().filter(|it| it.is_folder));
    if limits.len() == test_sets.len() {
        for (test_set, &limit) in test_sets.iter().zip(limits) {
            let prefix = format!("secret/{}/", test_set.name);
            let cases = package
                .problem
                .cases
                .iter_mut()
                .filter(|case| case.name.starts_with(&prefix));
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
        let base = entry
            .path
            .strip_suffix("_input.txt")
            .or(entry.path.strip_suffix("_output.txt"));
        let Some(base) = base.filter(|base| base.contains("_sample")) else {
            continue;
        };
        let (input, answer) = (format!("{base}_input.txt"), format!("{base}_output.txt"));
        if !source.has_file(&input) || !source.has_file(&answer) {
            left.insert(entry.path);
        } else if entry.path == input {
            let name = format!("sample/{}", cases.len() + 1);
            cases.push(Case::new(
                name,
                source.file(&input)?,
                Some(source.file(&answer)?),
            ));
        }
    }
    Ok(cases)
}
