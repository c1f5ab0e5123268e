//! Every problem in one crate, for rust-analyzer, clippy and `#[test]`s.
//! The build script lists them.

// Not among the included items, where no path could name a macro that it exports.
#[cfg(has_library)]
#[allow(dead_code, unused_imports, unused_macros)]
#[macro_use]
#[path = "../_lib/mod.rs"]
mod lib;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
