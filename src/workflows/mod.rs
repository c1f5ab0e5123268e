//! What each command does with the engine. A workflow tells events and returns data, and prints
//! nothing.

pub(crate) mod add;
pub(crate) mod bench;
pub(crate) mod bundle;
pub(crate) mod clippy;
pub(crate) mod debug;
pub(crate) mod import;
pub(crate) mod listen;
pub(crate) mod memory;
pub(crate) mod merge;
pub(crate) mod profile;
pub(crate) mod record;
pub(crate) mod run;
pub(crate) mod run_against;
pub(crate) mod solve;
pub(crate) mod stress;
pub(crate) mod submit;
pub(crate) mod suite;
pub(crate) mod verify;
pub(crate) mod watch;
