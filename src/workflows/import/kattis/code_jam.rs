//! Where the archive of Google's coding competitions departs from the legacy format.
//!
//! Its packages state their limits only in the statement, and their custom judges do not follow the
//! format's protocol. A *test set* is Code Jam's word for a folder of `data/secret`.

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

/// The time limit of a problem whose statement is missing or states none. The limit is long because
/// one case is a whole test set of many inputs.
pub(super) const USUAL_TIME_LIMIT: Duration = Duration::from_secs(30);

/// The memory limit that almost every statement of the archive has: 1 GiB.
const USUAL_MEMORY_LIMIT: Memory = Memory(1 << 30);

const MIB_PER_GIB: f64 = 1024.0;

/// Some C++ judges use this operator before they declare it, which GCC allowed until version 12.
const VECTOR_PRINTER: &str = "ostream& operator<<(ostream& out, const vector<T>& v)";

/// Whether a package is from Google's archive. `yaml_text` is the text of its `problem.yaml`, whose
/// comments are the surest sign, and `metadata` is the same file after parsing.
pub(super) fn is_from_archive(yaml_text: &str, metadata: &Node) -> bool {
    if yaml_text.contains("best-effort conversion to problemtools")
        || yaml_text.contains("does not follow problemtools")
    {
        return true;
    }

    let source = metadata.get("source");
    let contest = source.as_text().unwrap_or_default().to_lowercase();
    let is_google_contest = ["code jam", "kick start", "farewell"]
        .iter()
        .any(|name| contest.contains(name));
    is_google_contest && metadata.get("author").as_text() == Some("Google")
}

/// Returns the HTML of the statement in lower case, or an empty string if the package has no
/// statement. The statement is the only place that has the problem's limits.
pub(super) fn read_lowercase_statement(source: &Source) -> Result<String> {
    const STATEMENT: &str = "problem_statement/problem.html";
    if !source.has_file(STATEMENT) {
        return Ok(String::new());
    }
    Ok(source.text(STATEMENT)?.to_lowercase())
}

/// A limit as the statement words it.
struct LimitInStatement<'a> {
    number: f64,
    /// The text after the number. It starts with the unit, and goes on past the end of the unit.
    text_after: &'a str,
}

/// Finds each place where `statement` has `label` and then a number, as in `memory limit: 2 gb` or
/// `time limit (for each test set): 20 seconds`.
fn find_limits<'a>(statement: &'a str, label: &str) -> Vec<LimitInStatement<'a>> {
    let texts_after_label = statement.split(label).skip(1);
    texts_after_label.filter_map(parse_limit).collect()
}

/// Parses the text after a label such as `time limit`: an optional remark in parentheses, a colon
/// and a number. Returns `None` if the text has another form.
fn parse_limit(after_label: &str) -> Option<LimitInStatement<'_>> {
    let mut rest = after_label.trim_start();
    if rest.starts_with('(') {
        let (_remark, after_remark) = rest.split_once(')')?;
        rest = after_remark;
    }
    rest = rest.strip_prefix(':')?.trim_start();

    let number_length = rest.find(|c: char| !c.is_ascii_digit() && c != '.')?;
    let (number, text_after) = rest.split_at(number_length);
    Some(LimitInStatement {
        number: amount(number)?,
        text_after: text_after.trim_start(),
    })
}

/// Returns the time limits in `statement`, which is in lower case, in their order. If a limit is
/// for each input inside a test set, `package` gets a note, since casebook times the whole set.
pub(super) fn time_limits(statement: &str, package: &mut Package) -> Vec<Time> {
    let mut time_limits = Vec::new();
    for stated in find_limits(statement, "time limit") {
        if stated.text_after.starts_with("seconds per test case") {
            package.note(
                "the statement has a time limit for each test case, but casebook applies it to \
                 a whole test set",
            );
        }
        if stated.text_after.starts_with("second")
            && let Some(limit) = limits::time(stated.number)
        {
            time_limits.push(limit);
        }
    }
    time_limits
}

/// Returns the largest memory limit in `statement`, which is in lower case, or else the usual 1 GB.
pub(super) fn memory_limit(statement: &str) -> Memory {
    let mut limits_in_mib = Vec::new();
    for stated in find_limits(statement, "memory limit") {
        if stated.text_after.starts_with("gb") {
            limits_in_mib.push(stated.number * MIB_PER_GIB);
        } else if stated.text_after.starts_with("mb") {
            limits_in_mib.push(stated.number);
        }
    }
    let largest_mib = limits_in_mib.into_iter().reduce(f64::max);
    largest_mib
        .and_then(limits::memory)
        .unwrap_or(USUAL_MEMORY_LIMIT)
}

/// Adds the custom judge to `package` as the checker. `paths` are the package's output validators.
/// The problem is marked as unsupported unless they hold one source file, that file shows how the
/// judge is called, and casebook can build the file.
pub(super) fn add_custom_judge(
    kattis: &Kattis,
    paths: &[String],
    package: &mut Package,
) -> Result<()> {
    let source = kattis.source;
    let mut files = Vec::new();
    for path in paths {
        if source.has_folder(path) {
            files.extend(source.walk(path)?);
        } else {
            files.push(path.clone());
        }
    }

    if package.problem.interactive {
        package.cannot_judge(
            "an interactive Code Jam judge generates its own cases, and its own failure looks \
             the same as a wrong answer",
        );
        return Ok(());
    }
    let [file] = files.as_slice() else {
        package.cannot_judge("its custom judge is not a single source file");
        return Ok(());
    };
    let source_code = source.text(file)?;
    let protocol = match detect_protocol(&source_code) {
        Ok(protocol) => protocol,
        Err(reason) => {
            package.cannot_judge(reason);
            return Ok(());
        }
    };
    let Some(mut judge) = judges::copy_helper(kattis, file, package)? else {
        package.cannot_build("custom judge", file);
        return Ok(());
    };

    if let Code::Source(program) = &mut judge.code {
        // The archive gives `.py3` to every source in Python 3, so `.py` means Python 2.
        if extension(file) == "py" {
            program.language = Some(PYTHON2.name.into());
        } else if source_code.contains(VECTOR_PRINTER) {
            declare_vector_printer(program, package);
        }
    }
    judge.protocol = Some(protocol);
    package.problem.programs.checker = Some(needed(judge));
    Ok(())
}

/// Adds a header that declares [`VECTOR_PRINTER`] to `package`, and makes the compiler read the
/// header before the source of `judge`. The judge then compiles with a recent GCC.
fn declare_vector_printer(judge: &mut model::Source, package: &mut Package) {
    let header = "#include <ostream>\n#include <vector>\n\
        template <typename T> std::ostream& operator<<(std::ostream&, const std::vector<T>&);\n";
    package.files.insert(
        "output_validators/printer.h".into(),
        Content::Text(header.into()),
    );
    judge.include.push("output_validators".into());
    judge.flags.push("-include".into());
    judge.flags.push("printer.h".into());
}

/// Tells from the source code of a custom judge how the judge is called and how it answers. `Err`
/// is the reason why casebook cannot use the judge.
fn detect_protocol(source_code: &str) -> Result<Protocol, &'static str> {
    if source_code.contains("#include \"recruiting/") || source_code.contains("import cocolib.") {
        return Err("its custom judge needs a library that was never published");
    }

    // A few judges write `status: VALID` or `status: INVALID` to a file, and always exit with 0.
    if source_code.contains("status: ") && source_code.contains("INVALID") {
        return Ok(Protocol::CodejamStatus);
    }

    // The usual judge takes three arguments: the input, the output and the answer.
    let takes_three_arguments = ["argv[3]", "argv[1:]", "args[2]"]
        .iter()
        .any(|expression| source_code.contains(expression));
    if takes_three_arguments {
        return Ok(Protocol::Codejam);
    }
    Err("its custom judge does not use a protocol that casebook knows")
}

/// Gives each test set its own time limit, if the statement has as many `limits` as there are test
/// sets. If the counts differ, the cases keep the problem's limit. The test sets are the folders
/// among `secret_entries`, the entries of `data/secret`.
pub(super) fn limit_test_sets(limits: &[Time], secret_entries: &[Entry], package: &mut Package) {
    let test_sets: Vec<&Entry> = secret_entries
        .iter()
        .filter(|entry| entry.is_folder)
        .collect();
    if limits.len() != test_sets.len() {
        // The problem's own limit applies, which the caller has set to the longest of the limits.
        let limits_differ = limits.iter().min() != limits.iter().max();
        if limits_differ {
            package.note("the statement has several time limits, so casebook uses the longest");
        }
        return;
    }

    for (test_set, &limit) in test_sets.iter().zip(limits) {
        let prefix = format!("secret/{}/", test_set.name);
        for case in &mut package.problem.cases {
            if case.name.starts_with(&prefix) {
                case.settings.time_limit = Some(limit);
            }
        }
    }
}

/// Returns the samples that lie beside the statement, since many packages have none under `data/`.
/// A sample's input without an output, or output without an input, is added to `unused_files`.
pub(super) fn samples_of_statement(
    source: &Source,
    unused_files: &mut BTreeSet<String>,
) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in source.list("problem_statement")? {
        let Some(base) = sample_base(&entry.path) else {
            continue;
        };
        let input_path = format!("{base}_input.txt");
        let answer_path = format!("{base}_output.txt");

        if !source.has_file(&input_path) || !source.has_file(&answer_path) {
            unused_files.insert(entry.path);
        } else if entry.path == input_path {
            // The loop meets both files of a sample, and only the input adds the case.
            let name = format!("sample/{}", cases.len() + 1);
            let input = source.file(&input_path)?;
            let answer = source.file(&answer_path)?;
            cases.push(Case::new(name, input, Some(answer)));
        }
    }
    Ok(cases)
}

/// Returns the part of `path` that the input and the output of a sample have in common. Returns
/// `None` if `path` is not a file of a sample.
fn sample_base(path: &str) -> Option<&str> {
    let base = path
        .strip_suffix("_input.txt")
        .or(path.strip_suffix("_output.txt"))?;
    if base.contains("_sample") {
        Some(base)
    } else {
        None
    }
}
