//! The plug-in side: all that a problem links. It needs only `inventory`, and `libc` on Unix.
//!
//! An archive made by `casebook init` holds a copy of this folder, so nothing here may refer to the
//! runner, and its tests live elsewhere. It compiles on Rust 1.89, so that an archive can pin its
//! judge's toolchain.

pub(crate) mod api;
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
pub(crate) mod host;
#[cfg_attr(
    windows,
    allow(dead_code, reason = "there, no host answers the runner")
)]
pub(crate) mod protocol;

/// What the crate's root exports.
pub mod exports {
    pub use super::api::input::{Input, Readable};
    pub use super::api::output::Output;
    pub use super::api::problem::{Check, Problem};
    pub use super::api::rng::Rng;

    /// What a checker, a validator, a generator or an interactor is told about the case at hand.
    pub mod case {
        pub use crate::plugin::api::case::{arg, args, group, next_pass, pass};
    }

    /// What a function that is registered with `register!(function = …)` can take and return.
    pub mod json {
        pub use crate::plugin::api::json::Json;
        pub use crate::plugin::api::nodes::{ListNode, TreeNode};
    }

    /// Everything that a problem needs: `use casebook::prelude::*;`.
    pub mod prelude {
        pub use super::{Check, Input, Output, Problem, Readable, Rng};
        pub use crate::{ensure, register};
    }

    /// What `register!` and generated code refer to. Not part of the API.
    #[doc(hidden)]
    pub mod __private {
        pub use crate::plugin::api::function::Function;
        pub use crate::plugin::api::registry::{Registration, Role};
        pub use crate::plugin::api::verdict::Verdict;
        #[cfg(windows)]
        pub use crate::plugin::host::windows::NotingAllocator;
        #[cfg(any(target_os = "linux", target_os = "macos", windows))]
        pub use crate::plugin::host::{main, program::*};
        pub use inventory::submit;
    }
}
