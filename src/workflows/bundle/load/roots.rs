//! Puts the problem, the library, the runtime and the crates that they name under one root.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Folders, Loader, calls};
use crate::build::Dependencies;
use crate::model::Edition;
use crate::workflows::bundle::crates::{self, Choice, Dialect, Fate, Home};
use crate::workflows::bundle::source::Source;
use crate::workflows::bundle::tree::{Extent, Kind, NodeId, Origin, ROOT, Tree};
use crate::workflows::bundle::{Form, Request, runtime};

/// The module of the runtime, where the root is a plain program.
pub const RUNTIME: &str = "__casebook";

/// Reads all that a bundle could hold.
pub fn load(request: &Request<'_>) -> Result<Tree> {
    let (choice, is_program) = (request.choice, request.form == Form::Program);
    let mut loader = Loader {
        tree: Tree::default(),
        request,
        dialect: Dialect::default(),
    };
    if !is_program {
        loader.top_module(
            None,
            Origin::Runtime,
            "mod crate",
            runtime::source(request)?,
        )?;
    }
    loader.dialect.crates = paths_of(choice, &choice.crates.direct, false);
    loader
        .dialect
        .crates
        .extend(is_program.then(|| ("casebook".into(), format!("crate::{RUNTIME}"))));
    loader.dialect.root = (request.form == Form::InProgram).then_some("problem");
    let (parent, name) = if is_program {
        (None, "mod crate")
    } else {
        (Some(ROOT), "mod problem")
    };
    loader.top_module(parent, Origin::Problem, name, Source::read(request.module)?)?;
    loader.dialect.root = None;
    if let Some(library) = request.library {
        loader.top_module(
            Some(ROOT),
            Origin::Library,
            "mod lib",
            Source::read(library)?,
        )?;
    }

    let (mut wanted, mut loaded) = (std::mem::take(&mut loader.dialect.used), BTreeSet::new());
    while let Some(path) = wanted.pop_first() {
        if let Some(unit) = Unit::at(request, &path).filter(|_| loaded.insert(path)) {
            let home = unit.home(request)?;
            unit.load(&mut loader, Some(ROOT), home)?;
            wanted.append(&mut loader.dialect.used);
        }
    }
    calls::outline_all(&mut loader.tree);
    Ok(loader.tree)
}

/// The paths that stand for these crates. With `renaming`, one that is left gets its own name back.
fn paths_of(choice: Choice<'_>, crates: &Dependencies, renaming: bool) -> BTreeMap<String, String> {
    let path = |(name, index): &(String, usize)| match (
        choice.fate(*index),
        &choice.crates.all[*index].name,
    ) {
        (Fate::WrittenIn, _) => Some((name.clone(), format!("crate::{}", choice.module(*index)))),
        (_, own) => renaming.then(|| (name.clone(), format!("::{own}"))),
    };
    crates.iter().filter_map(path).collect()
}

/// Something that is written in as a crate.
#[derive(Clone, Copy)]
enum Unit {
    Runtime,
    Crate(usize),
}

impl Unit {
    fn at(request: &Request<'_>, path: &str) -> Option<Self> {
        let (choice, module) = (request.choice, path.strip_prefix("crate::")?);
        let index = (0..choice.crates.all.len()).find(|&index| choice.module(index) == module);
        index
            .map(Self::Crate)
            .or((module == RUNTIME).then_some(Self::Runtime))
    }

    /// Its macros are known only once all its files have been read, so this reads them for that.
    fn home(self, request: &Request<'_>) -> Result<Home> {
        let (module, edition, features) = match self {
            Self::Runtime => (RUNTIME.into(), Edition::E2024, Vec::new()),
            Self::Crate(index) => {
                let about = &request.choice.crates.all[index];
                (
                    request.choice.module(index),
                    about.edition,
                    about.features.clone(),
                )
            }
        };
        let home = Home {
            module,
            edition,
            features,
            macros: BTreeSet::new(),
        };
        let mut trial = Loader {
            tree: Tree::default(),
            request,
            dialect: Dialect::default(),
        };
        self.load(&mut trial, None, home.clone())?;
        let exported = trial
            .tree
            .nodes
            .into_iter()
            .filter(|it| matches!(it.kind, Kind::Macro { exported: true, .. }));
        Ok(Home {
            macros: exported.flat_map(|node| node.names).collect(),
            ..home
        })
    }

    fn load(self, loader: &mut Loader<'_>, parent: Option<NodeId>, home: Home) -> Result<()> {
        let (choice, mut declaration) = (loader.request.choice, format!("pub mod {}", home.module));
        loader.dialect = Dialect {
            home: Some(home),
            ..Dialect::default()
        };
        let (origin, source) = match self {
            Self::Runtime => (Origin::Runtime, runtime::source(loader.request)?),
            Self::Crate(index) => {
                let about = &choice.crates.all[index];
                loader.dialect.crates = paths_of(choice, &about.dependencies, true);
                declaration.insert_str(0, &crates::heading(about));
                (Origin::Crate(index), Source::read(&about.root)?)
            }
        };
        let id = NodeId(loader.tree.nodes.len());
        loader.top_module(parent, origin, &declaration, source)?;
        let left = choice.named(Fate::Left);
        let hoisted = loader
            .dialect
            .hoisted
            .iter()
            .filter(|name| left.contains_key(name.as_str()));
        loader
            .tree
            .hoisted
            .extend(hoisted.map(|name| (id, name.clone())));
        Ok(())
    }
}

impl Loader<'_> {
    fn top_module(
        &mut self,
        parent: Option<NodeId>,
        origin: Origin,
        declaration: &str,
        source: Source,
    ) -> Result<()> {
        let folders = Folders::beside(&source.path);
        // The root's own text does not declare these modules.
        let id = self.add(
            parent,
            origin,
            Extent {
                source: 0,
                range: 0..0,
            },
            Kind::Omitted,
        );
        self.tree.nodes[id.0]
            .names
            .extend(declaration.rsplit(' ').next().map(String::from));
        self.fill_from_file(id, declaration.into(), source, &folders)
    }

    /// The file as it reads among all the others.
    pub(super) fn rewritten(&mut self, source: Source) -> Result<Source> {
        for path in self.dialect.macro_sources(&source) {
            if let Some(unit) = Unit::at(self.request, &path) {
                self.dialect.load_macros(&unit.home(self.request)?);
            }
            self.dialect
                .hoisted
                .extend(path.strip_prefix("::").map(String::from));
        }
        self.dialect.rewrite(source)
    }
}
