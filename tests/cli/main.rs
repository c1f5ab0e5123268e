//! The commands as users run them, on archives made by `init`.

mod archives;
mod background;
mod bench;
mod bundle;
mod bytes;
mod cases;
#[cfg(unix)]
mod dialogues;
mod events;
mod harness;
mod import;
mod input;
mod layers;
mod limits;
mod listen;
mod machine;
mod outside;
mod platforms;
#[cfg(target_os = "linux")]
mod processes;
mod release;
mod reports;
mod skips;
mod stress;
mod support;
mod verdicts;
mod verify;
mod watch;
