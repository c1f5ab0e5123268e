//! Words, widths, escapes and quotes: all that turns results into something to read.

pub(crate) mod bench;
pub(crate) mod bundle;
mod command;
mod console;
mod excerpts;
pub(crate) mod failures;
pub(crate) mod html;
pub(crate) mod junit;
mod markdown;
pub(crate) mod merge;
mod overview;
pub(crate) mod problems;
pub(crate) mod profile;
mod record;
pub(crate) mod recording;
mod reporter;
mod scores;
pub(crate) mod stress;
mod style;
mod table;
pub(crate) mod text;
pub(crate) mod verify;
mod words;

pub(crate) use self::command::{Invocation, flag, shell_quote};
pub(crate) use self::record::{Document, Record};
pub(crate) use self::reporter::{Reporter, Verbosity, View};
