//! Reads the outside programs that a `problem.toml` names.

use toml::Spanned;

use super::load::ProblemToml;
use super::schema::{
    AggregatorTable, GeneratorTable, GraderTable, JudgeTable, SolutionTable, SourceContext,
};
use crate::model::{Code, Grader, Helper, MAIN, Programs, Role, Solution, Source};
use crate::support::Diagnostic;

impl ProblemToml {
    /// Returns the grader of each `[[grader]]` table.
    pub(super) fn graders(&self, context: SourceContext<'_>) -> Vec<Grader> {
        let tables = self.config.grader.as_deref().unwrap_or_default();
        tables
            .iter()
            .map(|table| make_grader(table.get_ref(), context))
            .collect()
    }

    /// Returns all programs that the file names. Fails if two programs conflict, or if a program
    /// has a protocol that does not fit its role.
    pub(super) fn programs(&self, context: SourceContext<'_>) -> Result<Programs, Diagnostic> {
        let config = &self.config;
        let mut programs = Programs::default();

        for table in config.solution.as_deref().unwrap_or_default() {
            programs.solutions.push(self.make_solution(table, context));
        }

        if let Some(table) = &config.checker {
            self.add_judge(&mut programs, Role::Checker, table, context)?;
        }
        if let Some(table) = &config.interactor {
            self.add_judge(&mut programs, Role::Interactor, table, context)?;
        }
        for table in config.validator.as_deref().unwrap_or_default() {
            self.add_judge(&mut programs, Role::Validator, table, context)?;
        }

        if let Some(table) = &config.generator {
            self.add_generator(&mut programs, MAIN, table, context)?;
        }
        if let Some(named_generators) = &config.generators {
            for (name, table) in named_generators {
                self.add_generator(&mut programs, name, table, context)?;
            }
        }

        if let Some(table) = &config.aggregator {
            programs.aggregator = Some(self.make_aggregator(table, context));
        }
        Ok(programs)
    }

    /// Returns the solution of a `[[solution]]` table. Without a `name`, its file is its name.
    fn make_solution(
        &self,
        table: &Spanned<SolutionTable>,
        context: SourceContext<'_>,
    ) -> Solution {
        let place = self.place_of(table);
        let table = table.get_ref();
        let name = match &table.name {
            Some(name) => name.clone(),
            None => table.file.to_string_lossy().into_owned(),
        };
        let source = Source {
            graders: self.graders(context),
            ..table.source(context, place)
        };
        Solution {
            expectation: table.expectation(),
            max_size: table.max_size,
            ..Solution::new(name, Code::Source(source))
        }
    }

    /// Adds a checker, an interactor or a validator to `programs`, as `role` says.
    fn add_judge(
        &self,
        programs: &mut Programs,
        role: Role,
        table: &Spanned<JudgeTable>,
        context: SourceContext<'_>,
    ) -> Result<(), Diagnostic> {
        let place = self.place_of(table);
        let table = table.get_ref();
        if role != Role::Checker && !table.protocol.has_every_role() {
            return Err(place.diagnostic(format!(
                "only a checker can have this protocol; write \"testlib\" or \"kattis\" for the \
                 {role}"
            )));
        }

        let code = Code::Source(table.source(context, place.clone()));
        let judge = Helper {
            args: table.args.clone().unwrap_or_default(),
            time_limit: table.time_limit,
            memory_limit: table.memory_limit,
            ..Helper::new(code, Some(table.protocol))
        };
        programs.add(role, judge, &place)
    }

    /// Adds the generator `name` to `programs`. Without `args`, it gets the default arguments.
    fn add_generator(
        &self,
        programs: &mut Programs,
        name: &str,
        table: &Spanned<GeneratorTable>,
        context: SourceContext<'_>,
    ) -> Result<(), Diagnostic> {
        let place = self.place_of(table);
        let table = table.get_ref();

        let mut generator = Helper::generator(Code::Source(table.source(context, place.clone())));
        generator.name = name.into();
        generator.max_size = table.max_size;
        if let Some(args) = &table.args {
            generator.args = args.clone();
        }
        programs.add(Role::Generator, generator, &place)
    }

    /// Returns the program of the `[aggregator]` table.
    fn make_aggregator(
        &self,
        table: &Spanned<AggregatorTable>,
        context: SourceContext<'_>,
    ) -> Helper {
        let place = self.place_of(table);
        let table = table.get_ref();
        let code = Code::Source(table.source(context, place));
        let no_protocol = None;
        Helper {
            args: table.args.clone().unwrap_or_default(),
            ..Helper::new(code, no_protocol)
        }
    }
}

/// Returns the grader of a `[[grader]]` table, with the full paths of its files.
fn make_grader(table: &GraderTable, context: SourceContext<'_>) -> Grader {
    let paths = table.files.iter().map(|file| context.full_path(file));
    Grader {
        flags: table.flags.clone(),
        language: table.language.clone(),
        paths: paths.collect(),
        solution_name: table.solution_name.clone(),
        package: context.imported_package(),
    }
}
