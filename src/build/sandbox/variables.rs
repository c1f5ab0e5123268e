//! The variables of the user's environment that a program in the sandbox sees.

use std::env;

use crate::build::tool::EnvVars;

/// The variables that say where libraries lie. A program may read the folders that they name.
pub(super) const LIBRARY_PATH_VARIABLES: [&str; 9] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CLASSPATH",
    "PYTHONPATH",
    "NODE_PATH",
    "JAVA_HOME",
    "GOROOT",
];

/// Those of the variables above that name code which is loaded while a program runs.
pub(super) const MODULE_PATH_VARIABLES: [&str; 3] = ["CLASSPATH", "PYTHONPATH", "NODE_PATH"];

/// The variable that says where shared libraries lie, which any program may need.
pub(super) const SHARED_LIBRARY_PATH_VARIABLE: &str = "LD_LIBRARY_PATH";

/// The names of the other variables that systems, languages and sanitizers need, with spaces
/// between them. None of these variables is a place for a secret.
///
/// Every program gets them all, whatever its language, because a script or a language of
/// `runner.toml` may start any tool.
const OTHER_VARIABLES: &str = "\
    PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES \
    LC_NUMERIC LC_TIME TZ TERM CASEBOOK_BACKEND \
    PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 \
    PYTHONINTMAXSTRDIGITS PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX \
    OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS \
    RUSTUP_HOME RUSTUP_TOOLCHAIN CARGO_HOME RUST_MIN_STACK RUST_BACKTRACE \
    GOPATH GOFLAGS GOTOOLCHAIN \
    ASAN_OPTIONS UBSAN_OPTIONS LSAN_OPTIONS TSAN_OPTIONS MSAN_OPTIONS ASAN_SYMBOLIZER_PATH \
    DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA \
    PROGRAMFILES PROGRAMFILES(X86) NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE INCLUDE LIB \
    LIBPATH LINK _LINK_ CL _CL_ VCINSTALLDIR VSINSTALLDIR VSCMD_ARG_TGT_ARCH";

/// Returns the variables that a confined program gets: those that this file lists, and those that
/// `runner.toml` adds as `configured_names`. A variable that is not set is left out.
pub(super) fn passed_variables(configured_names: &[String]) -> EnvVars {
    let mut names: Vec<&str> = OTHER_VARIABLES.split_whitespace().collect();
    names.extend(LIBRARY_PATH_VARIABLES);
    names.push(SHARED_LIBRARY_PATH_VARIABLE);
    names.extend(configured_names.iter().map(String::as_str));

    let mut variables = EnvVars::new();
    for name in names {
        if let Some(value) = env::var_os(name) {
            variables.push((name.into(), value));
        }
    }
    variables
}
