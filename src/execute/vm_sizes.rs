//! The sizes of memory that a virtual machine, such as Java's, is told on its command line.

use std::ffi::{OsStr, OsString};

/// The text in a command that stands for the size of the heap.
pub(super) const HEAP_PLACEHOLDER: &str = "{heap_mib}";
const YOUNG_PLACEHOLDER: &str = "{young_mib}";
const STACK_PLACEHOLDER: &str = "{stack_mib}";
/// Every placeholder ends with this text.
const PLACEHOLDER_SUFFIX: &str = "_mib}";

/// The heap leaves this much of the memory limit to the virtual machine itself.
const RESERVED_BESIDE_HEAP_MIB: u64 = 56;
const MIN_HEAP_MIB: u64 = 8;

/// The young generation is the memory limit divided by this number.
const YOUNG_DIVISOR: u64 = 16;
const MIN_YOUNG_MIB: u64 = 2;

/// A stack gets half of what the memory limit has over this size.
const RESERVED_BESIDE_STACK_MIB: u64 = 32;
const MIN_STACK_MIB: u64 = 1;
const MAX_STACK_MIB: u64 = 1024;

/// The sizes in MiB that a virtual machine is told. They leave room for the virtual machine itself
/// within the memory limit.
pub(crate) struct VmSizes {
    /// The whole heap.
    pub heap_mib: u64,
    /// The young generation, which is the part of the heap for new objects.
    pub young_mib: u64,
    /// The stack of each thread.
    stack_mib: u64,
}

impl VmSizes {
    /// Returns the sizes for a memory limit that is given in bytes.
    pub(crate) fn for_memory_limit(memory_limit: u64) -> Self {
        let limit_mib = memory_limit >> 20;
        // Under a small limit, the reserve would leave too little, so the heap gets at least half.
        let heap_mib = limit_mib
            .saturating_sub(RESERVED_BESIDE_HEAP_MIB)
            .max(limit_mib / 2);
        let young_mib = limit_mib / YOUNG_DIVISOR;
        let stack_mib = limit_mib.saturating_sub(RESERVED_BESIDE_STACK_MIB) / 2;
        Self {
            heap_mib: heap_mib.max(MIN_HEAP_MIB),
            young_mib: young_mib.max(MIN_YOUNG_MIB),
            stack_mib: stack_mib.clamp(MIN_STACK_MIB, MAX_STACK_MIB),
        }
    }

    /// Returns the command `argv` with each placeholder, such as `{heap_mib}`, replaced by its
    /// size.
    pub(super) fn fill_command(&self, argv: &[OsString]) -> Vec<OsString> {
        argv.iter().map(|word| self.fill_word(word)).collect()
    }

    /// Returns one word of a command with each placeholder replaced by its size. A word that is not
    /// UTF-8 stays as it is.
    fn fill_word(&self, word: &OsStr) -> OsString {
        match word.to_str() {
            Some(text) if text.contains(PLACEHOLDER_SUFFIX) => text
                .replace(HEAP_PLACEHOLDER, &self.heap_mib.to_string())
                .replace(YOUNG_PLACEHOLDER, &self.young_mib.to_string())
                .replace(STACK_PLACEHOLDER, &self.stack_mib.to_string())
                .into(),
            _ => word.to_owned(),
        }
    }
}
