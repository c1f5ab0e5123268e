//! A problem's programs, whether its module registers them or its `problem.toml` names them.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Edition, Verdict};
use crate::support::{Diagnostic, Place, text};

/// The name of the solution that commands take unless told otherwise.
pub(crate) const MAIN: &str = "main";

#[derive(Clone, Default)]
pub(crate) struct Programs {
    pub solutions: Vec<Solution>,
    pub checker: Option<Helper>,
    pub interactor: Option<Helper>,
    pub validators: Vec<Helper>,
    pub generator: Option<Helper>,
    /// Whether a solution is a function, so that outputs are JSON.
    pub has_function: bool,
    /// Whether the main solution is the `main` of a plain program.
    pub is_plain: bool,
}

/// What a program that is no solution does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Checker,
    Interactor,
    Validator,
    Generator,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What a program is made from.
#[derive(Clone, Debug)]
pub(crate) enum Code {
    /// A function in a plug-in, by its place in the plug-in's listing.
    Registered {
        plugin: PathBuf,
        entry: usize,
        /// Whether the plug-in holds other problems too.
        is_shared: bool,
    },
    Source(Source),
    /// A bundle that has been compiled.
    Executable(PathBuf),
}

/// An outside program's source.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// A file, or a folder of them.
    pub path: PathBuf,
    pub language: Option<String>,
    /// The folders that hold its headers.
    pub include: Vec<PathBuf>,
    /// Further arguments of its compiler.
    pub flags: Vec<String>,
    /// That of its problem, which matters if it is in Rust.
    pub edition: Option<Edition>,
    /// The table that names it.
    pub declared: Place,
}

impl Code {
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self::Source(Source { path: path.into(), ..Source::default() })
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        if let Self::Source(source) = self { Some(source) } else { None }
    }
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub name: String,
    pub code: Code,
    pub expectation: Expectation,
    /// The largest size at which it serves as a reference.
    pub max_size: Option<usize>,
}

impl Solution {
    /// One that is expected to pass.
    pub(crate) fn new(name: impl Into<String>, code: Code) -> Self {
        Self { name: name.into(), code, expectation: Expectation::default(), max_size: None }
    }

    pub(crate) fn expecting(self, expect: Vec<Verdict>, allow: Vec<Verdict>) -> Self {
        Self { expectation: Expectation { expect, allow }, ..self }
    }
}

/// A checker, an interactor, a validator or a generator.
#[derive(Clone)]
pub(crate) struct Helper {
    pub code: Code,
    /// `None` for a registered function, and for a generator.
    pub protocol: Option<Protocol>,
    pub args: Vec<String>,
    /// The largest size that a generator supports.
    pub max_size: Option<usize>,
}

impl Helper {
    /// The largest size of a generator that states none.
    pub(crate) const MAX_SIZE: usize = 100;

    /// An outside generator that says nothing of itself.
    pub(crate) fn generator(code: Code) -> Self {
        Self { args: vec!["{seed}".into(), "{size}".into()], ..Self::new(code, None) }
    }

    pub(crate) fn new(code: Code, protocol: Option<Protocol>) -> Self {
        Self { code, protocol, args: Vec::new(), max_size: None }
    }
}

/// How an outside checker, validator or interactor is called, and how it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    Testlib,
    Kattis,
}

/// The verdicts that a solution is meant to get.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    /// Some case must get one of these, unless the list is empty or has `AC`.
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
}

impl Expectation {
    pub(crate) fn permits(&self, verdict: Verdict) -> bool {
        verdict == Verdict::AC || self.expect.contains(&verdict) || self.allow.contains(&verdict)
    }

    /// Whether these verdicts include the failure that is required, if one is.
    pub(crate) fn is_shown_by(&self, mut verdicts: impl Iterator<Item = Verdict>) -> bool {
        self.expect.is_empty()
            || self.expect.contains(&Verdict::AC)
            || verdicts.any(|verdict| self.expect.contains(&verdict))
    }

    pub(crate) fn is_only_accepted(&self) -> bool {
        self.expect.iter().chain(&self.allow).all(|&verdict| verdict == Verdict::AC)
    }

    /// Whether its output can be trusted whenever it finishes.
    pub(crate) fn is_never_wrong(&self) -> bool {
        let mut verdicts = self.expect.iter().chain(&self.allow);
        verdicts.all(|verdict| matches!(verdict, Verdict::AC | Verdict::TLE | Verdict::MLE))
    }
}

impl Programs {
    /// Every helper, with what it does.
    pub(crate) fn helpers(&self) -> impl Iterator<Item = (Role, &Helper)> {
        let all = [
            (Role::Checker, self.checker.as_slice()),
            (Role::Interactor, self.interactor.as_slice()),
            (Role::Validator, &self.validators),
            (Role::Generator, self.generator.as_slice()),
        ];
        all.into_iter().flat_map(|(role, helpers)| helpers.iter().map(move |it| (role, it)))
    }

    /// The sources of the outside programs.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        let solutions = self.solutions.iter().map(|solution| &solution.code);
        self.helpers().map(|(_, helper)| &helper.code).chain(solutions).filter_map(Code::source)
    }

    pub(crate) fn add_solution(&mut self, new: Solution, place: &Place) -> Result<(), Diagnostic> {
        if self.solutions.iter().any(|other| other.name == new.name) {
            return Err(place.says(format!(
                "the solution name `{}` is a duplicate; give this one another, \
                 as in `register!(solution = Other, name = \"other\")` or `name = \"other\"`",
                new.name
            )));
        }
        self.solutions.push(new);
        Ok(())
    }

    pub(crate) fn add(&mut self, role: Role, new: Helper, place: &Place) -> Result<(), Diagnostic> {
        let earlier = match role {
            Role::Checker => self.checker.replace(new),
            Role::Interactor => self.interactor.replace(new),
            Role::Generator => self.generator.replace(new),
            Role::Validator => {
                self.validators.push(new);
                None
            }
        };
        let message =
            format!("this {role} is a duplicate: a problem has only one; remove one of them");
        earlier.map_or(Ok(()), |_| Err(place.says(message)))
    }

    /// These registered programs, and after them the `outside` ones, with the main solution first.
    pub(crate) fn join(mut self, outside: &Self) -> Result<Self, Diagnostic> {
        let place = |code: &Code| code.source().map(|it| it.declared.clone()).unwrap_or_default();
        for solution in &outside.solutions {
            self.add_solution(solution.clone(), &place(&solution.code))?;
        }
        for (role, helper) in outside.helpers() {
            self.add(role, helper.clone(), &place(&helper.code))?;
        }
        let main = self.solution(MAIN).map(|main| main.name.clone()).ok();
        self.solutions.sort_by_key(|solution| Some(&solution.name) != main.as_ref());
        Ok(self)
    }

    /// The solution with this name. For `main`, the first that is expected to pass stands in.
    pub(crate) fn solution(&self, name: &str) -> Result<&Solution, Diagnostic> {
        let stands_in = |it: &&Solution| name == MAIN && it.expectation.is_only_accepted();
        let found = self.solutions.iter().find(|solution| solution.name == name);
        found.or_else(|| self.solutions.iter().find(stands_in)).ok_or_else(|| {
            let names: Vec<&str> = self.solutions.iter().map(|it| it.name.as_str()).collect();
            let cure = match text::suggest(name, names.iter().copied()) {
                near if near.is_empty() && !names.is_empty() => {
                    format!("; it has {}", names.join(", "))
                }
                near => near,
            };
            Diagnostic::new(format!("the problem has no solution `{name}`{cure}"))
        })
    }
}
