//! Reads the programs that a `problem.toml` names.

use toml::Spanned;

use super::load::Described;
use super::schema::{GraderTable, Home, JudgeTable};
use crate::model::{Code, Grader, Helper, MAIN, Programs, Role, Solution, Source};
use crate::support::Diagnostic;

impl Described {
    pub(super) fn graders(&self, home: Home<'_>) -> Vec<Grader> {
        let folder = home.folder;
        let placed = |GraderTable {
                          language,
                          files,
                          flags,
                          solution_name,
                      }: &GraderTable| Grader {
            flags: flags.clone(),
            language: language.clone(),
            paths: files
                .iter()
                .map(|file| folder.join(file).components().collect())
                .collect(),
            solution_name: solution_name.clone(),
            package: home.package(),
        };
        self.config
            .grader
            .iter()
            .flatten()
            .map(|it| placed(it.get_ref()))
            .collect()
    }

    pub(super) fn programs(&self, home: Home<'_>) -> Result<Programs, Diagnostic> {
        let (config, mut programs) = (&self.config, Programs::default());
        for table in config.solution.iter().flatten() {
            let (place, table) = (self.place(table), table.get_ref());
            let name = table
                .name
                .clone()
                .unwrap_or_else(|| table.file.to_string_lossy().into());
            let source = Source {
                graders: self.graders(home),
                ..table.source(home, place)
            };
            programs.solutions.push(Solution {
                expectation: table.expectation(),
                max_size: table.max_size,
                ..Solution::new(name, Code::Source(source))
            });
        }
        let judges = [
            (Role::Checker, config.checker.as_slice()),
            (Role::Interactor, config.interactor.as_slice()),
            (
                Role::Validator,
                config.validator.as_deref().unwrap_or_default(),
            ),
        ];
        for (role, table) in judges
            .into_iter()
            .flat_map(|(role, all)| all.iter().map(move |it| (role, it)))
        {
            programs.add(role, self.judge(role, table, home)?, &self.place(table))?;
        }
        let named = config
            .generators
            .iter()
            .flatten()
            .map(|(name, table)| (&**name, table));
        for (name, table) in config.generator.iter().map(|it| (MAIN, it)).chain(named) {
            let (place, table) = (self.place(table), table.get_ref());
            let helper = Helper::generator(Code::Source(table.source(home, place.clone())));
            let (name, args) = (name.into(), table.args.clone().unwrap_or(helper.args));
            programs.add(
                Role::Generator,
                Helper {
                    name,
                    args,
                    max_size: table.max_size,
                    ..helper
                },
                &place,
            )?;
        }
        programs.aggregator = config.aggregator.as_ref().map(|table| {
            let helper = Helper::new(
                Code::Source(table.get_ref().source(home, self.place(table))),
                None,
            );
            Helper {
                args: table.get_ref().args.clone().unwrap_or_default(),
                ..helper
            }
        });
        Ok(programs)
    }

    fn judge(
        &self,
        role: Role,
        table: &Spanned<JudgeTable>,
        home: Home<'_>,
    ) -> Result<Helper, Diagnostic> {
        let (place, table) = (self.place(table), table.get_ref());
        if role != Role::Checker && !table.protocol.has_every_role() {
            return Err(place.says(format!(
                "only a checker can have this protocol; write \"testlib\" or \"kattis\" for the {role}"
            )));
        }
        Ok(Helper {
            args: table.args.clone().unwrap_or_default(),
            time_limit: table.time_limit,
            memory_limit: table.memory_limit,
            ..Helper::new(
                Code::Source(table.source(home, place)),
                Some(table.protocol),
            )
        })
    }
}
