//! Turns a problem into one source file that a judge accepts.
//!
//! `load` reads the problem, the library, the `runtime` and the `crates` into one `tree` of items, `prune`
//! selects those that the solution can reach, and `render` copies their text. Nothing here expands
//! macros or knows types, so the result is a series of ever more cautious candidates, and
//! `compiler` takes the first that compiles.

mod attributes;
mod check;
mod compiler;
mod crates;
mod imports;
mod load;
mod macro_scope;
mod mentions;
mod outline;
mod prune;
mod registration;
mod render;
mod resolve;
mod runtime;
mod source;
mod spacing;
mod stamp;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

pub(crate) use self::check::{Bundled, Judged, Options, bundle};
use self::crates::{Choice, Fate};
use self::macro_scope::MacroScope;
use self::prune::Foreign;
pub(crate) use self::prune::Pruning;
use self::render::Order;
use self::resolve::Resolver;
pub(crate) use self::stamp::{ensure_replaceable, save};
use self::tree::{Origin, Tree};

/// What to bundle.
struct Request<'a> {
    /// The problem's root file.
    pub module: &'a Path,
    pub form: Form,
    /// The shared library's root file, if the problem can use one.
    pub library: Option<&'a Path>,
    /// The name of a solution that the module registers.
    pub solution: &'a str,
    pub choice: Choice<'a>,
    /// How much stack the solution gets.
    pub stack_bytes: u64,
    /// The problem's `input_file` and `output_file`.
    pub files: [Option<&'a str>; 2],
}

/// Where the solution is.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Module,
    /// It is the `main` of a plain program, which stays the root.
    Program,
    /// A plain program registers it.
    InProgram,
}

/// One source file.
#[derive(Clone)]
pub(crate) struct Bundle {
    /// Its text.
    pub source: String,
    /// The crates that it needs from the judge.
    pub crates: BTreeSet<String>,
    /// How much was left out.
    pub pruning: Pruning,
    /// Whether it is the user's file as it is.
    pub is_verbatim: bool,
}

/// The different bundles of a solution.
struct Candidates {
    /// The best first. There is at least one.
    pub bundles: Vec<Bundle>,
    /// One that keeps the imports from crates that cannot be had. If only that compiles, given
    /// those crates, they are to blame.
    pub with_impossible: Option<Bundle>,
}

fn candidates(request: &Request<'_>) -> Result<Candidates> {
    let tree = load::load(request)?;
    if request.form != Form::Program {
        ensure_registered(&tree, request)?;
    }
    let resolver = Resolver::new(&tree);
    let [left, impossible] =
        [Fate::Left, Fate::Impossible].map(|it| request.choice.named(it).into_keys().collect());
    let foreign = Foreign {
        left,
        impossible,
        keeps_impossible: false,
    };
    let of = |pruning, foreign: &Foreign<'_>| {
        let selection = prune::select(&tree, &resolver, pruning, foreign);
        let macros = MacroScope::of(&tree, &resolver, &selection);
        // Only the library's macros can need it to come first, as it does in a plug-in.
        let has_macros = selection
            .kept
            .iter()
            .any(|&id| tree[id].is_macro() && tree[id].origin == Origin::Library);
        let orders = match request.form {
            Form::Program => vec![Order::Program],
            _ => macros
                .iter()
                .map(Order::SolutionFirst)
                .chain(has_macros.then_some(Order::LibraryFirst))
                .collect(),
        };
        Vec::from_iter(orders.into_iter().map(|order| {
            let source = stamp::stamped(&runtime::with_exit_handler(render::render(
                &tree, &selection, order,
            )));
            Bundle {
                source,
                crates: selection.crates.clone(),
                pruning,
                is_verbatim: false,
            }
        }))
    };
    let mut bundles = Vec::new();
    let text = source::Source::read_alone(request.module)?;
    if request.form == Form::Program && tree.sources.len() == 1 && tree.sources[0].text == text {
        let crates = prune::select(&tree, &resolver, Pruning::Nothing, &foreign).crates;
        bundles.push(Bundle {
            source: text,
            crates,
            pruning: Pruning::Tight,
            is_verbatim: true,
        });
    }
    for pruning in [
        Pruning::Tight,
        Pruning::ByScope,
        Pruning::ByName,
        Pruning::Nothing,
    ] {
        for bundle in of(pruning, &foreign) {
            if bundles
                .iter()
                .all(|earlier: &Bundle| earlier.source != bundle.source)
            {
                bundles.push(bundle);
            }
        }
    }
    let foreign = Some(Foreign {
        keeps_impossible: true,
        ..foreign
    })
    .filter(|it| !it.impossible.is_empty());
    Ok(Candidates {
        bundles,
        with_impossible: foreign.and_then(|it| of(Pruning::ByScope, &it).pop()),
    })
}

fn ensure_registered(tree: &Tree, request: &Request<'_>) -> Result<()> {
    if tree.has_entry() || !tree.indirect_registrations.is_empty() {
        return Ok(());
    }
    let (file, name) = (request.module.display(), request.solution);
    if tree.solutions.is_empty() {
        bail!("{file} registers no solution; call `register!` there, outside any function");
    }
    bail!(
        "{file} registers no solution named `{name}`; pass `--solution` with one of: {}",
        tree.solutions.join(", ")
    )
}
