//! Each case of this archive as a test, by way of `casebook harness`, as in any other archive.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> std::io::Result<ExitCode> {
    let mut harness = Command::new(env!("CARGO_BIN_EXE_casebook"));
    let status = harness
        .arg("harness")
        .args(env::args_os().skip(1))
        .status()?;
    Ok(ExitCode::from(status.code().unwrap_or(101) as u8))
}
