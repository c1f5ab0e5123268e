//! The plug-in side: all that a problem links. It needs only `inventory` and `libc`.
//!
//! An archive made by `casebook init` holds a copy of this folder, so nothing here may refer to the
//! runner, and its tests live elsewhere.

pub(crate) mod host;
pub(crate) mod input;
pub(crate) mod output;
pub(crate) mod problem;
pub(crate) mod protocol;
pub(crate) mod registry;
pub(crate) mod rng;
#[allow(unsafe_code)]
pub(crate) mod sys;
pub(crate) mod verdict;
pub(crate) mod wire;

/// What the crate's root exports.
pub mod api {
    pub use super::input::{Input, Readable};
    pub use super::output::Output;
    pub use super::problem::{Check, Problem};
    pub use super::rng::Rng;

    /// Everything that a problem needs: `use casebook::prelude::*;`.
    pub mod prelude {
        pub use super::{Check, Input, Output, Problem, Readable, Rng};
        pub use crate::{ensure, register};
    }

    /// What `register!` and generated code refer to. Not part of the API.
    #[doc(hidden)]
    pub mod __private {
        pub use crate::plugin::host::main;
        pub use crate::plugin::registry::{Registration, Role};
        pub use crate::plugin::verdict::Verdict;
        pub use inventory::submit;
    }
}
