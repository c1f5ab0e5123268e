//! Finds the first of a solution's bundles that compiles, with only what the judge has.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::crates::{Choice, Fate};
use super::{Bundle, Candidates};
use crate::build::{BuildCode, Builder};
use crate::execute::Executor;
use crate::model::{BuildError, CompileError, Edition};
use crate::support::{files, paths};

/// The `cfg` that some judges set, and others do not.
const ONLINE_JUDGE: &str = "ONLINE_JUDGE";

pub(super) struct Compiler<'a> {
    pub builder: &'a Builder<'a>,
    pub executor: &'a dyn Executor,
    pub choice: Choice<'a>,
    /// Holds the source and the executable of the latest build.
    pub folder: &'a Path,
}

impl Compiler<'_> {
    /// The first candidate that compiles as all of `editions`, which is then the latest build.
    /// The solution was written for `own`, if that is known.
    pub(super) fn choose(
        &self,
        candidates: Candidates,
        editions: &[Edition],
        own: Option<Edition>,
    ) -> Result<Bundle> {
        let Candidates {
            bundles,
            with_impossible,
        } = candidates;
        let (mut refusal, smallest) = (
            None,
            bundles.iter().position(|it| !it.is_verbatim).unwrap_or(0),
        );
        for (index, bundle) in bundles.iter().enumerate() {
            let mut refusals = Vec::new();
            for edition in editions {
                let refused = self.refusal(
                    bundle,
                    *edition,
                    &[Fate::Left],
                    Some(edition) == editions.last(),
                )?;
                refusals.extend(refused.map(|error| (*edition, error)));
            }
            let taken = editions
                .iter()
                .find(|it| refusals.iter().all(|(refused, _)| refused != *it));
            match (taken, refusals.into_iter().next()) {
                (_, None) => return Ok(bundle.clone()),
                // Keeping more code cannot mend what only one edition refuses.
                (Some(taken), Some(refused)) if !bundle.is_verbatim => {
                    return Err(only_as(*taken, refused));
                }
                (_, refused) if index == smallest => refusal = refused,
                _ => {}
            }
        }
        let (refused, smallest) = (
            refusal.context("there is nothing to bundle")?,
            &bundles[smallest],
        );
        if let Some(own) = own.filter(|own| !editions.contains(own))
            && self.refusal(smallest, own, &[Fate::Left], false)?.is_none()
        {
            return Err(only_as(own, refused));
        }
        let mut blamed = self.impossible(smallest);
        if let Some(bundle) = with_impossible.filter(|_| blamed.is_empty())
            && self
                .refusal(
                    &bundle,
                    own.unwrap_or(editions[0]),
                    &[Fate::Left, Fate::Impossible],
                    false,
                )?
                .is_none()
        {
            blamed = self.impossible(&bundle);
        }
        let (edition, error) = refused;
        let why = match blamed.is_empty() {
            true => format!("no bundle for edition {edition} (keeping more code does not help)"),
            false => format!(
                "a bundle cannot hold {} (do without it, or if your judge has it, list it in \
                 `crates` under [bundle] in runner.toml)",
                blamed.join(" and ")
            ),
        };
        Err(anyhow!(BuildError::Compile(error)).context(why))
    }

    /// The crates that a bundle names and can never have.
    fn impossible(&self, bundle: &Bundle) -> Vec<String> {
        let all = self.choice.named(Fate::Impossible);
        let named = bundle.crates.iter().filter_map(|name| all.get(&**name));
        let describe = |about: &&crate::build::Crate| match about.runs {
            Some(BuildCode::Script) => {
                format!("`{}`, a crate with a build script", about.package.name)
            }
            _ => format!("`{}`, a procedural macro", about.package.name),
        };
        named.map(describe).collect()
    }

    /// Compiles the bundle as judges do, with and without their `cfg` if it could tell.
    fn refusal(
        &self,
        bundle: &Bundle,
        edition: Edition,
        given: &[Fate],
        optimise: bool,
    ) -> Result<Option<CompileError>> {
        let source = self.folder.join("bundle.rs");
        files::write_atomically(&source, &bundle.source)?;
        let crates = given.iter().flat_map(|fate| self.choice.named(*fate));
        let crates = Vec::from_iter(crates.map(|(name, about)| (name, &*about.library)));
        let rustc = |more: &[&str]| {
            let edition = edition.flag();
            let flags = [&[&edition, "-Awarnings", "-Cdebug-assertions=off"], more].concat();
            self.builder
                .compile_alone(self.executor, (&source, self.folder), &crates, &flags)?;
            self.ensure_self_contained()
        };
        let quick = "--emit=metadata,dep-info";
        let local = if bundle.source.contains(ONLINE_JUDGE) {
            rustc(&[quick])
        } else {
            Ok(())
        };
        match local
            .and_then(|()| rustc(&["--cfg", ONLINE_JUDGE, quick][..if optimise { 2 } else { 3 }]))
        {
            Ok(()) => Ok(None),
            Err(BuildError::Compile(error)) => {
                let shown = paths::relative(&source, &self.builder.archive.root);
                let log = error.log.replace(&*shown.to_string_lossy(), "bundle.rs");
                Ok(Some(CompileError { log, ..error }))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Fails if the latest build read another file or a variable, which a judge would not have.
    fn ensure_self_contained(&self) -> Result<(), BuildError> {
        let read = fs::read_to_string(self.folder.join("plugin.d"));
        let read = read.context("cannot read rustc's list of sources")?;
        let files = read
            .lines()
            .filter_map(|line| line.strip_suffix(':'))
            .skip(1);
        let variables = read
            .lines()
            .filter_map(|line| Some(line.strip_prefix("# env-dep:")?.split_once('=')?.0));
        match variables.chain(files).next() {
            None => Ok(()),
            Some(name) => Err(BuildError::Compile(CompileError {
                log: format!(
                    "it needs `{name}`, which a judge does not have; \
                 use no `env!`, and give `include_str!` a plain literal"
                ),
                ..CompileError::default()
            })),
        }
    }
}

fn only_as(taken: Edition, (refused, error): (Edition, CompileError)) -> anyhow::Error {
    let advice = format!("if your judge has {taken}, pass `--edition {taken}`");
    anyhow!(BuildError::Compile(error))
        .context(format!("no bundle for edition {refused} ({advice})"))
}
