//! Imported packages that need another compiler, or the public judge data.

pub fn tests() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
