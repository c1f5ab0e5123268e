//! `casebook bundle`.
