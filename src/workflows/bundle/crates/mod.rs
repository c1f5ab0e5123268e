//! Which crates a bundle writes in, and which it leaves to the judge.
//!
//! A crate becomes a module of the root, under a name of its own. Before its files are parsed, `cfg`
//! settles its features and `paths` makes what it names lead to the same items. From then on it is
//! code like the library's, and is pruned as that is.

mod cfg;
pub(super) mod edits;
mod notice;
mod paths;

use std::collections::BTreeMap;

pub(super) use self::notice::heading;
pub(super) use self::paths::{Dialect, Home};
use crate::build::{Crate, Crates};
use crate::support::Diagnostic;

/// What becomes of a crate.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    WrittenIn,
    /// The judge has it, or must.
    Left,
    /// The judge lacks it, and it runs code when it is built.
    Impossible,
}

/// The archive's crates, and what the judge has.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub crates: &'a Crates,
    /// `[bundle] crates`.
    pub judge_has: Option<&'a [String]>,
}

impl<'a> Choice<'a> {
    pub(super) fn fate(&self, index: usize) -> Fate {
        let Crate {
            name,
            package,
            runs,
            ..
        } = &self.crates.all[index];
        let is_it = |listed: &String| {
            [name, &package.name]
                .iter()
                .any(|own| own.replace('-', "_") == listed.replace('-', "_"))
        };
        match self
            .judge_has
            .map_or(package.source.is_some(), |all| all.iter().any(is_it))
        {
            true => Fate::Left,
            false if runs.is_some() => Fate::Impossible,
            false => Fate::WrittenIn,
        }
    }

    /// A warning for each of the judge's crates that is probably meant to be one of the archive's.
    pub(super) fn misspelt(&self) -> impl Iterator<Item = Diagnostic> {
        let all = self.crates.all.iter().enumerate();
        let unlisted = all
            .filter(|it| self.fate(it.0) != Fate::Left)
            .map(|it| &it.1.package.name);
        self.judge_has
            .into_iter()
            .flatten()
            .filter_map(move |listed| {
                let near = unlisted
                    .clone()
                    .find(|name| name.len() > 4 && strsim::osa_distance(name, listed) == 1)?;
                Some(Diagnostic::new(format!(
                    "runner.toml: [bundle] lists the crate `{listed}`; did you mean `{near}`?"
                )))
            })
    }

    /// The module that holds it. Two versions of one crate get two.
    pub(super) fn module(&self, index: usize) -> String {
        let name = &self.crates.all[index].name;
        match self.crates.all[..index]
            .iter()
            .filter(|other| other.name == *name)
            .count()
        {
            0 => format!("__{name}"),
            earlier => format!("__{name}_{}", earlier + 1),
        }
    }

    /// The crates of this fate that the code of a bundle can name, by that name.
    pub(super) fn named(&self, fate: Fate) -> BTreeMap<&'a str, &'a Crate> {
        let (all, direct) = (&self.crates.all, &self.crates.direct);
        let written = (0..all.len()).filter(|&index| self.fate(index) == Fate::WrittenIn);
        let indirect = written.flat_map(|index| &all[index].dependencies);
        let names = indirect.map(|&(_, index)| (&all[index].name, index));
        let names = names.chain(direct.iter().map(|(name, index)| (name, *index)));
        names
            .filter(|it| self.fate(it.1) == fate)
            .map(|(name, index)| (&**name, &all[index]))
            .collect()
    }
}
