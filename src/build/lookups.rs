//! Finds where a compiler may have looked for a file, beyond the files that it lists as read.
//!
//! A new file in such a place changes a build as much as an edit does: it can hide a header, satisfy
//! a `__has_include`, or make a module ambiguous.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::cache::{Ingredient, is_system};

/// The flags that add a folder to the search for headers.
const HEADER_FLAGS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];

/// The flags that include a header in every source.
const FORCED_HEADER_FLAGS: [&str; 2] = ["-include", "-imacros"];

/// The variables that add a folder to the search for headers.
const HEADER_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// Where headers get installed for every compiler.
const INSTALLED_HEADERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// Adds to what a command has `read` all that it may have looked for. It ran in `base`. `None` if
/// that cannot be told.
pub(super) fn with_lookups(
    mut read: Vec<Ingredient>,
    argv: &[OsString],
    base: &Path,
) -> Option<Vec<Ingredient>> {
    let argv = with_hidden_words(argv, base);
    let mut includes = Includes::of(&read)?;
    includes.names.extend(forced_headers(&argv));
    read.extend(of_rust(&read));
    read.extend(includes.places(&argv, base));
    read.extend(of_command(&argv, base));
    Some(read)
}

/// A command, and after it the words of each `@FILE` and those that it passes on, as `-Wl,` does.
fn with_hidden_words(argv: &[OsString], base: &Path) -> Vec<OsString> {
    let mut all = argv.to_vec();
    let mut opened = BTreeSet::new();
    let mut next = 0;
    while let Some(word) = all
        .get(next)
        .map(|word| word.to_string_lossy().into_owned())
    {
        if let Some(name) = word.strip_prefix('@')
            && opened.insert(name.to_owned())
        {
            let text = fs::read_to_string(base.join(name)).unwrap_or_default();
            all.push(name.into());
            all.extend(
                text.split_whitespace()
                    .map(|word| word.trim_matches(['"', '\'']).into()),
            );
        } else if word.starts_with("-W") && word.contains(',') {
            all.extend(word.split([',', '=']).skip(1).map(OsString::from));
        }
        next += 1;
    }
    all
}

/// The absolute folders that these flags add to the search for headers.
pub(super) fn header_folders(flags: &[OsString]) -> Vec<PathBuf> {
    let folders = HEADER_FLAGS
        .iter()
        .flat_map(|flag| values_of(flags, flag))
        .map(PathBuf::from);
    folders.filter(|folder| folder.is_absolute()).collect()
}

/// The names of the headers that these flags include in every source.
pub(super) fn forced_headers(flags: &[OsString]) -> Vec<String> {
    FORCED_HEADER_FLAGS
        .iter()
        .flat_map(|flag| values_of(flags, flag))
        .collect()
}

/// For each Rust file that was read, the other place where its module could be.
pub(super) fn of_rust(read: &[Ingredient]) -> Vec<Ingredient> {
    let mut places = Vec::new();
    for file in read.iter().filter_map(Ingredient::file_read) {
        if file.ends_with("mod.rs") {
            let mut flat = file.parent().unwrap_or(file).as_os_str().to_owned();
            flat.push(".rs");
            places.push(Ingredient::presence(flat));
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            places.push(Ingredient::presence(file.with_extension("").join("mod.rs")));
        }
    }
    places
}

/// The headers that some C or C++ files ask for.
#[derive(Default)]
pub(super) struct Includes {
    names: BTreeSet<String>,
    /// A name in quotes is first looked for beside the file that has it.
    beside: BTreeSet<(PathBuf, String)>,
}

impl Includes {
    /// Those of the files that were `read`. `None` if one of the user's has a macro name a header.
    pub(super) fn of(read: &[Ingredient]) -> Option<Self> {
        let mut includes = Self::default();
        for file in read.iter().filter_map(Ingredient::file_read) {
            let text = fs::read(file).ok()?;
            let is_users = !is_system(file);
            for request in requests_in(&text) {
                match request {
                    Request::Quoted(name) if is_users => {
                        includes
                            .beside
                            .insert((file.with_file_name(""), name.clone()));
                        includes.names.insert(name);
                    }
                    Request::Quoted(name) | Request::Angled(name) => {
                        includes.names.insert(name);
                    }
                    Request::Computed if is_users => return None,
                    Request::Computed => {}
                }
            }
        }
        Some(includes)
    }

    /// Whether `folder` has a header of one of these names.
    pub(super) fn has_any_in(&self, folder: &Path) -> bool {
        self.names.iter().any(|name| folder.join(name).is_file())
    }

    /// Each place where a command that ran in `base` may have looked for them.
    fn places(&self, argv: &[OsString], base: &Path) -> Vec<Ingredient> {
        let mut folders = search_folders(argv, &HEADER_FLAGS, &HEADER_VARIABLES, base);
        folders.extend(INSTALLED_HEADERS.map(PathBuf::from));
        let mut paths = BTreeSet::new();
        for folder in &folders {
            paths.extend(self.names.iter().map(|name| first_missing(folder, name)));
        }
        paths.extend(
            self.beside
                .iter()
                .map(|(folder, name)| first_missing(folder, name)),
        );
        let mut places = Vec::new();
        for path in paths {
            // GCC takes a precompiled header in place of the header, and then lists neither.
            let precompiled = path.with_added_extension("gch");
            if precompiled.exists() {
                places.push(Ingredient::stamp(precompiled));
            }
            places.push(Ingredient::presence(path));
        }
        places
    }
}

/// The files that a command names, such as an object file, and the libraries that it may link from
/// the user's own folders. It ran in `base`, and what it has made there is left out.
fn of_command(argv: &[OsString], base: &Path) -> Vec<Ingredient> {
    let mut files: Vec<PathBuf> = argv.iter().skip(1).map(|word| base.join(word)).collect();
    files.retain(|file| file.is_file() && !file.starts_with(base));
    for folder in search_folders(argv, &["-L"], &["LIBRARY_PATH"], base) {
        for name in values_of(argv, "-l") {
            files.extend(name.strip_prefix(':').map(|file| folder.join(file)));
            for extension in ["a", env::consts::DLL_EXTENSION] {
                files.push(folder.join(format!("lib{name}.{extension}")));
            }
        }
    }
    files.into_iter().map(Ingredient::of_file).collect()
}

/// The folders that these flags and variables name, but for those of the build itself in `base`.
fn search_folders(
    argv: &[OsString],
    flags: &[&str],
    variables: &[&str],
    base: &Path,
) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for flag in flags {
        folders.extend(values_of(argv, flag).iter().map(|folder| base.join(folder)));
    }
    for value in variables.iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&value).map(|folder| base.join(folder)));
    }
    folders.retain(|folder| !folder.starts_with(base));
    folders
}

/// What follows each `flag`, in the same argument or in the next one.
fn values_of(argv: &[OsString], flag: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut words = argv.iter().map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next().map(String::from)),
            Some(value) => values.push(value.into()),
            None => {}
        }
    }
    values
}

/// The path of `name` in `folder`, or the first folder on the way there that does not exist. Most
/// names share a few of those, which keeps the list short.
fn first_missing(folder: &Path, name: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(name).components() {
        if !path.exists() {
            break;
        }
        path.push(part);
    }
    path
}

/// How an `#include` or a `__has_include` names its header.
#[derive(Debug, PartialEq)]
enum Request {
    Quoted(String),
    Angled(String),
    /// By a macro.
    Computed,
}

/// Every request in a source. One in a comment or in an unused branch counts too, which is harmless.
fn requests_in(text: &[u8]) -> Vec<Request> {
    let mut requests = Vec::new();
    for at in memchr::memmem::find_iter(text, "include") {
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
        let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len);
        let before = String::from_utf8_lossy(&text[start..at]);
        let after = String::from_utf8_lossy(&text[at + "include".len()..end]);
        let after = after.strip_prefix("_next").unwrap_or(&after).trim_start();
        let argument = if before.ends_with("__has_") {
            // Without a bracket, the source only asks whether the compiler has the operator.
            let Some(argument) = after.strip_prefix('(') else {
                continue;
            };
            argument.trim_start()
        } else if before.trim_start_matches('\u{feff}').trim() == "#" {
            after
        } else {
            continue;
        };
        let between = |open, close| Some(argument.strip_prefix(open)?.split_once(close)?.0.into());
        requests.push(if let Some(name) = between('"', '"') {
            Request::Quoted(name)
        } else if let Some(name) = between('<', '>') {
            Request::Angled(name)
        } else {
            Request::Computed
        });
    }
    requests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_found_in_every_spelling() {
        let source = "\u{feff}#include<a/b.h>\r\n  #  include_next \"c.h\" // include d\n\
                      #if defined(__has_include) && __has_include( <e> ) || __has_include(F)\n\
                      #include G\nint include(int);";
        let expected = [
            Request::Angled("a/b.h".into()),
            Request::Quoted("c.h".into()),
            Request::Angled("e".into()),
            Request::Computed,
            Request::Computed,
        ];
        assert_eq!(requests_in(source.as_bytes()), expected);
    }
}
