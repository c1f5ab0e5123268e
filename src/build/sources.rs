//! Tells an outside program's language and sources, and puts them into its commands.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::java;
use super::languages::{JAVA, Language, Languages, is_entry_point};
use crate::model::Source;

/// What the placeholders of a command stand for.
#[derive(Clone, Debug)]
pub(super) struct Sources {
    /// The one that the program starts from.
    pub entry: PathBuf,
    pub all: Vec<PathBuf>,
    pub include: Vec<PathBuf>,
    /// The Java class with `main`.
    pub class: String,
    pub probe: PathBuf,
    /// Those that are copies, each with its original.
    pub originals: Vec<(PathBuf, PathBuf)>,
}

impl Sources {
    pub(super) fn expand(&self, command: &[String], folder: &Path) -> Vec<OsString> {
        let exe = folder
            .join("program")
            .with_extension(std::env::consts::EXE_EXTENSION);
        let values = [
            ("{source}", &*self.entry),
            ("{exe}", &exe),
            ("{dir}", folder),
            ("{class}", self.class.as_ref()),
            ("{probe}", &self.probe),
        ];
        let expand = |argument: &String| match argument.as_str() {
            "{sources}" => self.all.iter().map(OsString::from).collect(),
            "{include}" => self
                .include
                .iter()
                .flat_map(|folder| ["-I".into(), folder.into()])
                .collect(),
            _ => {
                let pieces = argument.split_inclusive('}').flat_map(|piece| {
                    let known = values.iter().find_map(|(key, value)| {
                        Some([piece.strip_suffix(key)?.as_ref(), value.as_os_str()])
                    });
                    known.unwrap_or([piece.as_ref(), "".as_ref()])
                });
                vec![pieces.collect::<OsString>()]
            }
        };
        command.iter().flat_map(expand).collect()
    }
}

pub(super) fn java_names(file: &Path) -> java::Declared {
    java::declared(&String::from_utf8_lossy(
        &fs::read(file).unwrap_or_default(),
    ))
}

pub(super) fn stem(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The language of a program, and which of its files are sources. It starts at `start`, if that is known.
pub(super) fn identify<'a>(
    languages: &'a Languages,
    source: &Source,
    files: &[PathBuf],
    start: Option<&PathBuf>,
    probe: PathBuf,
) -> Result<(&'a Language, Sources)> {
    let language = match &source.language {
        Some(name) => languages.named(name)?,
        None => {
            let mut found: Vec<&Language> = files
                .iter()
                .filter_map(|file| languages.of_file(file))
                .collect();
            found.sort_by_key(|language| &language.name);
            found.dedup_by_key(|language| &language.name);
            match found[..] {
                [language] => language,
                [] => bail!(
                    "no language has this extension; add one under [languages] in runner.toml"
                ),
                _ => {
                    bail!("this folder has sources in several languages; name one with `language`")
                }
            }
        }
    };
    let is_source = |file: &&PathBuf| {
        **file == source.path
            || languages
                .of_file(file)
                .is_some_and(|it| it.reads_like(language))
    };
    let all: Vec<PathBuf> = files.iter().filter(is_source).cloned().collect();
    ensure!(
        !all.is_empty(),
        "this folder has no source in the language `{}`",
        language.name
    );
    let declared = |file: &Path| match language.name == JAVA {
        true => java_names(file),
        false => java::Declared::default(),
    };
    let rank = |file: &&PathBuf| {
        let names = declared(file);
        [
            names.takes_strings,
            names.main.is_some(),
            is_entry_point(file),
        ]
    };
    let entry = all
        .iter()
        .rev()
        .max_by_key(rank)
        .filter(|file| rank(file).contains(&true));
    let needs_entry = language
        .builds
        .iter()
        .chain([&language.run])
        .flatten()
        .any(|it| it.contains("{source}"));
    let entry = start
        .or(entry)
        .or(all.first().filter(|_| all.len() == 1 || !needs_entry));
    let entry = entry
        .context("it is not clear where this program starts; name one file `main`")?
        .clone();
    let own_folder = source.path.is_dir().then(|| source.path.clone());
    let include = own_folder
        .into_iter()
        .chain(source.include.iter().cloned())
        .collect();
    let class = declared(&entry).main.unwrap_or_else(|| stem(&entry));
    Ok((
        language,
        Sources {
            entry,
            all,
            include,
            class,
            probe,
            originals: Vec::new(),
        },
    ))
}
