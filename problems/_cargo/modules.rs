//! Every problem in one crate, for rust-analyzer, clippy and `#[test]`s. `build.rs` lists them.

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
