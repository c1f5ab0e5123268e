//! Calls the `main` of a plain program.

use std::process::{self, ExitCode, Termination};

/// The `main` of a plain program's plug-in. Unless the runner has started it, it is that program.
pub fn enter<T: Termination>(main: fn() -> T) {
    match super::take_call() {
        Some(call) => exit(super::answer(&call)),
        None => run(main),
    }
}

/// Calls `main`, and exits as the program would if that fails.
pub fn run<T: Termination>(main: fn() -> T) {
    let code = main().report();
    if code != ExitCode::SUCCESS {
        exit(code);
    }
}

fn exit(code: ExitCode) -> ! {
    process::exit(
        (0..=u8::MAX)
            .find(|&number| code == number.into())
            .map_or(1, i32::from),
    )
}
