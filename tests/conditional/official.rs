//! The founding problems on the public judge data.

pub fn tests() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
