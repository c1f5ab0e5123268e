//! Which of a problem's solutions a command takes.

use std::path::{Path, PathBuf};

use crate::model::{Code, MAIN, Problem, Solution, Source};
use crate::support::{Diagnostic, paths};

/// The solutions that a command is about.
#[derive(Clone, Debug)]
pub(crate) enum Which {
    /// Each is a solution's name, or else a file.
    Named(Vec<String>),
    /// Those that are expected to pass every case.
    Accepted,
    /// For an audit, which needs the validators too: these, or with none, all.
    Audited(Vec<String>),
}

impl Which {
    /// The solutions given with `--solution`, or else the main one.
    pub(crate) fn named_or_main(names: impl IntoIterator<Item = String>) -> Self {
        let names: Vec<String> = names.into_iter().collect();
        Self::Named(if names.is_empty() {
            vec![MAIN.into()]
        } else {
            names
        })
    }

    pub(crate) fn names(&self) -> &[String] {
        if let Self::Named(names) | Self::Audited(names) = self {
            names
        } else {
            &[]
        }
    }
}

/// `names` are those that `which` has for this problem.
pub(super) fn choose(
    problem: &Problem,
    which: &Which,
    names: &[String],
) -> Result<Vec<Solution>, Diagnostic> {
    let all = problem.programs.solutions.iter().cloned();
    let chosen: Vec<Solution> = match which {
        Which::Audited(all_named) if all_named.is_empty() => all.collect(),
        Which::Accepted => all.filter(|it| it.expectation.is_only_accepted()).collect(),
        Which::Named(_) | Which::Audited(_) => names
            .iter()
            .map(|name| find_solution(problem, name))
            .collect::<Result<_, _>>()?,
    };
    if chosen.is_empty() {
        Err(no_solution(problem))
    } else {
        Ok(chosen)
    }
}

pub(super) fn is_only_a_name(name: &str) -> bool {
    Path::new(name).extension().is_none() && (name == MAIN || !Path::new(name).exists())
}

/// The solution with this name, or else this file as one.
pub(crate) fn find_solution(problem: &Problem, name: &str) -> Result<Solution, Diagnostic> {
    let name = if name == MAIN { problem.main() } else { name };
    let file = std::path::absolute(name).ok().filter(|path| path.exists());
    match (problem.programs.solution(name), file) {
        (Ok(solution), _) => Ok(solution.clone()),
        (Err(_), _)
            if name == problem.main()
                && (problem.part.is_some() || problem.programs.solutions.is_empty()) =>
        {
            Err(no_solution(problem))
        }
        (Err(error), _) if is_only_a_name(name) => Err(error),
        (Err(_), Some(path)) => {
            let is_within = |file: PathBuf| {
                paths::real(&problem.folder).is_ok_and(|folder| file.starts_with(folder))
            };
            let is_imported = problem.is_imported && paths::real(&path).is_ok_and(is_within);
            let source = Source {
                path,
                package: is_imported.then(|| problem.folder.clone()),
                edition: problem.edition,
                graders: problem.graders.clone(),
                ..Source::default()
            };
            Ok(Solution::new(name, Code::Source(source)))
        }
        (Err(_), None) => Err(Diagnostic::new(format!(
            "`{name}` is neither a file nor a solution of the problem"
        ))),
    }
}

fn no_solution(problem: &Problem) -> Diagnostic {
    let Some(module) = &problem.module else {
        let cure = format!(
            "make one with `casebook new {}`, or list one under [[solution]] in problem.toml",
            problem.id
        );
        return Diagnostic::in_file(
            &problem.folder,
            format!("these cases have no solution; {cure}"),
        );
    };
    Diagnostic::in_file(
        module,
        match &problem.part {
            Some(part) => format!(
                "this module registers no `{part}`; add `register!(solution = YourSolution, name = \"{part}\");`"
            ),
            None => "this module registers no main solution; add `register!(YourSolution);`".into(),
        },
    )
}
