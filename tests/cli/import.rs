//! `casebook import`.
