//! Every problem in one crate, for rust-analyzer, clippy and `#[test]`s.
//! The build script lists them.

// The library is declared here, because no path can refer to a macro that included code exports.
#[cfg(has_library)]
#[allow(dead_code, unused_imports, unused_macros)]
#[macro_use]
#[path = "../_lib/mod.rs"]
mod lib;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
