//! The build script of an archive's `problems/` package. This file is not part of the library.
//!
//! `casebook init` copies this file to `.casebook/modules.rs`, and the modules below to the same
//! relative paths. They are compiled without any crate, so they use only `std`.

#[allow(dead_code, unused_imports, reason = "the runner uses the rest")]
mod support {
    pub mod rust_source;
}

mod archive {
    pub mod modules;
    pub mod one_crate;
}

fn main() -> std::io::Result<()> {
    archive::one_crate::write_module_list()
}
