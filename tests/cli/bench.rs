//! `casebook bench`.
