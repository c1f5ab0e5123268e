//! The words for why `bench --instructions` has no count.

use crate::model::CountObstacle;
use crate::render::{Invocation, text};

/// At most this many lines of valgrind's messages are shown.
const MAX_MESSAGE_LINES: usize = 12;

impl Invocation {
    pub(super) fn describe_count_obstacle(&self, obstacle: &CountObstacle) -> String {
        let (cause, details) = match obstacle {
            CountObstacle::NotPlainExecutable => (
                "it is not a plain executable that casebook has compiled",
                "the work of an interpreter or a virtual machine varies between runs, and a \
                 folder's own `run` file may start either; time it without `--instructions`, or \
                 choose other solutions with `--solution`"
                    .into(),
            ),
            CountObstacle::Sanitized => (
                "valgrind cannot run the address sanitizer",
                "remove `-fsanitize=address` from its flags".into(),
            ),
            CountObstacle::ChildProcess => (
                "it starts another process",
                "that process would be missing from the count; time it without `--instructions`"
                    .into(),
            ),
            CountObstacle::UnknownInstruction => (
                "it has an instruction that valgrind does not know",
                "valgrind lacks AVX-512, for example; build without `-march=native`, \
                 `target-cpu=native` or such a `target` attribute, or time it without \
                 `--instructions`"
                    .into(),
            ),
            CountObstacle::NoCount(log) => (
                "valgrind gave no count",
                format!(
                    "this happens if a program replaces itself through `exec`, or if the disk is \
                     full\n{}",
                    quote(log)
                ),
            ),
            CountObstacle::FailedRun { reason, messages } => (
                "it fails under valgrind",
                format!(
                    "under valgrind: {}\n{}",
                    self.describe_reason(reason),
                    quote(messages)
                ),
            ),
        };
        let details = details.trim_end();
        format!("not counted: {cause}\nthe solution passes an ordinary run\n{details}")
    }
}

fn quote(messages: &str) -> String {
    text::abridge(&text::escape_lines(messages), MAX_MESSAGE_LINES)
}
