//! Turns a problem into one source file that a judge accepts.
