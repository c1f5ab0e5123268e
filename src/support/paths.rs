//! Paths and names that mean the same on every system.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// What Windows takes for a device, whatever extension follows. Some are followed by a digit.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];

/// The absolute path without links, in the ordinary form that other programs take.
pub(crate) fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// `path` from `root` on, if it lies there.
pub(crate) fn relative(path: &Path, root: &Path) -> PathBuf {
    path.strip_prefix(root)
        .ok()
        .filter(|rest| *rest != Path::new(""))
        .unwrap_or(path)
        .into()
}

/// A path that starts as a shell's would for the user's home, with the home in its place.
pub(crate) fn with_home(path: &Path) -> PathBuf {
    let rest = ["~", "$HOME", "${HOME}"]
        .iter()
        .find_map(|start| path.strip_prefix(start).ok());
    match (std::env::home_dir(), rest) {
        (Some(home), Some(rest)) => home.join(rest),
        _ => path.into(),
    }
}

/// A path as ids, reports and stored files have it: with `/` between its names.
pub(crate) fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// `text` with each path below `root` given from there on.
pub(crate) fn shorten_in(text: &str, root: &Path) -> String {
    text.replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "")
}

/// A path with `/` between its names, each changed as little as Windows needs to have such a file.
pub(crate) fn portable(path: &str) -> String {
    let name = |name: &str| {
        let is_forbidden = |it: char| it < ' ' || r#"<>:"\|?*"#.contains(it);
        let mut name = name.replace(is_forbidden, "_");
        let stem = name
            .split('.')
            .next()
            .unwrap_or_default()
            .trim_end_matches(' ')
            .to_ascii_lowercase();
        let unnumbered = stem.strip_suffix(|it: char| "123456789¹²³".contains(it));
        if DEVICES.contains(&&*stem) || unnumbered.is_some_and(|it| NUMBERED_DEVICES.contains(&it))
        {
            name.insert(stem.len(), '_');
        }
        if name.ends_with(['.', ' ']) && name != "." && name != ".." {
            name.push('_');
        }
        name
    };
    Vec::from_iter(path.split('/').map(name)).join("/")
}

/// Fails if this system can have no file at such a path. If only another cannot, it gives a warning.
pub(crate) fn vet(path: &str) -> anyhow::Result<Option<String>> {
    let other = Some(portable(path)).filter(|other| other != path);
    let objection = other.map(|other| {
        format!("Windows can have no file named `{path}`, so use a name such as `{other}`")
    });
    match objection {
        Some(objection) if !super::os::TAKES_ANY_NAME => Err(anyhow::anyhow!(objection)),
        objection => Ok(objection),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_windows_forbids_is_changed() {
        for fine in ["a/b.in", "console/com10.rs", "../é/.x", "x.con", "com"] {
            assert_eq!(portable(fine), fine);
        }
        assert_eq!(
            portable("CON/aux.tar.gz/lpt1/com²"),
            "CON_/aux_.tar.gz/lpt1_/com²_"
        );
        assert_eq!(
            portable("a:b?/c./d /e\\f\t/nul .in"),
            "a_b_/c._/d _/e_f_/nul_ .in"
        );
    }
}
