//! `casebook run --watch`.

mod changes;
mod sources;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::changes::Watch;
use super::Global;
use super::run::{Args, judge};
use crate::archive::Archive;
use crate::execute::Cancel;
use crate::fault::Fault;
use crate::plan::Plan;
use crate::report::style::{DIM, paint};
use crate::report::{Console, Status};
use crate::text;

pub(super) fn run(
    args: &Args,
    global: &Global,
    archive: &Archive,
    cancel: &Cancel,
) -> Result<Status> {
    let mut watch = Watch::new(&args.work, archive, cancel)?;
    let mut failed = HashSet::<(String, String)>::new();
    // What has changed since the last run that reached its end. `None` is everything.
    let mut changed: Option<BTreeSet<PathBuf>> = None;
    let mut console = Console::new();
    let start = env::current_dir()?;
    while !cancel.is_set() {
        let round = watch.begin_round(cancel)?;
        let judged = replan(args, &start).map_err(Into::into).and_then(|(archive, mut plan)| {
            if let Some(paths) = &changed {
                narrow(&mut plan, &archive, paths);
            }
            if plan.problems.is_empty() && plan.faults.is_empty() {
                return Ok(None);
            }
            failures_first(&mut plan, &failed);
            if changed.is_some() && io::stdout().is_terminal() {
                console.print_raw(b"\x1b[H\x1b[2J")?;
            }
            judge(args, global, &archive, plan, &round, |it| watch.follow(it.take_reads()))
                .map(Some)
        });
        if !matches!(judged, Ok(Some(_))) {
            // Folders and links may have come or gone, also when nothing was built.
            watch.follow(BTreeMap::new())?;
        }
        let ran = !matches!(judged, Ok(None));
        match judged {
            Ok(Some(report)) if !report.interrupted => {
                failed
                    .retain(|(problem, _)| report.problems.iter().all(|it| it.problem != *problem));
                failed.extend(
                    report.cases.into_iter().filter(|it| it.failed).map(|it| (it.problem, it.case)),
                );
            }
            Ok(_) => {}
            Err(error) if error.is::<io::Error>() => return Err(error),
            Err(error) => console.error(text::escape_lines(format!("{error:#}"))),
        }
        if !round.is_set() {
            changed = Some(BTreeSet::new());
            if ran {
                console.note(paint(DIM, "Watching for changes. Ctrl-C ends."));
            }
        }
        let paths = watch.wait()?;
        changed.iter_mut().for_each(|changed| changed.extend(paths.iter().cloned()));
    }
    Ok(Status::Passed)
}

/// Reads the archive afresh, from a folder that may have been replaced or removed meanwhile.
fn replan(args: &Args, start: &Path) -> Result<(Archive, Plan), Fault> {
    let read = || {
        env::set_current_dir(start).with_context(|| format!("cannot enter {}", start.display()))?;
        let archive = args.work.archive()?;
        args.work.plan(&archive).map(|plan| (archive, plan))
    };
    read().map_err(Fault::new)
}

/// Keeps the problems that the changed paths belong to. A path that all share keeps all.
fn narrow(plan: &mut Plan, archive: &Archive, paths: &BTreeSet<PathBuf>) {
    let mut owners = Vec::new();
    for path in paths {
        let inner = [archive.problems_dir(), archive.cases_dir()]
            .iter()
            .find_map(|top| path.strip_prefix(top).ok());
        match inner.map(Path::to_string_lossy) {
            Some(inner)
                if !inner.is_empty() && !inner.starts_with('_') && inner != "Cargo.toml" =>
            {
                owners.push(inner)
            }
            _ => return,
        }
    }
    let is_touched = |id: &str| {
        owners.iter().any(|path| {
            text::is_within(path, id)
                || text::is_within(id, path)
                || path.strip_suffix(".rs") == Some(id)
        })
    };
    // An outside program may lie anywhere, and be shared.
    let uses = |source: &Path| {
        source.canonicalize().is_ok_and(|source| paths.iter().any(|path| path.starts_with(&source)))
    };
    plan.problems.retain(|problem| {
        is_touched(&problem.id)
            || paths.iter().any(|path| path.starts_with(&problem.folder))
            || problem
                .sources()
                .iter()
                .any(|source| uses(&source.path) || source.include.iter().any(|it| uses(it)))
    });
    plan.faults.retain(|fault| fault.problem.as_deref().is_none_or(is_touched));
}

fn failures_first(plan: &mut Plan, failed: &HashSet<(String, String)>) {
    for problem in &mut plan.problems {
        problem
            .cases
            .sort_by_cached_key(|case| !failed.contains(&(problem.id.clone(), case.name.clone())));
    }
    plan.problems.sort_by_cached_key(|problem| failed.iter().all(|(id, _)| *id != problem.id));
}
