//! Finds the files of the system, and those of a language, wherever that was installed.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::variables::{LIBRARY_PATHS, SHARED_LIBRARY_PATH};
use crate::build::tool::which;
use crate::support::os;
use crate::support::paths::{self, with_home};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /snap /proc \
    /sys/devices/system /sys/fs/cgroup /sys/kernel/mm /etc/ssl/certs /etc/ssl/openssl.cnf \
    /etc/pki/ca-trust /etc/passwd /etc/group /etc/hosts /etc/resolv.conf /etc/nsswitch.conf \
    /etc/localtime /etc/timezone /etc/crypto-policies /etc/fpc.cfg /etc/R";

/// How the names in `/etc` start that belong to the linker or to a language. The rest of that folder
/// has secrets, which root could read.
const SYSTEM_SETTINGS: [&str; 8] = [
    "ld.", "java", "python", "pypy", "perl", "php", "ruby", "mono",
];

/// What an installation has beside its `bin`. The folder that holds these may hold the user's own
/// files too, as `~/.cargo` has credentials.
const PARTS: &str = "bin lib lib32 lib64 libexec include conf release pyvenv.cfg lib_pypy \
    lib-python shims version versions installs plugins pyenv.d";

/// What marks a folder as nothing but an installation: of conda, or of Go.
const MARKS: [&str; 2] = ["conda-meta", "pkg/tool"];

/// The tools that compilers start, and those that many other tools are written for.
const LINKER: &str = "cc as ld";
const RUNTIMES: &str = "java python3";

pub(super) fn of_system() -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = SYSTEM.split_whitespace().map(PathBuf::from).collect();
    for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
        let name = entry.file_name();
        if SYSTEM_SETTINGS
            .iter()
            .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        {
            found.push(entry.path());
        }
    }
    found.extend(folders_in(SHARED_LIBRARY_PATH));
    found
}

/// The installation that a compiler or an interpreter is part of.
pub(crate) fn of_program(program: &Path) -> Vec<PathBuf> {
    let mut found = vec![program.to_owned()];
    let is_home = |folder: &Path| env::home_dir().is_some_and(|home| home == folder);
    for file in [program.to_owned()].into_iter().chain(paths::real(program)) {
        let Some(folder) = file.parent() else {
            continue;
        };
        let prefix = folder.parent().unwrap_or(folder);
        if !folder.ends_with("bin") && !folder.ends_with("shims") {
            // Such an installation has its libraries beside the program, as Zig's has.
            found.extend(["lib", "libexec"].map(|part| folder.join(part)));
        } else if MARKS.iter().any(|mark| prefix.join(mark).exists()) {
            found.push(prefix.into());
        } else if !is_home(prefix) {
            found.extend(PARTS.split_whitespace().map(|part| prefix.join(part)));
        }
        found.extend(base_of_venv(prefix));
        if folder.join("rustup").exists() {
            let usual = with_home(Path::new("~/.rustup"));
            found.push(env::var_os("RUSTUP_HOME").map_or(usual, PathBuf::from));
        }
    }
    found
}

/// The libraries of the Python that a virtual environment was made from.
fn base_of_venv(prefix: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).ok()?;
    let home = settings
        .lines()
        .find_map(|line| line.strip_prefix("home = "))?;
    Some(Path::new(home).with_file_name("lib"))
}

pub(crate) fn of_linker() -> Vec<PathBuf> {
    of_programs_in(LINKER)
}

/// The absolute paths in the commands of a language, and the libraries that the user's variables
/// name. A command that `is_users` may also start the programs that it names, as a script does.
pub(crate) fn named_by_command(words: &[String], is_users: bool) -> Vec<PathBuf> {
    let mut found = usual_libraries();
    for word in words {
        // A path may follow a flag, as in `-I/a`, and be one of several, as in `/a.jar:/b/*`.
        for piece in word.split([':', ',']) {
            let Some(start) = piece.find('/') else {
                continue;
            };
            if start == 0 || piece.starts_with('-') {
                found.extend(with_links(piece[start..].trim_end_matches('*').into()));
            }
        }
    }
    if is_users {
        found.extend(named_by_script(&words.join(" "), true));
    }
    found
}

/// The installations of the programs that a script calls by name. With `by_path`, also the programs
/// that it gives by their whole paths, such as a contest's scorer in the user's own folder.
pub(crate) fn named_by_script(text: &str, by_path: bool) -> Vec<PathBuf> {
    let mut found = usual_libraries();
    found.extend(
        [text, LINKER, RUNTIMES]
            .into_iter()
            .flat_map(of_programs_in),
    );
    if by_path {
        let quoted = text.split(['"', '\'']);
        let bare =
            text.split(|letter: char| letter.is_whitespace() || "\"';|&()=!".contains(letter));
        for word in quoted.chain(bare) {
            let path = with_home(Path::new(word));
            if path.is_absolute() && is_program(&path) {
                found.extend(of_program(&path));
            }
        }
    }
    found
}

/// Some file systems call every file executable, so its first bytes count too.
fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    os::executable(path).is_some()
        && fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && (start.starts_with(b"#!") || start == *b"\x7fELF")
}

fn of_programs_in(text: &str) -> Vec<PathBuf> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"+-_.".contains(letter));
    let names: BTreeSet<&str> = words.filter(|word| !word.is_empty()).collect();
    let programs = names.into_iter().filter_map(which);
    programs.flat_map(|program| of_program(&program)).collect()
}

/// What the user's variables name, and what `pip install --user` has installed.
fn usual_libraries() -> Vec<PathBuf> {
    let folders = LIBRARY_PATHS.into_iter().flat_map(folders_in);
    let mut found: Vec<PathBuf> = folders.flat_map(with_links).collect();
    found.push(with_home(Path::new("~/.local/lib")));
    found
}

/// A folder of libraries, and the links in it, since a library is often put there by one.
fn with_links(folder: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            found.push(entry.path());
        }
    }
    found.push(folder);
    found
}

/// A relative entry leads from the program's own folder, and so needs no right.
fn folders_in(variable: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for mut folder in env::split_paths(&env::var_os(variable).unwrap_or_default()) {
        // Java takes this for every archive of classes in the folder.
        if folder.ends_with("*") {
            folder.pop();
        }
        if folder.is_absolute() {
            folders.push(folder);
        }
    }
    folders
}
