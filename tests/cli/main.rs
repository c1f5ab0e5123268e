//! The commands as users run them, on archives made by `init`.

mod archives;
mod bench;
mod bundle;
mod cases;
mod dialogues;
mod harness;
mod import;
mod input;
mod limits;
mod listen;
mod outside;
mod processes;
mod release;
mod reports;
mod stress;
mod support;
mod verdicts;
mod verify;
mod watch;
