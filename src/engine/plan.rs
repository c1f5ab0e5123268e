//! Decides what a command is about: which problems, and which of their cases.

use anyhow::{Result, bail, ensure};

use super::Request;
use crate::archive::{Archive, Entry, Overrides};
use crate::model::{Problem, Shard};
use crate::support::{Diagnostic, paths, text};

/// The selected problems, each with only its selected cases.
#[derive(Default)]
pub(crate) struct Plan {
    pub problems: Vec<Problem>,
    /// What could not be read or found. It hides no other problem.
    pub errors: Vec<Diagnostic>,
    /// Whether filters picked the problems, so that one without cases is an error.
    pub named: bool,
    pub shard: Option<Shard>,
    /// Every id that the archive has, if all of it was scanned.
    pub ids: Option<Vec<String>>,
}

/// One filter.
struct Filter<'a> {
    whole: &'a str,
    problem: String,
    case: Option<&'a str>,
    exact: bool,
    matched_problem: bool,
    matched_case: bool,
}

impl<'a> Filter<'a> {
    fn new(whole: &'a str) -> Self {
        let (problem, case) = whole
            .split_once("::")
            .map_or((whole, None), |(id, case)| (id, Some(case)));
        let case = case.map(|case| case.trim_end_matches('/'));
        Self {
            whole,
            problem: problem.into(),
            case,
            exact: false,
            matched_problem: false,
            matched_case: false,
        }
    }

    fn matches(&self, id: &str) -> bool {
        if self.exact {
            id == self.problem
        } else {
            id.contains(&self.problem)
        }
    }

    /// Settles what it refers to. The path of a module or a case directory, as a shell completes
    /// it, stands for the id.
    fn resolve(&mut self, entries: &[Entry]) {
        let is_id = |text: &&str| entries.iter().any(|entry| entry.id == *text);
        let path = paths::slashed(&self.problem);
        let path = path.trim_start_matches("./").trim_start_matches("../");
        let path = ["problems/", "cases/"]
            .iter()
            .find_map(|top| path.strip_prefix(top))
            .unwrap_or(path);
        let path = ["/mod.rs", ".rs", "/"]
            .iter()
            .find_map(|end| path.strip_suffix(end))
            .unwrap_or(path);
        let id = [&self.problem, path]
            .into_iter()
            .find(is_id)
            .map(String::from);
        if let Some(id) = id {
            (self.problem, self.exact) = (id, true);
        }
    }
}

impl Plan {
    pub(crate) fn new(archive: &Archive, request: &Request) -> Result<Self> {
        let mut filters: Vec<Filter<'_>> = request
            .filters
            .iter()
            .map(|text| Filter::new(text))
            .collect();
        // An exact id needs no scan, which keeps the loop instant in an archive of any size.
        let direct: Option<Vec<Entry>> = filters
            .iter()
            .map(|filter| archive.entry(&filter.problem))
            .collect();
        let direct = direct.filter(|entries| !entries.is_empty());
        let is_scan = direct.is_none();
        let (mut entries, errors) = direct.map_or_else(|| archive.entries(), |it| (it, Vec::new()));
        let ids = (is_scan && errors.is_empty())
            .then(|| entries.iter().map(|it| it.id.clone()).collect());
        entries.sort_by(|a, b| text::natural_order(&a.id, &b.id));
        entries.dedup_by(|a, b| a.id == b.id);
        filters
            .iter_mut()
            .for_each(|filter| filter.resolve(&entries));

        let named = !filters.is_empty();
        let errors = if named { Vec::new() } else { errors };
        let mut plan = Self {
            problems: Vec::new(),
            errors,
            named,
            shard: request.shard,
            ids,
        };
        let chosen: Vec<&Entry> = entries
            .iter()
            .filter(|it| !named || filters.iter().any(|f| f.matches(&it.id)))
            .collect();
        if let Some(folder) = &request.overrides.cases {
            ensure!(
                folder.is_dir(),
                "--cases: {} is not a folder",
                folder.display()
            );
            ensure!(
                chosen.len() <= 1,
                "--cases needs one problem, but {}",
                several(&chosen)
            );
        }
        let mut tags = Vec::new();
        for entry in chosen {
            let mut own: Vec<_> = filters
                .iter_mut()
                .filter(|filter| filter.matches(&entry.id))
                .collect();
            own.iter_mut()
                .for_each(|filter| filter.matched_problem = true);
            let elsewhere = request.shard.is_some_and(|shard| !shard.holds(&entry.id));
            if elsewhere && request.tags.is_empty() {
                own.iter_mut().for_each(|filter| filter.matched_case = true);
                continue;
            }
            match archive.load(entry, &request.overrides) {
                Ok(mut problem) => {
                    tags.extend(problem.tags.iter().cloned());
                    let tagged = request.tags.iter().any(|tag| problem.tags.contains(tag));
                    if narrow(&mut problem, &mut own)
                        && (tagged || request.tags.is_empty())
                        && !elsewhere
                    {
                        plan.problems.push(problem);
                    }
                }
                Err(error) => {
                    own.iter_mut().for_each(|filter| filter.matched_case = true);
                    plan.errors
                        .extend((!elsewhere).then(|| error.of(&entry.id)));
                }
            }
        }

        plan.errors.extend(
            filters
                .iter()
                .filter_map(|filter| unmatched(filter, archive, &entries)),
        );
        for tag in request.tags.iter().filter(|tag| !tags.contains(tag)) {
            let near = text::suggest(tag, tags.iter().map(String::as_str));
            plan.errors.push(Diagnostic::new(format!(
                "no selected problem has the tag `{tag}`{near}"
            )));
        }
        if entries.is_empty() && !named {
            plan.errors.push(Diagnostic::new(
                "the archive has no problems; add one with `casebook new ID`",
            ));
        }
        // Each filter and each tag may match something, and nothing match them together.
        if plan.problems.is_empty() && plan.errors.is_empty() && plan.shard.is_none() {
            plan.errors.push(Diagnostic::new(
                "nothing matches both the filters and the tags",
            ));
        }
        Ok(plan)
    }

    /// With a problem for each part that `solutions` are about, or for all if there are none.
    /// With `every_case`, no part is left out of a case.
    pub(crate) fn in_parts(mut self, solutions: &[String], every_case: bool) -> Self {
        for problem in std::mem::take(&mut self.problems) {
            let id = problem.id.clone();
            match problem.into_parts(solutions, every_case) {
                Ok(parts) => self.problems.extend(parts),
                Err(error) => self.errors.push(error.of(&id)),
            }
        }
        self
    }

    /// The plan of a problem that is only a folder of cases, in no archive.
    pub(super) fn loose(archive: &Archive, request: &Request) -> Result<Self> {
        let folder = request
            .overrides
            .cases
            .clone()
            .unwrap_or_else(|| archive.root.clone());
        ensure!(
            folder.is_dir(),
            "--cases: {} is not a folder",
            folder.display()
        );
        let folder = paths::real(&folder)?;
        let id = folder
            .file_name()
            .map_or("cases".into(), |name| name.to_string_lossy().into());
        // Its own `problem.toml`, if it has one, describes it.
        let overrides = Overrides {
            cases: None,
            ..request.overrides.clone()
        };
        let mut problem = archive.load(
            &Entry {
                id,
                module: None,
                folder,
                error: None,
            },
            &overrides,
        )?;
        let mut filters: Vec<_> = request
            .filters
            .iter()
            .map(|text| Filter::new(text))
            .collect();
        if let Some(filter) = filters.iter().find(|filter| !filter.matches(&problem.id)) {
            bail!(
                "`{}` matches nothing: outside an archive, the only problem is `{}`",
                filter.whole,
                problem.id
            );
        }
        narrow(&mut problem, &mut filters.iter_mut().collect::<Vec<_>>());
        if let Some(filter) = filters.iter().find(|filter| !filter.matched_case) {
            bail!("`{}` matches no case", filter.whole);
        }
        Ok(Self {
            problems: vec![problem],
            named: true,
            ..Self::default()
        })
    }
}

/// The one problem that `id` matches, for a command that takes exactly one.
pub(super) fn one(archive: &Archive, id: &str, overrides: &Overrides) -> Result<Problem> {
    let entries = archive
        .entry(id)
        .map_or_else(|| archive.entries().0, |entry| vec![entry]);
    let mut filter = Filter::new(id);
    ensure!(
        filter.case.is_none(),
        "this command takes a problem, not a case; leave out `::…`"
    );
    filter.resolve(&entries);
    match &entries
        .iter()
        .filter(|entry| filter.matches(&entry.id))
        .collect::<Vec<_>>()[..]
    {
        [entry] => Ok(archive
            .load(entry, overrides)
            .map_err(|error| error.within(&archive.root))?),
        [] => Err(unmatched(&filter, archive, &entries)
            .unwrap_or_default()
            .into()),
        matches => bail!("this command needs one problem, but {}", several(matches)),
    }
}

/// Keeps the cases that some filter selects. False if filters ask for cases and it has none of them.
fn narrow(problem: &mut Problem, filters: &mut [&mut Filter<'_>]) -> bool {
    // An exact name goes before a folder of that name, which a final slash asks for.
    let is_exact = |filter: &&mut Filter<'_>| {
        !filter.whole.ends_with('/')
            && problem
                .cases
                .iter()
                .any(|case| filter.case == Some(&case.name))
    };
    let exact: Vec<&str> = filters
        .iter()
        .filter(|filter| is_exact(filter))
        .map(|filter| filter.whole)
        .collect();
    for filter in filters
        .iter()
        .filter(|filter| exact.contains(&filter.whole))
    {
        problem.named_cases.extend(filter.case.map(String::from));
    }
    let selects = |filter: &Filter<'_>, name: &str| {
        filter.case.is_none_or(|case| {
            if exact.contains(&filter.whole) {
                name == case
            } else {
                text::is_within(name, case)
            }
        })
    };
    for filter in filters.iter_mut() {
        filter.matched_case |=
            filter.case.is_none() || problem.cases.iter().any(|case| selects(filter, &case.name));
    }
    if filters.is_empty() || filters.iter().any(|filter| filter.case.is_none()) {
        return true;
    }
    problem
        .cases
        .retain(|case| filters.iter().any(|filter| selects(filter, &case.name)));
    !problem.cases.is_empty()
}

fn unmatched(filter: &Filter<'_>, archive: &Archive, entries: &[Entry]) -> Option<Diagnostic> {
    if !filter.matched_problem {
        let near = text::suggest(
            &filter.problem,
            entries.iter().map(|entry| entry.id.as_str()),
        );
        let cure = if near.is_empty() {
            "; `casebook list` shows them"
        } else {
            &near
        };
        return Some(Diagnostic::new(format!(
            "no problem matches `{}`{cure}",
            filter.problem
        )));
    }
    let case = filter.case.filter(|_| !filter.matched_case)?;
    let matching = entries.iter().filter(|entry| filter.matches(&entry.id));
    let problems = matching.filter_map(|entry| archive.load(entry, &Overrides::default()).ok());
    let names: Vec<String> = problems
        .flat_map(|problem| problem.cases)
        .map(|case| case.name)
        .collect();
    let near = text::suggest(case, names.iter().map(String::as_str));
    Some(Diagnostic::new(format!(
        "no case matches `{}`{near}",
        filter.whole
    )))
}

fn several(entries: &[&Entry]) -> String {
    let ids: Vec<&str> = entries
        .iter()
        .take(5)
        .map(|entry| entry.id.as_str())
        .collect();
    let more = if entries.len() > ids.len() {
        ", …"
    } else {
        ""
    };
    format!(
        "{} match: {}{more}; name one",
        entries.len(),
        ids.join(", ")
    )
}
