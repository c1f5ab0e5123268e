//! Makes the input and the answer of a generated case, and keeps recorded ones in the cache.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::helpers::{Draw, generate};
use super::{Judge, ending};
use crate::archive::config::Checksum;
use crate::archive::content::Cleaned;
use crate::archive::problem::Generated;
use crate::archive::settings::Settings;
use crate::execute::{Blob, Worker};
use crate::files::{self, Digest};
use crate::text;

/// A generated case, made or fetched.
pub(crate) struct Made {
    pub input: Blob,
    pub answer: Blob,
}

impl Made {
    pub(crate) fn checksum(&self) -> Result<Checksum> {
        Ok(Checksum { input: self.input.digest()?, answer: self.answer.digest()? })
    }
}

impl Judge<'_> {
    /// The case as it was recorded: from the cache, or else made again and held to its checksum.
    pub(super) fn recorded(
        &self,
        worker: &Worker,
        case: &Generated,
        settings: &Settings,
    ) -> Result<Made> {
        let cached = |digest: Digest| {
            let file = File::open(self.cache_path(case, digest)).ok()?;
            let len = file.metadata().ok()?.len();
            Some(Blob::new(file, len)).filter(|blob| blob.digest().is_ok_and(|it| it == digest))
        };
        match case.checksum.and_then(|sum| cached(sum.input).zip(cached(sum.answer))) {
            Some((input, answer)) => Ok(Made { input, answer }),
            None => self.remake(worker, case, settings),
        }
    }

    /// Makes the case, whatever the cache holds, and fails unless it matches its checksum.
    pub(crate) fn remake(
        &self,
        worker: &Worker,
        case: &Generated,
        settings: &Settings,
    ) -> Result<Made> {
        let filter = text::shell_quote(&format!("{}::{}", self.problem.id, case.name));
        let cure =
            format!("undo the change, or accept it with `casebook record {filter} --replace`");
        let made = self.make(worker, case, settings)?;
        if let Some(recorded) = case.checksum {
            let now = made.checksum()?;
            if now.input != recorded.input {
                bail!(
                    "the generator no longer makes the input that the checksum records, or `seed` or `size` was edited; {cure}"
                );
            } else if now.answer != recorded.answer {
                let name = case.answer_from.as_deref().unwrap_or("main");
                bail!("`{name}` no longer gives the answer that the checksum records; {cure}");
            }
            self.keep(case, &made)?;
        }
        Ok(made)
    }

    /// Runs the generator, and then the solution that gives the answer.
    pub(crate) fn make(
        &self,
        worker: &Worker,
        case: &Generated,
        settings: &Settings,
    ) -> Result<Made> {
        let generator = self.generator(worker)?;
        let drawn = generate(worker, generator, Draw::Seed(case.seed), case.size, settings)?;
        let input =
            drawn.map_err(|reason| anyhow::anyhow!("the generator failed: {reason}"))?.input;
        if self.kit.interactor.is_some() {
            return Ok(Made { input, answer: Blob::empty()? });
        }
        let solution = self.kit.solution(case.answer_from.as_deref().unwrap_or("main"))?;
        let program = self.builder.program(worker, &solution.part);
        let program = program.with_context(|| format!("cannot build `{}`", solution.name))?;
        let delivered = Cleaned::new(input.duplicate()?, settings.rule.raw_files)?.whole();
        let (run, answer) =
            worker.capture(program.job(&[], settings.limits.for_helpers()), Some(&delivered))?;
        if let Some((_, reason)) = ending::failure(&run) {
            bail!("`{}`, which gives the answer, failed: {reason}", solution.name);
        }
        Ok(Made { input, answer })
    }

    /// Puts a case in the cache, where its checksum finds it.
    pub(crate) fn keep(&self, case: &Generated, made: &Made) -> Result<()> {
        [&made.input, &made.answer].into_iter().try_for_each(|blob| {
            files::replace_from(&self.cache_path(case, blob.digest()?), blob.reader())
        })
    }

    /// With the case's own keys in the path, an edit to one of them is not answered from the cache.
    fn cache_path(&self, case: &Generated, digest: Digest) -> PathBuf {
        let keys = Digest::of_value(&(&self.problem.id, case.seed, case.size, &case.answer_from));
        self.builder.archive.cache.join("generated").join(format!("{keys}-{digest}"))
    }
}
