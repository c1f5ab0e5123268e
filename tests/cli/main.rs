//! The commands as users run them, on archives made by `init`.

mod bench;
mod bundle;
mod import;
mod listen;
mod reports;
mod support;
