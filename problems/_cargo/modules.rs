//! Every problem in one crate, for rust-analyzer, clippy and `#[test]`s.
//! The build script lists them.

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
