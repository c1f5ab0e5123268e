//! What carries over from each format, and what is marked unsupported.

mod cargo_compete;
mod cms;
mod code_jam;
mod companion;
mod kattis;
mod library_checker;
mod oj;
pub(super) mod polygon;
