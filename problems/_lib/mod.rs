//! Code that problems share. They import it as `crate::lib`.
