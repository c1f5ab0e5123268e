//! The patterns by which Polygon names the files of its tests.

/// A path with a `printf` number in it, such as `tests/%02d.a`.
pub struct PathPattern {
    prefix: String,
    /// The number is padded with zeros to this many digits.
    width: u8,
    suffix: String,
}

impl PathPattern {
    /// Parses a pattern. Returns `None` unless `text` has `%d`, or a width as in `%02d`.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, after_percent) = text.split_once('%')?;
        let (width, suffix) = after_percent.split_once('d')?;
        let width = if width.is_empty() {
            0
        } else {
            width.parse().ok()?
        };
        Some(Self {
            prefix: prefix.into(),
            width,
            suffix: suffix.into(),
        })
    }

    /// Returns the folder that holds the files, or `None` if they lie in the package itself.
    pub fn folder(&self) -> Option<&str> {
        let (folder, _start_of_name) = self.prefix.rsplit_once('/')?;
        Some(folder)
    }

    /// Returns the number of the test whose file is `path`, or `None` if `path` does not fit.
    pub fn number_in(&self, path: &str) -> Option<usize> {
        let digits = path
            .strip_prefix(&self.prefix)?
            .strip_suffix(&self.suffix)?;
        digits.parse().ok()
    }

    /// Returns the path of the file of the test with this `number`.
    pub fn path_of(&self, number: usize) -> String {
        let width = usize::from(self.width);
        format!("{}{number:0width$}{}", self.prefix, self.suffix)
    }
}
