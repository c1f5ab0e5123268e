//! `casebook listen`.
