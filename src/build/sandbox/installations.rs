//! Finds the files of the system, and those of a compiler or an interpreter, wherever it lies.
//!
//! Nothing here depends on the language of the program that is confined. A script or a language of
//! `runner.toml` may start any tool, so an installation is recognised by its files.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::variables::{
    LIBRARY_PATH_VARIABLES, MODULE_PATH_VARIABLES, SHARED_LIBRARY_PATH_VARIABLE,
};
use crate::build::folders::{entries_of, is_link};
use crate::build::tool::which;
use crate::support::os;
use crate::support::paths::{self, expand_home};

/// The paths that every program may read, with spaces between them.
const SYSTEM_PATHS: &str = "\
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /snap /proc \
    /sys/devices/system /sys/fs/cgroup /sys/kernel/mm /etc/ssl/certs /etc/ssl/openssl.cnf \
    /etc/pki/ca-trust /etc/passwd /etc/group /etc/hosts /etc/resolv.conf /etc/nsswitch.conf \
    /etc/localtime /etc/timezone /etc/crypto-policies /etc/fpc.cfg /etc/R";

/// How the names in `/etc` start that belong to the linker or to a language. The rest of that
/// folder has secrets, which a program that runs as root could read.
const READABLE_ETC_PREFIXES: [&str; 8] = [
    "ld.", "java", "python", "pypy", "perl", "php", "ruby", "mono",
];

/// The names that the parts of an installation have, with spaces between them. Only these parts are
/// granted, because the folder around them may hold the user's own files too. For example,
/// `~/.cargo` has credentials.
const INSTALLATION_PARTS: &str = "\
    bin lib lib32 lib64 libexec include conf release pyvenv.cfg lib_pypy \
    lib-python shims version versions installs plugins pyenv.d";

/// A folder that has one of these paths in it holds nothing but an installation, of conda or of Go.
const WHOLE_INSTALLATION_MARKERS: [&str; 2] = ["conda-meta", "pkg/tool"];

/// The tools that compilers start in order to assemble and link.
const LINKER_TOOLS: [&str; 3] = ["as", "cc", "ld"];

/// The runtimes in which many other tools are written.
const COMMON_RUNTIMES: [&str; 2] = ["java", "python3"];

/// Returns the paths of the system that every program may read. Some of them may not exist.
pub(super) fn system_paths() -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = SYSTEM_PATHS.split_whitespace().map(PathBuf::from).collect();
    for entry in entries_of(Path::new("/etc")) {
        let name = entry.file_name();
        let is_readable = READABLE_ETC_PREFIXES
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
        if is_readable {
            found.push(entry.path());
        }
    }
    found.extend(shared_library_folders());
    found
}

/// Returns the folders in which the user's variables make a program look for shared libraries.
pub(super) fn shared_library_folders() -> Vec<PathBuf> {
    absolute_folders_in_variable(SHARED_LIBRARY_PATH_VARIABLE)
}

/// Returns `program`, which is a compiler or an interpreter, and the paths of its installation. If
/// `program` is a link, both the link and its target may lie in an installation.
pub(crate) fn installation_of(program: &Path) -> Vec<PathBuf> {
    let mut found = vec![program.to_owned()];
    found.extend(installation_around(program));
    if let Ok(real_program) = paths::canonical(program) {
        found.extend(installation_around(&real_program));
    }
    found
}

/// Returns the paths that an installation may have, given the path of one of its executables. Links
/// are not followed, and some of the paths may not exist.
fn installation_around(executable: &Path) -> Vec<PathBuf> {
    let Some(folder) = executable.parent() else {
        return Vec::new();
    };
    // For `/opt/tool/bin/tool`, the prefix is `/opt/tool`.
    let prefix = folder.parent().unwrap_or(folder);

    let mut found = Vec::new();
    if !folder.ends_with("bin") && !folder.ends_with("shims") {
        // An installation without a `bin`, such as Zig's, has its libraries beside the executable.
        found.push(folder.join("lib"));
        found.push(folder.join("libexec"));
    } else if holds_only_an_installation(prefix) {
        found.push(prefix.into());
    } else if env::home_dir().as_deref() != Some(prefix) {
        // The home is left out, because folders such as `~/bin` and `~/lib` hold the user's files.
        for part in INSTALLATION_PARTS.split_whitespace() {
            found.push(prefix.join(part));
        }
    }

    if let Some(libraries) = base_libraries_of_venv(prefix) {
        found.push(libraries);
    }
    // The executables beside `rustup` only start the toolchains that rustup keeps in its home.
    if folder.join("rustup").exists() {
        found.push(rustup_home());
    }
    found
}

/// Returns whether `folder` is known to hold an installation and none of the user's own files.
fn holds_only_an_installation(folder: &Path) -> bool {
    WHOLE_INSTALLATION_MARKERS
        .iter()
        .any(|marker| folder.join(marker).exists())
}

/// Returns the folder in which rustup keeps its toolchains.
fn rustup_home() -> PathBuf {
    match env::var_os("RUSTUP_HOME") {
        Some(folder) => folder.into(),
        None => expand_home(Path::new("~/.rustup")),
    }
}

/// If `folder` is a virtual environment of Python, returns the `lib` folder of the Python that the
/// environment was made from.
fn base_libraries_of_venv(folder: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(folder.join("pyvenv.cfg")).ok()?;
    let base_bin_folder = settings
        .lines()
        .find_map(|line| line.strip_prefix("home = "))?;
    Some(Path::new(base_bin_folder).with_file_name("lib"))
}

/// Returns the installations of the assembler and the linker, which compilers start.
pub(crate) fn linker_installations() -> Vec<PathBuf> {
    installations_on_path(LINKER_TOOLS)
}

/// Returns the absolute paths that the `words` of a language's commands mention, and the libraries
/// that the user has installed.
pub(crate) fn paths_named_by_command(words: &[String]) -> Vec<PathBuf> {
    let mut found = user_libraries();
    for path in absolute_paths_in(words) {
        found.extend(with_links_inside(path));
    }
    found
}

/// Returns the files and folders of code that a command with these `words` may load: the paths
/// among its arguments, and the folders that variables such as `PYTHONPATH` name.
pub(crate) fn code_named_by_command(words: &[String]) -> Vec<PathBuf> {
    let mut found = user_module_folders();
    found.extend(absolute_paths_in(words.get(1..).unwrap_or_default()));
    // A word such as `/dev/null` names no code.
    found.retain(|path| path.is_file() || path.is_dir());
    found
}

/// Returns the folders in which the user's variables make an interpreter look for modules.
pub(crate) fn user_module_folders() -> Vec<PathBuf> {
    let variables = MODULE_PATH_VARIABLES.into_iter();
    variables.flat_map(absolute_folders_in_variable).collect()
}

/// Returns the absolute paths that the `words` of a command mention.
fn absolute_paths_in(words: &[String]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for word in words {
        // A path may follow a flag, as in `-I/a`, and may be one of several, as in `/a.jar:/b/*`.
        for piece in word.split([':', ',']) {
            let Some(first_slash) = piece.find('/') else {
                continue;
            };
            if first_slash == 0 || piece.starts_with('-') {
                let path = piece[first_slash..].trim_end_matches('*');
                found.push(path.into());
            }
        }
    }
    found
}

/// Returns what any script may read: the libraries that the user has installed, the usual tools,
/// and the installation of each program on the `PATH` whose name is a word of `script`.
pub(crate) fn paths_named_by_script(script: &str) -> Vec<PathBuf> {
    let is_separator =
        |character: char| !character.is_alphanumeric() && !"+-_.".contains(character);
    let words: BTreeSet<&str> = script
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();

    let mut found = user_libraries();
    found.extend(installations_on_path(words));
    found.extend(linker_installations());
    found.extend(installations_on_path(COMMON_RUNTIMES));
    found
}

/// Returns what a `script` that the user has written may read. It gets the user's libraries, the
/// usual tools and the programs on the `PATH` that it names, and also the programs that it names by
/// their whole paths, such as a contest's scorer in the user's own folder. An imported script must
/// not get those programs.
pub(crate) fn paths_named_by_user_script(script: &str) -> Vec<PathBuf> {
    let ends_word = |character: char| character.is_whitespace() || "\"';|&()=!".contains(character);
    // A path in quotes may have spaces in it, so the script is split in two ways.
    let between_quotes = script.split(['"', '\'']);
    let bare_words = script.split(ends_word);

    let mut found = paths_named_by_script(script);
    for word in between_quotes.chain(bare_words) {
        let path = expand_home(Path::new(word));
        if path.is_absolute() && is_program(&path) {
            found.extend(installation_of(&path));
        }
    }
    found
}

/// Returns whether `path` is an executable script or ELF file. Some file systems call every file
/// executable, so the first bytes of the file are checked too.
fn is_program(path: &Path) -> bool {
    const ELF_MAGIC: [u8; 4] = *b"\x7fELF";

    if os::find_executable(path).is_none() {
        return false;
    }
    let Ok(mut file) = File::open(path) else {
        return false;
    };
    let mut first_bytes = [0; ELF_MAGIC.len()];
    if file.read_exact(&mut first_bytes).is_err() {
        return false;
    }
    first_bytes.starts_with(b"#!") || first_bytes == ELF_MAGIC
}

/// Returns the installation of each program that is found on the `PATH` under one of `names`.
fn installations_on_path<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for name in names {
        if let Some(program) = which(name) {
            found.extend(installation_of(&program));
        }
    }
    found
}

/// Returns the folders that variables such as `PYTHONPATH` name, and the folder into which
/// `pip install --user` installs.
fn user_libraries() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for variable in LIBRARY_PATH_VARIABLES {
        for folder in absolute_folders_in_variable(variable) {
            found.extend(with_links_inside(folder));
        }
    }
    found.push(expand_home(Path::new("~/.local/lib")));
    found
}

/// Returns the links that lie directly in `folder`, and then `folder` itself. A library is often
/// put into a folder of libraries by a link, whose target needs a rule of its own.
fn with_links_inside(folder: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in entries_of(&folder) {
        if is_link(&entry) {
            found.push(entry.path());
        }
    }
    found.push(folder);
    found
}

/// Returns the absolute folders in a `variable` that has the form of `PATH`. A relative folder
/// starts at the program's own working folder, and so needs no rule.
fn absolute_folders_in_variable(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    let mut folders = Vec::new();
    for mut folder in env::split_paths(&value) {
        // In Java's `CLASSPATH`, `folder/*` stands for every `.jar` file in the folder.
        if folder.ends_with("*") {
            folder.pop();
        }
        if folder.is_absolute() {
            folders.push(folder);
        }
    }
    folders
}
