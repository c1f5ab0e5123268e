//! The bundle's `main`, and its stand-in for the `casebook` crate.
//!
//! The bundle calls itself `casebook`, so no path in the user's code has to be rewritten, even
//! inside a macro.

use anyhow::Result;

use super::Request;
use super::crates::edits::Edits;
use super::source::Source;

const TEMPLATE: &str = include_str!("runtime.rs.txt");

const MODULES: [(&str, &str); 9] = [
    ("problem", include_str!("../../plugin/api/problem.rs")),
    ("input", include_str!("../../plugin/api/input/mod.rs")),
    ("output", include_str!("../../plugin/api/output.rs")),
    ("pending", include_str!("../../plugin/api/pending.rs")),
    ("json", include_str!("../../plugin/api/json.rs")),
    ("nodes", include_str!("../../plugin/api/nodes.rs")),
    ("function", include_str!("../../plugin/api/function.rs")),
    ("rng", include_str!("../../plugin/api/rng.rs")),
    ("case", include_str!("../../plugin/api/case.rs")),
];

/// A line with one of these is left out: the count of flushed bytes, and the checks for validators.
const FOR_HOSTS: [&str; 4] = ["FLUSHED", "Seen", "mod strict", "strict: "];

/// The stack's size in MiB lies in this range. The top still fits a 32-bit address space.
const STACK_MIB: (u64, u64) = (8, 1024);

/// The most room that is asked for the heap, in MiB, which is as much as 32 bits can ask for.
const MAX_HEAP_MIB: u64 = 2047;

/// The text of the bundle's root module, before pruning.
pub(super) fn source(request: &Request<'_>) -> Result<Source> {
    // In one crate with the user's code, a `pub(crate)` method would win over a namesake in the
    // user's own extension trait.
    let modules = MODULES.map(|(name, text)| {
        let is_needed = |line: &&str| !FOR_HOSTS.iter().any(|word| line.contains(word));
        let text = String::from_iter(text.split_inclusive('\n').filter(is_needed));
        format!(
            "pub mod {name} {{\n{}}}\n",
            text.replace("pub(crate)", "pub(super)")
        )
    });
    let stack = (request.stack_bytes >> 20).clamp(STACK_MIB.0, STACK_MIB.1);
    let text = TEMPLATE
        .replace("STACK_MIB", &stack.to_string())
        .replace(
            "HEAP_MIB",
            &(request.stack_bytes >> 20).min(MAX_HEAP_MIB).to_string(),
        )
        .replace("PLUGIN_MODULES\n", &modules.join("\n"))
        .replace("        SOLVE\n", &call(request.files))
        .replace("SOLUTION_NAME", &format!("{:?}", request.solution));
    // Rust 1.75 would refuse the one, and a judge has no use for either.
    let mut text = text.replace("#[track_caller]", "");
    let advice = text
        .find("#[diagnostic::")
        .zip(text.find("pub trait Function"));
    advice.inspect(|&(start, end)| text.replace_range(start..end, ""));
    let source = Source::new("casebook's runtime".into(), text)?;
    Source::new(
        source.path.clone(),
        Edits::default().apply_tightly(&source, 2),
    )
}

/// The statements that call the solution, on the standard streams or on these files.
fn call([input_file, output_file]: [Option<&str>; 2]) -> String {
    let source = input_file.map_or("std::io::stdin()".into(), |name| {
        format!("std::fs::File::open({name:?}).unwrap()")
    });
    let Some(name) = output_file else {
        return format!("solve(&mut Input::new({source}), &mut Output::stdout());\n");
    };
    // A solution that writes the file itself leaves `out` empty.
    format!(
        "let mut out = Output::default();
        solve(&mut Input::new({source}), &mut out);
        let text = out.into_string();
        if !text.is_empty() || !std::path::Path::new({name:?}).exists() {{
            std::fs::write({name:?}, text).unwrap();
        }}\n"
    )
}

/// Turns on C's exit handler in a `bundle` that may exit from a thread of its own. Others go without,
/// since no way to declare it suits both Rust 1.75 and edition 2024.
pub(super) fn with_exit_handler(bundle: String) -> String {
    const SWITCH: &str = "#[cfg(target_env=\"musl\")]";
    let Some((own, runtime)) = bundle.rsplit_once("\nmod runtime{\n") else {
        return bundle;
    };
    if !["exit", "spawn"].iter().all(|word| own.contains(word)) {
        return bundle;
    }
    format!("{own}\nmod runtime{{\n{}", runtime.replacen(SWITCH, "", 1))
}
