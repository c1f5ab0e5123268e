//! Makes the input and the answer of a generated case, and keeps recorded ones in the cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::Engine;
use crate::archive::bytes::{self, Answer, CaseBytes};
use crate::archive::layout::files_under;
use crate::execute::Executor;
use crate::judge::{self, Draw};
use crate::model::{
    Case, Checksum, Code, Content, Form, Generated, Helper, Malfunction, Problem, Reason, Role,
    Settings, Solution, Source,
};
use crate::support::{Blob, Digest, files};

/// The digest of each input that has been made for an optimisation problem, by that of its keys.
pub(super) type Drawn = Mutex<HashMap<Digest, Digest>>;

fn drifted(problem: &Problem, case: &Case, author: Option<String>) -> Reason {
    Reason::Drifted {
        filter: format!("{}::{}", problem.id, case.name),
        author,
    }
}

pub(super) fn hold_to_checksum(
    problem: &Problem,
    case: &Case,
    generated: &Generated,
    input: &Blob,
) -> Result<(), Reason> {
    let digest = input.digest()?;
    match generated.checksum {
        Some(recorded) if recorded.input != digest => Err(drifted(problem, case, None)),
        _ => Ok(()),
    }
}

fn is_built_otherwise(source: &Source, original: &Source) -> bool {
    let has_table = source.declared.file.is_some();
    has_table && (source.flags != original.flags || source.include != original.include)
}

fn digests_of(files: &[PathBuf]) -> Vec<Option<Digest>> {
    files
        .iter()
        .map(|file| Digest::of_file(file).ok())
        .collect()
}

impl Engine<'_> {
    /// Whether `solution` is the one that gives the case its answer: by its name, or by its source.
    pub(super) fn is_author(
        &self,
        problem: &Problem,
        case: &Generated,
        solution: &Solution,
    ) -> bool {
        let Some(name) = problem.author_of(case) else {
            return false;
        };
        let Ok(author) = problem.programs.solution(name) else {
            return false;
        };
        if author.name == solution.name {
            return true;
        }
        let Some(source) = solution.code.source() else {
            return false;
        };
        let original = match (&author.code, &problem.module) {
            // Two tables can make different programs of one file.
            (Code::Source(original), _) if is_built_otherwise(source, original) => return false,
            (Code::Source(original), _) => &original.path,
            (
                Code::Registered {
                    form: Form::Program,
                    ..
                },
                Some(module),
            ) => module,
            _ => return false,
        };
        let neighbours = |file: &Path| digests_of(&self.builder.neighbours_of(file));
        digests_of(&files_under(&source.path)) == digests_of(&files_under(original))
            && neighbours(&source.path) == neighbours(original)
    }

    /// The case as it was recorded, if the cache has it.
    pub(super) fn cached(&self, problem: &Problem, case: &Generated) -> Option<CaseBytes> {
        let cached = |digest: Digest| {
            let blob = bytes::open(&Content::File(self.cache_path(problem, case, digest))).ok()?;
            (blob.digest().ok()? == digest).then_some(blob)
        };
        let Checksum { input, answer } = case.checksum?;
        Some(CaseBytes::made(
            cached(input)?,
            Answer::made(cached(answer)?),
        ))
    }

    /// Makes the case, whatever the cache holds, and holds it to its checksum. An answer that
    /// cannot be had matters only to whoever asks for it, so a checker gets the chance not to.
    pub(crate) fn remake(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        case: &Case,
        generated: &Generated,
    ) -> Result<CaseBytes, Reason> {
        let (input, answer) = self.make(executor, problem, generated, &case.settings)?;
        hold_to_checksum(problem, case, generated, &input)?;
        let answer = answer.and_then(|answer| match generated.checksum {
            Some(recorded) if recorded.answer != answer.digest()? => Err(drifted(
                problem,
                case,
                problem.author_of(generated).map(Into::into),
            )),
            Some(_) => self
                .keep(problem, generated, [&input, &answer])
                .map(|_| answer),
            None => Ok(answer),
        });
        match answer {
            Ok(answer) => Ok(CaseBytes::made(input, Answer::made(answer))),
            Err(why) if problem.programs.checker.is_some() => {
                Ok(CaseBytes::made(input, Answer::Lost(why)))
            }
            Err(why) => Err(why),
        }
    }

    pub(super) fn generate(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        case: &Generated,
        settings: &Settings,
    ) -> Result<Blob, Reason> {
        let generator = self.generator(executor, problem, case.generator.as_deref())?;
        let size = case
            .size
            .or(generator.helper.max_size)
            .unwrap_or(Helper::MAX_SIZE);
        let input = generator
            .generate(executor, Draw::Seed(case.seed), size, &case.args, settings)?
            .input;
        // Scores are compared, which means nothing unless they are for one input.
        if settings.objective.is_some() {
            let keys =
                Digest::of_value(&(&problem.id, &case.generator, case.seed, size, &case.args));
            let digest = input.digest()?;
            if *self
                .drawn
                .lock()
                .expect("no worker panicked")
                .entry(keys)
                .or_insert(digest)
                != digest
            {
                return Err(Reason::Helper(
                    Role::Generator,
                    Malfunction::Unrepeatable.into(),
                ));
            }
        }
        Ok(input)
    }

    /// Runs the generator, and then the solution that gives the answer.
    pub(crate) fn make(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        case: &Generated,
        settings: &Settings,
    ) -> Result<(Blob, Result<Blob, Reason>), Reason> {
        let input = self.generate(executor, problem, case, settings)?;
        let Some(author) = problem
            .author_of(case)
            .filter(|_| problem.has_outputs(settings))
        else {
            return Ok((input, Ok(Blob::empty()?)));
        };
        let author = problem.programs.solution(author).map_err(Reason::Runner)?;
        let answer = match self.builder.program(executor, problem, &author.code) {
            Ok(program) => judge::answer(
                executor,
                &program,
                &input,
                settings,
                settings.limits().for_helpers(),
            )?
            .map_err(|(failure, said)| Malfunction::Failed(failure, said)),
            Err(error) => Err(Malfunction::Unbuilt(error)),
        };
        Ok((
            input,
            answer.map_err(|it| Reason::Author(author.name.clone(), it.into())),
        ))
    }

    /// Puts an input and its answer in the cache, where their checksum finds them.
    pub(crate) fn keep(
        &self,
        problem: &Problem,
        case: &Generated,
        [input, answer]: [&Blob; 2],
    ) -> Result<Checksum, Reason> {
        let keep = |blob: &Blob| {
            let digest = blob.digest()?;
            files::replace_from(&self.cache_path(problem, case, digest), blob.reader())
                .map(|()| digest)
        };
        Ok(Checksum {
            input: keep(input)?,
            answer: keep(answer)?,
        })
    }

    /// With the case's own keys in the path, an edit to one of them is not answered from the cache.
    fn cache_path(&self, problem: &Problem, case: &Generated, digest: Digest) -> PathBuf {
        let Generated {
            seed,
            size,
            generator,
            args,
            answer_from,
            ..
        } = case;
        let keys = Digest::of_value(&(&problem.id, seed, size, generator, args, answer_from));
        self.archive
            .generated_dir()
            .join(format!("{keys}-{digest}"))
    }
}
