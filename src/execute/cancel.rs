//! Tells running work that its result no longer matters.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::sys;

/// A flag that is shared by its clones. A caught signal sets every one.
#[derive(Clone, Default)]
pub(crate) struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Box<Cancel>>,
}

impl Cancel {
    /// One that is set when this is, and can also be set alone.
    pub(crate) fn child(&self) -> Self {
        Self {
            flag: Arc::default(),
            parent: Some(Box::new(self.clone())),
        }
    }

    pub(crate) fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
            || self
                .parent
                .as_ref()
                .map_or_else(|| sys::caught_signal().is_some(), |it| it.is_set())
    }
}
