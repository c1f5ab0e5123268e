//! What the sandbox refuses, and the ordinary work that it lets through.

mod forbidden;
mod layouts;
mod ordinary;

use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    [forbidden::tests(), layouts::tests(), ordinary::tests()]
        .into_iter()
        .flatten()
        .collect()
}
