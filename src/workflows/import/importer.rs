//! What a format registers, so that `import` recognises it, reads it and names it in messages.

use std::path::Path;

use anyhow::Result;

use super::names;
use super::package::Package;
use super::source::Source;

/// One format that `import` reads. The format's own file registers it with `inventory::submit!`.
pub struct Importer {
    /// The name of the format, which no other importer may have.
    pub name: &'static str,
    /// The ways in which a package of this format is recognised and read.
    pub readers: &'static [Reader],
    /// The names of the importers that lose to this importer when both recognise an input with the
    /// same [`Certainty`]. If neither names the other, such an input is an error.
    pub wins_over: &'static [&'static str],
    pub in_errors: InErrors,
    pub in_help: InHelp,
}

inventory::collect!(Importer);

/// One way to recognise and read a package. A zip is unpacked first, and so counts as a folder.
pub enum Reader {
    /// Reads a folder that has the description `file`, such as `problem.xml`. That sign is
    /// [`Certainty::Certain`]. A user who gives the file alone is told to give its folder.
    DescribedFolder {
        file: &'static str,
        read: fn(&Source) -> Result<Package>,
    },
    /// Reads a folder for which `recognise` returns `true`.
    Folder {
        certainty: Certainty,
        /// Is called only if no more certain reader has recognised the folder.
        recognise: fn(&Source) -> Result<bool>,
        /// Returns `None` if a closer look finds no problem in the folder.
        read: fn(&Source) -> Result<Option<Package>>,
    },
    /// Reads a single file for which `recognise` returns `true`.
    File {
        recognise: fn(&SingleFile) -> Result<bool>,
        read: fn(&SingleFile) -> Result<Package>,
    },
}

/// How sure a sign makes it that a folder is in a format. One folder can show the signs of several
/// formats, and then the sign that is listed first here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// A file or folder with a name that belongs to the format, such as `data/secret`.
    Certain,
    /// Files of cases in the place where the format keeps them, such as `test/*.in`.
    Likely,
    /// A file of a kind that other tools use too, such as `*.yml`.
    Possible,
    /// A sign that nearly every package shows, such as files of cases anywhere. These readers are
    /// tried last, after `import` has looked for a package in the folder's only subfolder.
    LastResort,
}

impl Certainty {
    /// Every certainty but the last resort, with the most certain first.
    pub const REAL_SIGNS: [Self; 3] = [Self::Certain, Self::Likely, Self::Possible];
}

/// How the errors that list the formats name this format. The list follows the word "give".
pub enum InErrors {
    /// Words that follow "a folder or zip with", such as "problem.xml (Polygon)".
    FolderWith(&'static str),
    /// Words that stand alone, such as "a Competitive Companion .json file".
    Phrase(&'static str),
}

/// How `import --help` names this format. The list follows the words "It reads".
pub enum InHelp {
    /// Words that follow "packages of", such as "Polygon".
    PackagesOf(&'static str),
    /// Words that stand alone, such as "a test folder of oj".
    Phrase(&'static str),
}

/// A file that the user has given to `import`, and that is not a zip.
pub struct SingleFile<'a> {
    /// The folder that holds the file. An importer may read the file's neighbours too.
    pub folder: &'a Source,
    /// The name of the file in `folder`.
    pub name: &'a str,
    /// The path as the user typed it, which may be a link to the file. It is only for messages.
    pub given_path: &'a Path,
}

impl SingleFile<'_> {
    /// Returns the extension of the file without its dot, or "" if there is none.
    pub fn extension(&self) -> &str {
        names::extension(self.name)
    }
}

impl Reader {
    /// Returns how sure it is that a folder which this reader recognises is in its format, or
    /// `None` if the reader takes no folders.
    pub fn certainty(&self) -> Option<Certainty> {
        match self {
            Self::DescribedFolder { .. } => Some(Certainty::Certain),
            Self::Folder { certainty, .. } => Some(*certainty),
            Self::File { .. } => None,
        }
    }

    /// Whether the folder `source` has the files by which this reader recognises its format.
    pub fn recognises_folder(&self, source: &Source) -> Result<bool> {
        match self {
            Self::DescribedFolder { file, .. } => Ok(source.has_file(file)),
            Self::Folder { recognise, .. } => recognise(source),
            Self::File { .. } => Ok(false),
        }
    }

    /// Reads the folder `source`. Returns `None` if this reader finds no problem there.
    pub fn read_folder(&self, source: &Source) -> Result<Option<Package>> {
        match self {
            Self::DescribedFolder { read, .. } => Ok(Some(read(source)?)),
            Self::Folder { read, .. } => read(source),
            Self::File { .. } => Ok(None),
        }
    }

    /// Whether this reader recognises `file` as a package in its format.
    pub fn recognises_file(&self, file: &SingleFile) -> Result<bool> {
        match self {
            Self::File { recognise, .. } => recognise(file),
            Self::DescribedFolder { .. } | Self::Folder { .. } => Ok(false),
        }
    }

    /// Reads `file`. Returns `None` if this reader takes only folders.
    pub fn read_file(&self, file: &SingleFile) -> Result<Option<Package>> {
        match self {
            Self::File { read, .. } => Ok(Some(read(file)?)),
            Self::DescribedFolder { .. } | Self::Folder { .. } => Ok(None),
        }
    }
}
