//! Tells running work that its result no longer matters.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::sys;

/// A flag that asks work to stop. The clones of a token share one flag. Once the process has caught
/// a signal such as Ctrl-C, every token counts as set.
#[derive(Clone, Default)]
pub(crate) struct CancelToken {
    flag: Arc<AtomicBool>,
    parent: Option<Box<CancelToken>>,
}

impl CancelToken {
    /// Returns a new token that counts as set whenever this token does. Setting the new token
    /// leaves this token as it is.
    pub(crate) fn child(&self) -> Self {
        Self {
            flag: Arc::default(),
            parent: Some(Box::new(self.clone())),
        }
    }

    /// Cancels the work that watches this token, one of its clones or one of its children.
    pub(crate) fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Returns whether this token or an ancestor has been set, or a signal has been caught.
    pub(crate) fn is_set(&self) -> bool {
        if self.flag.load(Ordering::Relaxed) {
            return true;
        }
        match &self.parent {
            Some(parent) => parent.is_set(),
            None => sys::caught_signal().is_some(),
        }
    }
}
