//! A command that goes on while a test changes its files.

use std::fs::{self, File};
use std::process::Child;

use crate::support::{Folder, wait_until};

/// A command that runs until it is dropped, with both its streams in one file.
pub struct Background<'a> {
    folder: &'a Folder,
    log: String,
    pub child: Child,
    /// How much of the log has been looked at.
    seen: usize,
}

impl<'a> Background<'a> {
    pub fn start(folder: &'a Folder, args: &[&str]) -> Self {
        let log = format!("{}.log", args[0]);
        let file = File::create(folder.path(&log)).unwrap();
        let child = folder
            .command(args)
            .stderr(file.try_clone().unwrap())
            .stdout(file)
            .spawn()
            .unwrap();
        Self {
            folder,
            log,
            child,
            seen: 0,
        }
    }

    /// All that it prints from now up to and including `text`.
    #[track_caller]
    pub fn until(&mut self, text: &str) -> String {
        let fresh = || {
            String::from_utf8_lossy(&fs::read(self.folder.path(&self.log)).unwrap()[self.seen..])
                .into_owned()
        };
        wait_until(text, || fresh().contains(text));
        let mut fresh = fresh();
        fresh.truncate(fresh.find(text).unwrap() + text.len());
        self.seen += fresh.len();
        fresh
    }

    /// The next report that has `text`.
    #[track_caller]
    pub fn report_with(&mut self, text: &str) -> String {
        let start = self.until(text);
        let start = start
            .rsplit("Watching for changes")
            .next()
            .unwrap()
            .to_owned();
        start + &self.until("Watching for changes")
    }
}

impl Drop for Background<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
