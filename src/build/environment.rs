//! The variables that outside programs run with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What the address sanitizer is told. It aborts, since to a checker's protocol an exit code is a
/// verdict; and it reports any abort, so that every crash has its calls. `judge/reports.rs` reads that.
const SANITIZERS: [(&str, &str); 2] = [
    (
        "ASAN_OPTIONS",
        "detect_leaks=0:abort_on_error=1:handle_abort=1:handle_sigill=1:quarantine_size_mb=64:\
         print_legend=0:stack_trace_format='    #%n %f\t%s:%l'",
    ),
    ("UBSAN_OPTIONS", "abort_on_error=1"),
];

/// The user's own options come last, and so prevail.
pub(super) fn sanitizer_environment() -> Vec<(OsString, OsString)> {
    let joined = |(name, ours): (&str, &str)| {
        (
            name.into(),
            format!("{ours}:{}", std::env::var(name).unwrap_or_default()).into(),
        )
    };
    SANITIZERS.map(joined).into()
}

/// What makes Python read and write UTF-8 on Windows too, and load the probe in `probes`. That
/// comes last on its path, so that it hides nothing.
pub(super) fn python_environment(probes: Option<&Path>) -> Vec<(OsString, OsString)> {
    let inherited = std::env::var_os("PYTHONPATH");
    let folders = inherited
        .iter()
        .flat_map(std::env::split_paths)
        .chain(probes.map(PathBuf::from));
    let path = std::env::join_paths(folders)
        .ok()
        .filter(|path| !path.is_empty());
    let utf8 = cfg!(windows).then(|| ("PYTHONUTF8".into(), "1".into()));
    path.map(|path| ("PYTHONPATH".into(), path))
        .into_iter()
        .chain(utf8)
        .collect()
}
