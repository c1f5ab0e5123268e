//! Lists the problems for `modules.rs`, by the same rules as the runner.

#[allow(dead_code)]
#[path = "../../src/archive/modules.rs"]
mod modules;

fn main() -> std::io::Result<()> {
    modules::build_script()
}
