//! Judges again whenever something changes.

mod changes;
mod sources;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::changes::Watch;
use crate::archive::{Archive, scaffold};
use crate::engine::{Engine, Plan, Request, RunOptions, Setup, Which};
use crate::model::{Event, Report};
use crate::support::paths::{real, slashed};
use crate::support::text;

/// Runs until it is cancelled, and has each report that a change has not made stale concluded.
pub(crate) fn watch(
    request: &Request,
    setup: &Setup<'_>,
    options: RunOptions,
    conclude: impl Fn(&Report) -> Result<()>,
) -> Result<()> {
    let (cancel, observer, start) = (&setup.cancel, setup.observer, env::current_dir()?);
    let mut watch = Watch::new(request, &request.archive()?, cancel)?;
    let mut failed = HashSet::<(String, String)>::new();
    // What has changed since the last run that reached its end. `None` is everything.
    let mut changed: Option<BTreeSet<PathBuf>> = None;
    while !cancel.is_set() {
        let round = watch.begin_round(cancel)?;
        let mut planned = replan(request, &start, changed.as_ref());
        let unstarted = match &mut planned {
            Ok((archive, plan)) if request.solutions.is_empty() => take_unstarted(plan, archive),
            _ => Vec::new(),
        };
        let tell_unstarted = || {
            if !unstarted.is_empty() {
                observer.observe(Event::Unstarted {
                    problems: &unstarted,
                });
            }
        };
        if !matches!(&planned, Ok((_, plan)) if plan.problems.is_empty() && plan.errors.is_empty())
        {
            observer.observe(Event::RoundStarted {
                first: changed.is_none(),
            });
            let judged = planned.and_then(|(archive, mut plan)| {
                failures_first(&mut plan, &failed);
                let engine = Engine::new(
                    &archive,
                    Setup {
                        cancel: round.clone(),
                        ..setup.clone()
                    },
                )?;
                let prepared =
                    engine.prepare(plan, &Which::named_or_main(request.solutions.clone()));
                watch.follow(engine.builder.take_reads())?;
                let report = engine.run(&prepared, options);
                if !report.interrupted {
                    failed.retain(|(problem, _)| {
                        report.problems.iter().all(|it| it.problem != *problem)
                    });
                    let failures = report.cases.iter().filter(|it| it.outcome.fails());
                    failed.extend(failures.map(|it| (it.id.problem.clone(), it.id.case.clone())));
                }
                if !report.interrupted || cancel.is_set() {
                    conclude(&report)
                } else {
                    Ok(())
                }
            });
            judged.unwrap_or_else(|error| observer.observe(Event::Error(&error.into())));
            // Folders and links may have come or gone, also when nothing was built.
            watch.follow(BTreeMap::new())?;
            tell_unstarted();
            observer.observe(Event::RoundFinished {
                stale: round.is_set(),
            });
        } else {
            watch.follow(BTreeMap::new())?;
            // Later on this starts no round, which would clear the last report off the screen.
            let is_first = changed.is_none();
            if is_first {
                observer.observe(Event::RoundStarted { first: true });
            }
            tell_unstarted();
            if is_first {
                observer.observe(Event::RoundFinished {
                    stale: round.is_set(),
                });
            }
        }
        if cancel.is_set() {
            break;
        } else if !round.is_set() {
            changed = Some(BTreeSet::new());
        }
        let paths = watch.wait()?;
        changed
            .iter_mut()
            .for_each(|changed| changed.extend(paths.iter().cloned()));
    }
    Ok(())
}

/// Reads the archive afresh, from a folder that may have been replaced or removed meanwhile.
fn replan(
    request: &Request,
    start: &Path,
    changed: Option<&BTreeSet<PathBuf>>,
) -> Result<(Archive, Plan)> {
    env::set_current_dir(start).with_context(|| format!("cannot enter {}", start.display()))?;
    let archive = request.archive()?;
    let mut plan = request.plan(&archive)?;
    changed.inspect(|paths| narrow(&mut plan, &archive, paths));
    Ok((archive, plan))
}

/// Keeps the problems that the changed paths belong to. A path that all share keeps all.
fn narrow(plan: &mut Plan, archive: &Archive, paths: &BTreeSet<PathBuf>) {
    let mut owners = Vec::new();
    for path in paths {
        let inner = [archive.problems_dir(), archive.cases_dir()]
            .iter()
            .find_map(|top| path.strip_prefix(top).ok());
        match inner.map(slashed) {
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
        real(source).is_ok_and(|source| paths.iter().any(|path| path.starts_with(&source)))
    };
    plan.problems.retain(|problem| {
        is_touched(&problem.id)
            || paths.iter().any(|path| path.starts_with(&problem.folder))
            || problem
                .programs
                .sources()
                .any(|source| uses(&source.path) || source.include.iter().any(|it| uses(it)))
    });
    plan.errors
        .retain(|error| error.problem.as_deref().is_none_or(is_touched));
}

/// Takes out the problems whose module is an untouched template, and returns their ids.
fn take_unstarted(plan: &mut Plan, archive: &Archive) -> Vec<String> {
    let unstarted = plan
        .problems
        .extract_if(.., |problem| scaffold::is_untouched(archive, problem));
    unstarted.map(|problem| problem.id).collect()
}

fn failures_first(plan: &mut Plan, failed: &HashSet<(String, String)>) {
    for problem in &mut plan.problems {
        problem
            .cases
            .sort_by_cached_key(|case| !failed.contains(&(problem.id.clone(), case.name.clone())));
    }
    plan.problems
        .sort_by_cached_key(|problem| failed.iter().all(|(id, _)| *id != problem.id));
}
