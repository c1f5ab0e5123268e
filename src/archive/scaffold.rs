//! Makes archives and problems, and keeps an archive's `.casebook/` up to date.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::layout::files_under;
use super::modules::shape::Shape;
use super::spelling::Spelling;
use super::{Archive, MARKER};
use crate::model::Problem;
use crate::support::files::{create_new, write_atomically};
use crate::support::{paths, text};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An archive's own template for new modules, relative to `problems/`.
const TEMPLATE: &str = "_template.rs";

/// Keeps git from changing line ends, in cases that are read byte for byte and in scripts.
pub(super) const ATTRIBUTES: &str =
    "# Line ends stay as they were saved, on every system.\n* -text\n";

/// What `init` writes once. From then on these files are the user's.
const STARTER: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("templates/workspace.toml.in")),
    (
        "problems/Cargo.toml",
        include_str!("templates/problems.toml.in"),
    ),
    (
        "problems/_cargo/modules.rs",
        include_str!("templates/modules.rs.in"),
    ),
    (
        "problems/_lib/mod.rs",
        "//! Code that problems share. They import it as `crate::lib`.\n",
    ),
    (
        "problems/example.rs",
        include_str!("templates/example.rs.in"),
    ),
    (
        "cases/example/problem.toml",
        "title = \"The largest number\"\n",
    ),
    ("cases/example/sample/1.in", "4\n3 -1 7 2\n"),
    ("cases/example/sample/1.ans", "7\n"),
    (MARKER, include_str!("templates/runner.toml.in")),
];

macro_rules! plugin_files {
    ($($path:literal)*) => {
        &[$((concat!("src/plugin/", $path), include_str!(concat!("../plugin/", $path)))),*]
    };
}

const PLUGIN: &[(&str, &str)] = plugin_files! {
    "mod.rs" "api/mod.rs" "api/case.rs" "api/function.rs" "api/input/mod.rs" "api/input/strict.rs" "api/json.rs" "api/nodes.rs" "api/output.rs" "api/pending.rs" "api/problem.rs" "api/registry.rs"
    "api/rng.rs" "api/verdict.rs" "protocol/mod.rs" "protocol/wire.rs" "host/mod.rs" "host/call.rs"
    "host/calls.rs" "host/pace.rs" "host/program.rs" "host/watchdog.rs" "host/windows.rs" "host/unix/mod.rs" "host/unix/channel.rs"
    "host/unix/child.rs" "host/unix/scratch.rs" "host/unix/serve.rs" "host/unix/supervisor.rs"
    "host/unix/linux/mod.rs" "host/unix/linux/tree.rs" "host/unix/portable/mod.rs"
    "host/unix/portable/macos.rs" "host/unix/portable/posix.rs"
};

/// Makes an archive in `root`, which may exist but must not hold any file that this would write.
pub(crate) fn init(root: &Path) -> Result<()> {
    ensure!(
        !root.join(MARKER).exists(),
        "{} is an archive already",
        root.display()
    );
    let taken = STARTER
        .iter()
        .map(|(path, _)| *path)
        .chain([".casebook"])
        .map(|path| root.join(path));
    if let Some(path) = taken
        .into_iter()
        .find(|path| path.symlink_metadata().is_ok())
    {
        bail!(
            "{} exists, and is left as it is; choose another folder",
            path.display()
        );
    }
    write_plugin_side(&root.join(".casebook"))?;
    for (path, content) in STARTER
        .iter()
        .chain(&[(".gitignore", "/target\n"), (".gitattributes", ATTRIBUTES)])
    {
        create_new(&root.join(path), content.as_bytes())?;
    }
    Ok(())
}

/// Brings `.casebook/` to this release, in an archive that `init` made.
pub(crate) fn refresh(archive: &Archive) -> Result<()> {
    let folder = archive.root.join(".casebook");
    let manifest = fs::read_to_string(archive.manifest()).unwrap_or_default();
    if !manifest.contains("../.casebook") {
        return Ok(());
    }
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    let writer = manifest
        .lines()
        .find_map(|line| line.strip_prefix("written-by = "));
    let writer = writer.unwrap_or_default().trim_matches('"');
    ensure!(
        text::natural_order(writer, VERSION).is_le(),
        "casebook {writer} wrote .casebook/, and this is {VERSION}; \
         upgrade casebook, or delete that folder to go back"
    );
    write_plugin_side(&folder)
}

/// Leaves files that are already right untouched, so that nothing is built again.
fn write_plugin_side(folder: &Path) -> Result<()> {
    let manifest = include_str!("templates/plugin.toml.in").replace("{{version}}", VERSION);
    let others = [
        ("src/lib.rs", include_str!("templates/plugin.rs.in")),
        ("cases.rs", include_str!("templates/cases.rs.in")),
        ("modules.rs", include_str!("../build_script.rs")),
        ("archive/modules.rs", include_str!("modules.rs")),
        ("archive/one_crate.rs", include_str!("one_crate.rs")),
        (
            "support/rust_source/mod.rs",
            include_str!("../support/rust_source/mod.rs"),
        ),
        (
            "support/rust_source/lexer.rs",
            include_str!("../support/rust_source/lexer.rs"),
        ),
        (
            "support/rust_source/module_files.rs",
            include_str!("../support/rust_source/module_files.rs"),
        ),
        (
            "support/rust_source/references.rs",
            include_str!("../support/rust_source/references.rs"),
        ),
        (
            "support/rust_source/scanned.rs",
            include_str!("../support/rust_source/scanned.rs"),
        ),
        ("Cargo.toml", &manifest),
    ];
    for (path, content) in PLUGIN.iter().chain(&others) {
        let path = folder.join(path);
        if !fs::read_to_string(&path).is_ok_and(|saved| saved.lines().eq(content.lines())) {
            write_atomically(&path, content)?;
        }
    }
    // What another release left could hide a module of this one.
    let is_current = |file: &PathBuf| PLUGIN.iter().any(|(path, _)| *file == folder.join(path));
    for file in files_under(&folder.join("src/plugin"))
        .iter()
        .filter(|file| !is_current(file))
    {
        let _ = fs::remove_file(file).map(|()| file.parent().map(fs::remove_dir));
    }
    Ok(())
}

/// Fails unless `id` is well formed, and neither inside another problem nor around one.
/// It may be the id of an existing problem. Returns why it would not do on another system.
pub(crate) fn check_id(archive: &Archive, id: &str) -> Result<Option<String>> {
    check_id_among(
        archive,
        id,
        &Vec::from_iter(archive.entries().0.into_iter().map(|it| it.id)),
    )
}

/// As [`check_id`], in an archive that has these `ids`.
pub(crate) fn check_id_among(
    archive: &Archive,
    id: &str,
    ids: &[String],
) -> Result<Option<String>> {
    let is_plain = |character: char| character.is_alphanumeric() || "_-.+".contains(character);
    let is_sound = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(is_plain) && part.len() <= 100
    };
    ensure!(
        id.split('/').all(is_sound) && id.split('/').count() <= super::modules::MAX_DEPTH,
        "`{id}` is not an id; use letters, digits, `-`, `_` and `.`, with `/` between folders, \
         and start each name with a letter or a digit"
    );
    ensure!(
        !id.ends_with(".rs"),
        "an id has no extension; leave `.rs` out of `{id}`"
    );
    ensure!(
        id.rsplit('/').next() != Some("mod"),
        "`{id}` would turn its folder into one problem; choose another id"
    );
    let nested =
        |other: &str| other != id && (text::is_within(other, id) || text::is_within(id, other));
    let unfit = paths::vet(id)?;
    if let Some(other) = ids.iter().find(|other| nested(other)) {
        bail!("`{id}` and the problem `{other}` would lie one inside the other; choose another id");
    }
    let is_twin = |other: &&String| {
        let first = other
            .split('/')
            .zip(id.split('/'))
            .find(|(theirs, ours)| theirs != ours);
        first.is_some_and(|(theirs, ours)| theirs.to_lowercase() == ours.to_lowercase())
    };
    let twin = ids.iter().find(is_twin).filter(|_| !ids.iter().any(|other| other == id)).map(|other| {
        format!("macOS and Windows do not tell the letter case of `{id}` from that of `{other}`, so spell them alike or choose another id")
    });
    match twin {
        Some(twin) if Spelling::of(&archive.root).is_blind => bail!(twin),
        twin => Ok(unfit.or(twin)),
    }
}

/// The root file of the module `id`, if it exists.
pub(crate) fn existing_module(archive: &Archive, id: &str) -> Option<PathBuf> {
    let files = [format!("{id}.rs"), format!("{id}/mod.rs")];
    files
        .map(|file| archive.problems_dir().join(file))
        .into_iter()
        .find(|file| file.exists())
}

/// Writes the module `id` from the template. `None`, with nothing changed, if there is one already.
pub(crate) fn create_module(
    archive: &Archive,
    id: &str,
    about: &Problem,
) -> Result<Option<PathBuf>> {
    if existing_module(archive, id).is_some() {
        return Ok(None);
    }
    let path = archive.problems_dir().join(format!("{id}.rs"));
    Ok(create_new(&path, new_module(archive, id, about)?.as_bytes())?.then_some(path))
}

/// Whether the problem's module has the code that [`create_module`] would write, or that of the
/// built-in template. Comments and layout do not count, since an editor may format a file by itself.
pub(crate) fn is_untouched(archive: &Archive, problem: &Problem) -> bool {
    let Some(module) = &problem.module else {
        return false;
    };
    let Ok(saved) = fs::read_to_string(module) else {
        return false;
    };
    let saved = Shape::of(&saved);
    let is_its_code = |template: &str| saved.tokens().eq(Shape::of(template).tokens());
    is_its_code(include_str!("templates/module.rs.in"))
        || new_module(archive, &problem.id, problem).is_ok_and(|new| is_its_code(&new))
}

fn new_module(archive: &Archive, id: &str, about: &Problem) -> Result<String> {
    let (title, url) = (about.title.as_deref().unwrap_or(id), about.url.as_deref());
    let own = archive.problems_dir().join(TEMPLATE);
    let template = if own.exists() {
        let read = || anyhow::Ok(String::from_utf8(text::decoded(fs::File::open(&own)?)?)?);
        super::bytes::check_file(&own)
            .and_then(|_| read())
            .context(format!("problems/{TEMPLATE}"))?
    } else if url.is_some() {
        include_str!("templates/module.rs.in").into()
    } else {
        include_str!("templates/module.rs.in").replace("//!\n//! {{url}}\n", "")
    };
    Ok(fill(
        &template,
        &[
            ("id", id),
            ("title", title),
            ("url", url.unwrap_or_default()),
        ],
    ))
}

/// Makes the module of a new problem whose id has been checked, and its `problem.toml` unless there
/// is one. Returns their paths.
pub(crate) fn create_problem(archive: &Archive, about: &Problem) -> Result<Vec<PathBuf>> {
    let id = &about.id;
    let module = create_module(archive, id, about)?;
    let module = module
        .with_context(|| format!("the problem `{id}` exists already, and is left as it is"))?;
    let toml = archive.cases_dir().join(id).join("problem.toml");
    let is_new = create_new(&toml, super::write::problem_toml(about)?.as_bytes())?;
    Ok([module].into_iter().chain(is_new.then_some(toml)).collect())
}

/// Replaces each `{{key}}`. A value stays text in a comment of either kind, and in a string.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let inert = |value: &str| {
        let is_gap = |it: char| it.is_whitespace() || it.is_control() || text::is_invisible(it);
        let value = Vec::from_iter(value.split(is_gap).filter(|word| !word.is_empty())).join(" ");
        let value = value
            .replace('\\', "\\\\")
            .replace('"', "'")
            .replace("```", "'''");
        value.replace("*/", "* /").replace("/*", "/ *")
    };
    let mut pieces = template.split("{{");
    let mut source = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once("}}").and_then(|(key, rest)| {
            values
                .iter()
                .find(|(name, _)| *name == key)
                .map(|(_, value)| inert(value) + rest)
        });
        source += &known.unwrap_or_else(|| format!("{{{{{piece}"));
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text_and_other_braces_stay() {
        let values = [("title", "a\nb */ \"{{url}}\\"), ("url", "u")];
        assert_eq!(
            fill("/* {{title}} */ {{x}} {{url}}", &values),
            r"/* a b * / '{{url}}\\ */ {{x}} u"
        );
    }

    #[test]
    fn every_file_of_the_plugin_side_is_embedded() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/plugin");
        assert_eq!(files_under(&folder).len(), PLUGIN.len());
    }
}
