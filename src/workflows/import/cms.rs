//! Reads a task in the Italian format of CMS and task-maker, once its cases have been generated.

use anyhow::{Result, bail, ensure};

use super::limits::{self, TIME_RANGE, amount};
use super::names::{extension, file_name, stem};
use super::package::Package;
use super::program::{Language, needed};
use super::source::{Entry, Source};
use super::strays;
use super::yaml::{self, Node};
use crate::build::is_header;
use crate::model::{
    Case, Code, Compare, FileName, Grader, Group, Helper, Protocol, Scoring, Solution,
};

const GEN: &str = "gen/GEN";

/// Those of `task.yaml`, whether or not casebook uses them.
const KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit infile outfile \
    output_only score_type score_type_parameters total_value n_input public_testcases risultati \
    primary_language score_mode score_precision feedback_level token_mode token_max_number \
    token_min_interval token_gen_initial token_gen_number token_gen_interval token_gen_max \
    max_submission_number max_user_test_number min_submission_interval min_user_test_interval \
    num_processes user_io difficulty syllabuslevel";

/// Reads the task.
pub fn read(source: &Source) -> Result<Package> {
    let task = yaml::parse(&source.text("task.yaml")?, &source.show("task.yaml"))?;
    let key = |english, italian| task.get(english).or(task.get(italian));
    let mut package = Package::new("CMS");
    task.note_unknown_keys(KEYS, &mut package);
    package.problem.title = key("title", "nome").as_text().map(Into::into);
    let time = key("time_limit", "timeout").read(TIME_RANGE, |it| limits::time(amount(it)?))?;
    package.limit_time(time, Package::USUAL_TIME_LIMIT);
    let memory = key("memory_limit", "memlimit")
        .read(limits::SIZE_RANGE, |it| limits::memory(amount(it)?))?;
    (package.problem.settings.memory_limit, package.problem.settings.raw_files) =
        (memory, Some(true));
    let files = [("infile", "input.txt"), ("outfile", "output.txt")].map(|(key, usual)| {
        let has_key = task.entries().is_ok_and(|all| all.iter().any(|it| *it.0 == *key));
        if has_key {
            task.get(key).as_text().filter(|it| !it.is_empty()).map(String::from)
        } else {
            package.note(format!("task.yaml has no `{key}`, so solutions use {usual}, as in CMS"));
            Some(usual.into())
        }
    });
    package.use_files(files[0].as_deref(), files[1].as_deref());
    if task.get("output_only").as_text().is_some_and(|it| it.eq_ignore_ascii_case("true")) {
        package.cannot_judge("output-only tasks, which run no solution, are not supported");
    }
    cases(source, &task, &mut package)?;
    checker(source, &mut package)?;
    solutions(source, key("name", "nome_breve").as_text(), &mut package)?;
    Ok(package)
}

/// A `#ST:` of `gen/GEN`, with the `#STNAME:` and `#STDEP:` below it.
#[derive(Default)]
struct Subtask {
    points: f64,
    name: String,
    includes: Vec<String>,
}

/// The subtasks, and for each case in turn how many of them have begun before it.
fn subtasks(source: &Source) -> Result<(Vec<Subtask>, Vec<usize>)> {
    let (mut all, mut homes) = (Vec::<Subtask>::new(), Vec::new());
    for (line, number) in source.text(GEN)?.lines().map(str::trim).zip(1..) {
        let command = line
            .strip_prefix('#')
            .and_then(|it| it.split_once(':'))
            .map(|it| (it.0.trim(), it.1.trim()));
        match (command, all.last_mut()) {
            (Some(("ST", points)), _) => {
                let Some(points) = amount(points) else {
                    bail!("{}:{number}: expected a number of points", source.show(GEN))
                };
                all.push(Subtask { points, ..Subtask::default() });
            }
            (Some(("STNAME", name)), Some(last)) => last.name = name.into(),
            (Some(("STDEP", names)), Some(last)) => {
                last.includes.extend(names.split_whitespace().map(Into::into))
            }
            (Some(("COPY", _)), _) => homes.push(all.len()),
            _ => homes.extend((!line.is_empty() && !line.starts_with('#')).then_some(all.len())),
        }
    }
    Ok((all, homes))
}

fn cases(source: &Source, task: &Node, package: &mut Package) -> Result<()> {
    let paths = |number| [format!("input/input{number}.txt"), format!("output/output{number}.txt")];
    let count = (0..).take_while(|&number| source.has_file(&paths(number)[0])).count();
    let (subtasks, homes) =
        if source.has_file(GEN) { subtasks(source)? } else { Default::default() };
    ensure!(
        count >= homes.len().max(1),
        "{} is missing; generate the cases first, with task-maker or cmsMake",
        source.show(&paths(count)[0])
    );
    if source.has_file(GEN) && count > homes.len() {
        package.note(format!("{GEN} does not list {} or any later input", paths(homes.len())[0]));
    }
    let folder = |home: usize| if home == 0 { "tests".into() } else { format!("subtask{home}") };
    for number in 0..count {
        let [input, answer] = paths(number);
        let name = format!("{}/{number}", folder(homes.get(number).copied().unwrap_or(0)));
        package.problem.cases.push(Case::new(
            name,
            source.file(&input)?,
            source.optional_file(&answer)?,
        ));
    }
    let taken = Vec::from_iter((0..count).flat_map(paths));
    let files = [source.walk("input")?, source.walk("output")?].concat();
    strays::note(package, files.into_iter().filter(|it| !taken.contains(it)));

    for (subtask, home) in subtasks.iter().zip(1..) {
        let mut includes = Vec::new();
        for name in &subtask.includes {
            let Some(at) = subtasks.iter().position(|it| it.name == *name) else {
                bail!("{}: `#STDEP:` has `{name}`, and no `#STNAME:` has", source.show(GEN));
            };
            includes.push(folder(at + 1));
        }
        let (name, points) = (folder(home), Some(subtask.points));
        package.problem.groups.push(Group {
            name,
            points,
            scoring: Scoring::Min,
            includes,
            ..Group::default()
        });
    }
    if subtasks.is_empty() {
        let total = task.get("total_value").read("a number of points", amount)?;
        (package.problem.whole.points, package.problem.whole.scoring) =
            (total.or(Some(100.0)), Scoring::Sum);
    }
    let usual = if subtasks.is_empty() { ["sum"; 2] } else { ["min", "groupmin"] };
    let is_usual =
        task.get("score_type").as_text().is_none_or(|it| usual.contains(&&*it.to_lowercase()));
    if !is_usual || !task.get("score_type_parameters").is_null() {
        package.leave_points_out("task.yaml has a `score_type` of its own");
    } else if !source.has_file(GEN) && source.has_file("gen/cases.gen") {
        package.leave_points_out(
            "the subtasks are in gen/cases.gen, and task-maker has not yet made gen/GEN of it",
        );
    }
    Ok(())
}

fn checker(source: &Source, package: &mut Package) -> Result<()> {
    let files = [source.walk("check")?, source.walk("cor")?].concat();
    let named =
        |names: &[&str]| Vec::from_iter(files.iter().filter(|it| names.contains(&stem(it))));
    if !named(&["manager"]).is_empty() {
        package.cannot_judge("a `manager` talks to the solutions, through pipes of its own");
    }
    let candidates = named(&["checker", "correttore"]);
    for &path in &candidates {
        if let Some(language) = Language::of(source, path)? {
            for file in files.iter().filter(|it| is_header(it)).chain([path]) {
                package.copy(source, file, file)?;
            }
            let code = Code::Source(language.source(path, None));
            package.problem.programs.checker = Some(needed(Helper::new(code, Some(Protocol::Cms))));
            return Ok(());
        }
    }
    match candidates.first() {
        Some(path) => package.cannot_build("checker", path),
        None => package.problem.settings.set_comparison(Compare::Rows.into()),
    }
    Ok(())
}

/// The official solution and the graders. Nothing says what the other solutions should get.
fn solutions(source: &Source, task: Option<&str>, package: &mut Package) -> Result<()> {
    let files = Vec::from_iter(source.list("sol")?.into_iter().filter(|it| !it.is_folder));
    let headers = Vec::from_iter(files.iter().map(|it| &it.path).filter(|it| is_header(it)));
    let (mut foreign, mut unpromised) = (Vec::new(), Vec::new());
    for Entry { path, .. } in files.iter().filter(|it| !is_header(&it.path)) {
        match (Language::of(source, path)?, stem(path)) {
            (None, _) => foreign.push(path.clone()),
            (Some(language), "grader" | "stub") => {
                let is_c = matches!(language, Language::C | Language::Cpp);
                let own = Vec::from_iter(headers.iter().copied().filter(|_| is_c).chain([path]));
                own.iter().try_for_each(|file| package.copy(source, file, file))?;
                let name = task.filter(|_| !is_c).and_then(|task| {
                    FileName::try_from(format!("{task}.{}", extension(path))).ok()
                });
                let (language, paths) =
                    (language.name().map(Into::into), own.into_iter().map(Into::into).collect());
                package.problem.graders.push(Grader { language, paths, solution_name: name });
            }
            (Some(language), "solution" | "soluzione") => {
                headers
                    .iter()
                    .copied()
                    .chain([path])
                    .try_for_each(|file| package.copy(source, file, file))?;
                let solution =
                    Solution::new(file_name(path), Code::Source(language.source(path, None)));
                package.problem.programs.solutions.push(solution);
            }
            _ => unpromised.push(path.clone()),
        }
    }
    package.note_foreign("files of sol/", &foreign);
    package.note_all(
        "solutions left out, as only the official one is promised a verdict",
        &unpromised,
    );
    Ok(())
}
