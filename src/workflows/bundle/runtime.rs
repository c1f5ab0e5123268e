//! The bundle's `main`, and its stand-in for the `casebook` crate.
//!
//! The bundle calls itself `casebook`, so no path in the user's code has to be rewritten, even
//! inside a macro.

use anyhow::Result;

use super::Request;
use super::source::Source;

const TEMPLATE: &str = include_str!("runtime.rs.txt");

const MODULES: [(&str, &str); 4] = [
    ("problem", include_str!("../../plugin/api/problem.rs")),
    ("input", include_str!("../../plugin/api/input.rs")),
    ("output", include_str!("../../plugin/api/output.rs")),
    ("rng", include_str!("../../plugin/api/rng.rs")),
];

/// The stack's size in MiB lies in this range. The top still fits a 32-bit address space.
const STACK_MIB: (u64, u64) = (8, 1024);

/// The text of the bundle's root module, before pruning.
pub(super) fn source(request: &Request<'_>) -> Result<Source> {
    let modules = MODULES
        .map(|(name, text)| format!("pub mod {name} {{\n{}}} // mod {name}\n", condense(text)));
    let stack = (request.stack_bytes >> 20).clamp(STACK_MIB.0, STACK_MIB.1);
    let text = TEMPLATE
        .replace("STACK_MIB", &stack.to_string())
        .replace("PLUGIN_MODULES\n", &modules.join("\n"))
        .replace("SOLUTION_NAME", &format!("{:?}", request.solution));
    Source::new("casebook's runtime".into(), text)
}

/// Drops the comment lines of one of our own files, none of which is inside a string.
fn condense(text: &str) -> String {
    let code: String =
        text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
    // In one crate with the user's code, a `pub(crate)` method would win over a namesake in the
    // user's own extension trait.
    code.trim_start().replace("pub(crate)", "pub(super)")
}
