//! Calls the `main` of a plain program, which is a solution that does not use casebook's API.

use std::process::{self, ExitCode, Termination};

/// The entry point of a plain program's plug-in. If the runner has started the plug-in, this
/// function carries out the runner's command. Otherwise it simply runs the program's own `main`.
pub fn enter<T: Termination>(main: fn() -> T) {
    match super::take_command() {
        Some(command) => exit_with(super::run_command(&command)),
        None => run(main),
    }
}

/// Calls a program's `main`. If `main` fails, exits with the code that the program would exit with.
pub fn run<T: Termination>(main: fn() -> T) {
    let code = main().report();
    if code != ExitCode::SUCCESS {
        exit_with(code);
    }
}

/// Exits the process with `code`.
fn exit_with(code: ExitCode) -> ! {
    // An `ExitCode` does not reveal its number, so compare it with each possible number.
    let number = (0..=u8::MAX).find(|&number| code == ExitCode::from(number));
    process::exit(i32::from(number.unwrap_or(1)))
}
