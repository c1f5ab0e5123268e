//! Programs in other languages.

pub fn tests() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
