//! Reads a task in the Italian format of CMS and task-maker, once its cases have been generated.

mod programs;
mod scheme;

use anyhow::{Result, ensure};

use self::scheme::ScoringScheme;
use super::importer::{Importer, InErrors, InHelp, Reader};
use super::limits::{self, SIZE_RANGE, TIME_RANGE};
use super::package::Package;
use super::source::Source;
use super::unused_files;
use super::yaml::{self, Node};
use crate::model::Case;

const FORMAT: &str = "CMS";
const DESCRIPTION_FILE: &str = "task.yaml";

/// The keys that `task.yaml` may have, whether or not casebook uses them.
const KNOWN_KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit \
    infile outfile output_only score_type score_type_parameters total_value n_input \
    public_testcases risultati primary_language score_mode score_precision feedback_level \
    token_mode token_max_number token_min_interval token_gen_initial token_gen_number \
    token_gen_interval token_gen_max max_submission_number max_user_test_number \
    min_submission_interval min_user_test_interval num_processes user_io difficulty syllabuslevel";

inventory::submit! {
    Importer {
        name: FORMAT,
        readers: &[Reader::DescribedFolder { file: DESCRIPTION_FILE, read }],
        wins_over: &["Library Checker"],
        in_errors: InErrors::FolderWith("task.yaml (CMS)"),
        in_help: InHelp::PackagesOf(FORMAT),
    }
}

/// Reads the CMS task in `source`. Several keys of `task.yaml` have an Italian name too.
fn read(source: &Source) -> Result<Package> {
    let text = source.text(DESCRIPTION_FILE)?;
    let task = yaml::parse(&text, &source.display_path(DESCRIPTION_FILE))?;
    let mut package = Package::new(FORMAT);
    task.note_ignored_keys(KNOWN_KEYS, &mut package);

    let title = task.get("title").or(task.get("nome"));
    package.problem.title = title.as_text().map(String::from);
    read_limits(&task, &mut package)?;

    package.problem.settings.raw_files = Some(true);
    let input_file = solution_file(&task, "infile", "input.txt", &mut package);
    let output_file = solution_file(&task, "outfile", "output.txt", &mut package);
    package.use_files(input_file.as_deref(), output_file.as_deref());

    if let Some(output_only) = task.get("output_only").as_text()
        && output_only.eq_ignore_ascii_case("true")
    {
        package.cannot_judge("output-only tasks, which run no solution, are not supported");
    }

    programs::read_checker(source, &mut package)?;
    read_cases(source, &task, &mut package)?;
    let task_name = task.get("name").or(task.get("nome_breve"));
    programs::read_solution_folder(source, task_name.as_text(), &mut package)?;
    Ok(package)
}

/// Gives `package` the limits on time and memory of `task`.
fn read_limits(task: &Node, package: &mut Package) -> Result<()> {
    let seconds = task.get("time_limit").or(task.get("timeout"));
    let time_limit = seconds.read(TIME_RANGE, limits::parse_seconds)?;
    package.limit_time(time_limit, Package::USUAL_TIME_LIMIT);

    let mib = task.get("memory_limit").or(task.get("memlimit"));
    package.problem.settings.memory_limit = mib.read(SIZE_RANGE, limits::parse_mib)?;
    Ok(())
}

/// Returns the file that `key` of `task` tells solutions to use. An empty value means the standard
/// stream, and gives `None`. A missing key means `default_file`, and gets a note.
fn solution_file(
    task: &Node,
    key: &str,
    default_file: &str,
    package: &mut Package,
) -> Option<String> {
    if !task.has_key(key) {
        package.note(format!(
            "task.yaml has no `{key}`, so solutions use {default_file}, as in CMS"
        ));
        return Some(default_file.into());
    }
    match task.get(key).as_text() {
        None | Some("") => None,
        Some(name) => Some(name.into()),
    }
}

/// Adds the cases, which are numbered from 0 with no gap, and their subtasks to `package`.
fn read_cases(source: &Source, task: &Node, package: &mut Package) -> Result<()> {
    let mut case_count = 0;
    while source.has_file(&input_path(case_count)) {
        case_count += 1;
    }

    let has_checker = package.problem.programs.checker.is_some();
    let scheme = ScoringScheme::read(source, task, has_checker, package)?;
    ensure!(
        case_count > 0 && case_count >= scheme.case_count.unwrap_or(0),
        "{} is missing; generate the cases first, with task-maker or cmsMake",
        source.display_path(&input_path(case_count))
    );
    if let Some(listed_count) = scheme.case_count
        && listed_count < case_count
    {
        package.note(format!(
            "{} does not list {} or any later input",
            scheme.file,
            input_path(listed_count)
        ));
    }

    let mut used_paths = Vec::new();
    for number in 0..case_count {
        let input = source.file(&input_path(number))?;
        let answer = source.optional_file(&answer_path(number))?;
        let case = Case::new(scheme.case_name(number), input, answer);
        package.problem.cases.push(case);
        used_paths.push(input_path(number));
        used_paths.push(answer_path(number));
    }

    let mut unused = source.walk("input")?;
    unused.extend(source.walk("output")?);
    unused.retain(|path| !used_paths.contains(path));
    unused_files::add_note(package, unused);
    scheme.give_points(package);
    Ok(())
}

fn input_path(number: usize) -> String {
    format!("input/input{number}.txt")
}

fn answer_path(number: usize) -> String {
    format!("output/output{number}.txt")
}
