//! Compares an output with an answer while both stream in, in constant memory.
//!
//! Both texts are read as whitespace and tokens in turn. Where their bytes are equal, which is
//! nearly everywhere, they are skipped at the speed of `memcmp`. After the first difference, the
//! comparison goes on to count the wrong lines, for as long as each line of the output has a
//! matching line in the answer.

mod comparator;
pub(super) mod json;
mod number;
mod position;
#[cfg(test)]
mod tests;
mod token;
mod whitespace;
mod window;

use std::io::{self, Read};

use self::comparator::Comparator;
use crate::model::{CompareRule, Difference};

/// Returns the first difference between `output` and `answer`, or `None` if the output passes.
///
/// The rest of a wrong output may be left unread.
pub(crate) fn compare_text(
    answer: impl Read,
    output: impl Read,
    rule: CompareRule,
) -> io::Result<Option<Difference>> {
    let mut comparator = Comparator::new(answer, output, rule);
    comparator.run()?;
    Ok(comparator.into_difference())
}
