//! All the parts of one problem, whether its module registers them or its `problem.toml` names them.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use toml::Spanned;

use super::BuildError;
use super::plugin::Plugin;
use crate::archive::config::{JudgeTable, Protocol, Source};
use crate::archive::problem::Problem;
use crate::execute::Program;
use crate::fault::Fault;
use crate::plugin::protocol::Kind;
use crate::plugin::verdict::Verdict;
use crate::text;

/// The name of the solution that commands take unless told otherwise.
pub(crate) const MAIN: &str = "main";

/// A generator's largest size, unless it states one.
const MAX_SIZE: usize = 100;

#[derive(Default)]
pub(crate) struct Kit {
    /// The main one first.
    pub solutions: Vec<Solution>,
    pub checker: Option<Helper>,
    pub interactor: Option<Helper>,
    pub validators: Vec<Helper>,
    pub generator: Option<Generator>,
}

/// A program that is built when it is first needed.
#[derive(Default)]
pub(crate) struct Part {
    pub(super) source: Source,
    pub(super) built: OnceLock<Result<Program, BuildError>>,
}

impl Part {
    pub(crate) fn is_built(&self) -> bool {
        self.built.get().is_some()
    }
}

impl From<Source> for Part {
    fn from(source: Source) -> Self {
        Self { source, built: OnceLock::new() }
    }
}

impl From<Program> for Part {
    fn from(program: Program) -> Self {
        Self { source: Source::default(), built: OnceLock::from(Ok(program)) }
    }
}

pub(crate) struct Solution {
    pub name: String,
    pub part: Part,
    pub expectation: Expectation,
    pub max_size: Option<usize>,
}

/// The verdicts that a solution is meant to get.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    /// Some case must get one of these, unless the list is empty or has `AC`.
    expect: Vec<Verdict>,
    allow: Vec<Verdict>,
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

impl fmt::Display for Expectation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<String> = self.expect.iter().map(Verdict::to_string).collect();
        formatter.write_str(&if names.is_empty() { "AC".into() } else { names.join("|") })
    }
}

/// A checker, an interactor or a validator.
pub(crate) struct Helper {
    pub role: &'static str,
    pub part: Part,
    /// `None` for a registered function.
    pub protocol: Option<Protocol>,
    pub args: Vec<String>,
}

pub(crate) struct Generator {
    pub part: Part,
    pub args: Vec<String>,
    pub max_size: usize,
}

impl Kit {
    pub(super) fn assemble(problem: &Problem, plugin: Option<Plugin>) -> Result<Self, Fault> {
        let mut kit = Self::default();
        for (entry, offer) in plugin.iter().flat_map(|plugin| plugin.offers.iter().enumerate()) {
            let plugin = plugin.as_ref().map(|plugin| plugin.path.clone()).unwrap_or_default();
            let part = Part::from(Program::Registered { plugin, entry });
            let helper = |role, part| Helper { role, part, protocol: None, args: Vec::new() };
            let added = match offer.kind {
                Kind::Solution => kit.add_solution(Solution {
                    name: offer.name.clone(),
                    part,
                    expectation: Expectation {
                        expect: offer.expect.clone(),
                        allow: offer.allow.clone(),
                    },
                    max_size: offer.max_size,
                }),
                Kind::Checker => set_once(&mut kit.checker, helper("checker", part), "checker"),
                Kind::Interactor => {
                    set_once(&mut kit.interactor, helper("interactor", part), "interactor")
                }
                Kind::Validator => {
                    kit.validators.push(helper("validator", part));
                    Ok(())
                }
                Kind::Generator => {
                    let max_size = offer.max_size.unwrap_or(MAX_SIZE);
                    set_once(
                        &mut kit.generator,
                        Generator { part, args: Vec::new(), max_size },
                        "generator",
                    )
                }
            };
            let line = Some(offer.line as usize);
            added.map_err(|message| Fault {
                line,
                ..Fault::in_file(Path::new(&offer.file), message)
            })?;
        }
        kit.add_outside_programs(problem)?;

        let main = kit.solutions.iter().position(|solution| solution.name == MAIN);
        let main =
            main.or_else(|| kit.solutions.iter().position(|it| it.expectation.is_only_accepted()));
        kit.solutions[..main.map_or(0, |main| main + 1)].rotate_right(usize::from(main.is_some()));
        Ok(kit)
    }

    fn add_outside_programs(&mut self, problem: &Problem) -> Result<(), Fault> {
        let (config, folder) = (&problem.config, &problem.folder);
        let helper = |role, table: &Spanned<JudgeTable>| {
            let table = table.get_ref();
            Helper {
                role,
                part: table.source(folder).into(),
                protocol: Some(table.protocol),
                args: table.args.clone(),
            }
        };
        for place in &config.solutions {
            let table = place.get_ref();
            let expectation =
                Expectation { expect: table.expect.0.clone(), allow: table.allow.0.clone() };
            let part = table.source(folder).into();
            self.add_solution(Solution {
                name: table.name(),
                part,
                expectation,
                max_size: table.max_size,
            })
            .map_err(|message| problem.fault_at(place, message))?;
        }
        let single = [
            ("checker", &config.checker, &mut self.checker),
            ("interactor", &config.interactor, &mut self.interactor),
        ];
        for (role, table, slot) in single {
            if let Some(table) = table {
                set_once(slot, helper(role, table), role)
                    .map_err(|message| problem.fault_at(table, message))?;
            }
        }
        self.validators.extend(config.validators.iter().map(|table| helper("validator", table)));
        if let Some(place) = &config.generator {
            let table = place.get_ref();
            let generator = Generator {
                part: table.source(folder).into(),
                args: table.args.clone().unwrap_or_else(|| vec!["{seed}".into(), "{size}".into()]),
                max_size: table.max_size.unwrap_or(MAX_SIZE),
            };
            set_once(&mut self.generator, generator, "generator")
                .map_err(|message| problem.fault_at(place, message))?;
        }
        Ok(())
    }

    fn add_solution(&mut self, solution: Solution) -> Result<(), String> {
        if self.solutions.iter().any(|other| other.name == solution.name) {
            return Err(format!(
                "the solution name `{}` is a duplicate; give this one another, \
                 as in `register!(solution = Other, name = \"other\")` or `name = \"other\"`",
                solution.name
            ));
        }
        self.solutions.push(solution);
        Ok(())
    }

    /// The place of the solution with this name. `main` also finds the one that stands in for it.
    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        let stands_in = |first: &&Solution| name == MAIN && first.expectation.is_only_accepted();
        let found = self.solutions.iter().position(|solution| solution.name == name);
        found.or(self.solutions.first().filter(stands_in).map(|_| 0)).ok_or_else(|| {
            let names: Vec<&str> =
                self.solutions.iter().map(|solution| solution.name.as_str()).collect();
            let cure = match text::suggest(name, names.iter().copied()) {
                near if near.is_empty() && !names.is_empty() => {
                    format!("; it has {}", names.join(", "))
                }
                near => near,
            };
            anyhow!("the problem has no solution `{name}`{cure}")
        })
    }

    pub(crate) fn solution(&self, name: &str) -> Result<&Solution> {
        Ok(&self.solutions[self.position(name)?])
    }

    /// Adds a solution that the problem does not list, and returns its place.
    pub(crate) fn adopt(&mut self, name: &str, part: Part) -> usize {
        self.solutions.push(Solution {
            name: name.into(),
            part,
            expectation: Expectation::default(),
            max_size: None,
        });
        self.solutions.len() - 1
    }
}

fn set_once<T>(slot: &mut Option<T>, part: T, role: &str) -> Result<(), String> {
    match slot.replace(part) {
        Some(_) => {
            Err(format!("this {role} is a duplicate: a problem has only one; remove one of them"))
        }
        None => Ok(()),
    }
}
