//! The `casebook` command.

fn main() -> std::process::ExitCode {
    casebook::runner::main()
}
