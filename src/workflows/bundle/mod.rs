//! Turns a problem into one source file that a judge accepts.
//!
//! `load` reads the problem, the library and the `runtime` into one `tree` of items, `prune`
//! selects those that the solution can reach, and `render` copies their text. Nothing here expands
//! macros or knows types, so the result is a series of ever more cautious candidates, and
//! `check` takes the first that compiles.

mod attributes;
mod check;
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

pub(crate) use self::check::{Bundled, Judged, Options, bundle, ensure_replaceable, save};
use self::macro_scope::MacroScope;
pub(crate) use self::prune::Pruning;
use self::resolve::Resolver;
use self::tree::{Origin, Tree};

/// What to bundle.
struct Request<'a> {
    /// The problem's root file.
    pub module: &'a Path,
    /// The shared library's root file, if the archive has one.
    pub library: Option<&'a Path>,
    /// The name of a solution that the module registers.
    pub solution: &'a str,
    /// The crates that problems may use, as code spells them.
    pub registry_crates: &'a [String],
    /// How much stack the solution gets.
    pub stack_bytes: u64,
}

/// One source file.
pub(crate) struct Bundle {
    /// Its text.
    pub source: String,
    /// The registry crates that it needs.
    pub crates: BTreeSet<String>,
    /// How much was left out.
    pub pruning: Pruning,
}

/// The different bundles of a solution, the smallest first. There is at least one.
fn candidates(request: &Request<'_>) -> Result<Vec<Bundle>> {
    let tree = load::load(request)?;
    ensure_registered(&tree, request)?;
    let resolver = Resolver::new(&tree);
    let mut bundles: Vec<Bundle> = Vec::new();
    for pruning in [Pruning::Tight, Pruning::ByScope, Pruning::ByName, Pruning::Nothing] {
        let selection = prune::select(&tree, &resolver, pruning, request.registry_crates);
        let macros = MacroScope::of(&tree, &resolver, &selection);
        let solution_first = macros.as_ref().map(Some);
        // Only the library's macros can need it to come first, as it does in a plug-in.
        let has_macros = selection
            .kept
            .iter()
            .any(|&id| tree[id].is_macro() && tree[id].origin == Origin::Library);
        for macros in solution_first.into_iter().chain(has_macros.then_some(None)) {
            let source = stamp::stamped(&runtime::with_exit_handler(render::render(
                &tree, &selection, macros,
            )));
            if bundles.iter().all(|earlier| earlier.source != source) {
                bundles.push(Bundle { source, crates: selection.crates.clone(), pruning });
            }
        }
    }
    Ok(bundles)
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
