//! `casebook reports`.
