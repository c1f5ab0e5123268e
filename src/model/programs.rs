//! A problem's programs, whether its module registers them or its `problem.toml` names them.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::units::{Memory, Time};
use super::{Edition, Expectation, ExpectedScore, FileName, Verdict};
use crate::support::{Diagnostic, Place, text};

/// The name of the solution that commands take unless told otherwise.
pub(crate) const MAIN: &str = "main";

#[derive(Clone, Default)]
pub(crate) struct Programs {
    pub solutions: Vec<Solution>,
    pub checker: Option<Helper>,
    pub interactor: Option<Helper>,
    pub validators: Vec<Helper>,
    pub generators: Vec<Helper>,
    /// What scores the groups with `scoring = "custom"`.
    pub aggregator: Option<Helper>,
    /// Whether the module is still the template that it was made from.
    pub is_unstarted: bool,
}

/// What a program that is no solution does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Checker,
    Interactor,
    Validator,
    Generator,
    Aggregator,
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
        form: Form,
    },
    Source(Source),
    /// A bundle that has been compiled.
    Executable(PathBuf),
}

/// How registered code is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Against `Input` and `Output`, as every helper is.
    Streams,
    /// As the `main` of a plain program.
    Program,
    /// As a function, whose result is JSON.
    Function,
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
    /// For a solution: those of its problem.
    pub graders: Vec<Grader>,
    /// Whether `verify` goes on without it where its language is not installed.
    pub is_optional: bool,
    /// The table that names it.
    pub declared: Place,
    /// The case directory that `import` has brought it in with, if it is a stranger's.
    pub package: Option<PathBuf>,
}

/// The files and the flags that each outside solution in one language is built with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grader {
    /// With none, it is for every language that has no grader of its own.
    pub language: Option<String>,
    /// A folder stands for what is in it.
    pub paths: Vec<PathBuf>,
    /// Further arguments of the compiler.
    pub flags: Vec<String>,
    /// What the solution's file is called among them, if they import it.
    pub solution_name: Option<FileName>,
    /// As for a [`Source`].
    pub package: Option<PathBuf>,
}

impl Code {
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self::Source(Source {
            path: path.into(),
            ..Source::default()
        })
    }

    /// `None` unless it is registered.
    pub(crate) fn form(&self) -> Option<Form> {
        if let Self::Registered { form, .. } = self {
            Some(*form)
        } else {
            None
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        if let Self::Source(source) = self {
            Some(source)
        } else {
            None
        }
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
        Self {
            name: name.into(),
            code,
            expectation: Expectation::default(),
            max_size: None,
        }
    }

    pub(crate) fn expecting(self, expect: Vec<Verdict>, allow: Vec<Verdict>) -> Self {
        Self {
            expectation: Expectation::of(expect, allow),
            ..self
        }
    }
}

/// A checker, an interactor, a validator, a generator or an aggregator.
#[derive(Clone)]
pub(crate) struct Helper {
    /// It tells generators apart.
    pub name: String,
    pub code: Code,
    /// `None` for a registered function, and for a generator.
    pub protocol: Option<Protocol>,
    pub args: Vec<String>,
    /// The largest size that a generator supports.
    pub max_size: Option<usize>,
    /// Its own limits, where it states any.
    pub time_limit: Option<Time>,
    pub memory_limit: Option<Memory>,
}

impl Helper {
    /// The largest size of a generator that states none.
    pub(crate) const MAX_SIZE: usize = 100;

    /// An outside generator that says nothing of itself.
    pub(crate) fn generator(code: Code) -> Self {
        Self {
            args: vec!["{seed}".into(), "{size}".into()],
            ..Self::new(code, None)
        }
    }

    pub(crate) fn new(code: Code, protocol: Option<Protocol>) -> Self {
        let (args, max_size, time_limit, memory_limit) = Default::default();
        Self {
            name: MAIN.into(),
            code,
            protocol,
            args,
            max_size,
            time_limit,
            memory_limit,
        }
    }
}

/// How an outside checker, validator or interactor is called, and how it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Protocol {
    Testlib,
    Kattis,
    Cms,
    /// The tools of AtCoder's heuristic contests, which print `Score = N`.
    Ahc,
    Codejam,
    /// Those judges of Code Jam that write their verdict to a file.
    CodejamStatus,
}

impl Protocol {
    /// Whether it has a convention for anything but a checker.
    pub(crate) fn has_every_role(self) -> bool {
        matches!(self, Self::Testlib | Self::Kattis)
    }
}

impl Programs {
    /// Every helper, with what it does.
    pub(crate) fn helpers(&self) -> impl Iterator<Item = (Role, &Helper)> {
        let all = [
            (Role::Checker, self.checker.as_slice()),
            (Role::Interactor, self.interactor.as_slice()),
            (Role::Validator, &self.validators),
            (Role::Generator, &self.generators),
            (Role::Aggregator, self.aggregator.as_slice()),
        ];
        all.into_iter()
            .flat_map(|(role, helpers)| helpers.iter().map(move |it| (role, it)))
    }

    /// The form of the solution with this name, if that is registered.
    pub(crate) fn form_of(&self, name: &str) -> Option<Form> {
        self.solution(name).ok()?.code.form()
    }

    /// The sources of the outside programs.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        let solutions = self.solutions.iter().map(|solution| &solution.code);
        self.helpers()
            .map(|(_, helper)| &helper.code)
            .chain(solutions)
            .filter_map(Code::source)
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
            Role::Aggregator => self.aggregator.replace(new),
            Role::Generator if self.generators.iter().any(|other| other.name == new.name) => {
                return Err(place.says(
                    "this generator is a duplicate; give it a name of its own, as in \
                     `register!(generator = trees, name = \"trees\")` or `[generators.trees]`",
                ));
            }
            Role::Generator => {
                self.generators.push(new);
                None
            }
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
        let place = |code: &Code| {
            code.source()
                .map(|it| it.declared.clone())
                .unwrap_or_default()
        };
        for solution in &outside.solutions {
            self.add_solution(solution.clone(), &place(&solution.code))?;
        }
        for (role, helper) in outside.helpers() {
            self.add(role, helper.clone(), &place(&helper.code))?;
        }
        let main = self.solution(MAIN).map(|main| main.name.clone()).ok();
        self.solutions
            .sort_by_key(|solution| Some(&solution.name) != main.as_ref());
        Ok(self)
    }

    /// The solution with this name. For `main`, the first that is expected to pass stands in, or else
    /// the one that is expected to earn the most.
    pub(crate) fn solution(&self, name: &str) -> Result<&Solution, Diagnostic> {
        let stand_in = || {
            let first = |test: fn(&Expectation) -> bool| {
                self.solutions.iter().find(|it| test(&it.expectation))
            };
            let scored =
                self.solutions
                    .iter()
                    .rev()
                    .filter_map(|it| match it.expectation.score? {
                        ExpectedScore::Between(least, _) => Some((least, it)),
                        ExpectedScore::Partial => None,
                    });
            let best = || Some(scored.max_by(|a, b| a.0.total_cmp(&b.0))?.1);
            first(Expectation::is_only_accepted)
                .or_else(|| first(Expectation::is_accepted))
                .or_else(best)
        };
        let found = self.solutions.iter().find(|solution| solution.name == name);
        found
            .or_else(|| stand_in().filter(|_| name == MAIN))
            .ok_or_else(|| {
                unknown(
                    "solution",
                    name,
                    self.solutions.iter().map(|it| it.name.as_str()).collect(),
                )
            })
    }

    /// The generator with this name. With none: the one without a name, or else the only one.
    pub(crate) fn generator(&self, name: Option<&str>) -> Result<&Helper, Diagnostic> {
        let names = Vec::from_iter(self.generators.iter().map(|it| it.name.as_str()));
        let found = self
            .generators
            .iter()
            .find(|it| it.name == name.unwrap_or(MAIN));
        match (found, name, &self.generators[..]) {
            (Some(found), ..) | (_, None, [found]) => Ok(found),
            (_, _, []) => Err(Diagnostic::new(
                "the problem has no generator; add `register!(generator = generate)` to its module, \
                 or `[generator]` to its problem.toml",
            )),
            (_, Some(name), _) => Err(unknown("generator", name, names)),
            (_, None, _) => Err(Diagnostic::new(format!(
                "the problem has several generators; choose one of {} with `--generator`, or in a case with `generator`",
                names.join(", ")
            ))),
        }
    }
}

/// The error for a `name` that is none of `names`.
pub(crate) fn unknown(kind: &str, name: &str, names: Vec<&str>) -> Diagnostic {
    let cure = match text::suggest(name, names.iter().copied()) {
        near if near.is_empty() && !names.is_empty() => format!("; it has {}", names.join(", ")),
        near => near,
    };
    Diagnostic::new(format!("the problem has no {kind} `{name}`{cure}"))
}
