//! The variables of the user's environment that a program in the sandbox sees.

use std::env;
use std::ffi::OsString;

use crate::model::VariableNames;

/// Those that say where libraries lie. What they name may be read.
pub(super) const LIBRARY_PATHS: [&str; 9] = [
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

/// Where shared libraries lie, which any program may need.
pub(super) const SHARED_LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// The others that systems, languages and sanitizers need. None is a place for a secret.
const NEEDED: &str = "PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES \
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

/// Those that are needed and those that the user has `named`, as far as they are set.
pub(super) fn passed_on(named: &VariableNames) -> Vec<(OsString, OsString)> {
    let usual = NEEDED
        .split_whitespace()
        .chain(LIBRARY_PATHS)
        .chain([SHARED_LIBRARY_PATH]);
    let mut variables = Vec::new();
    for name in usual.chain(named.0.iter().map(String::as_str)) {
        variables.extend(env::var_os(name).map(|value| (name.into(), value)));
    }
    variables
}
