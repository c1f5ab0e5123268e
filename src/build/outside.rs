//! Builds a program that is no module: a source file, or a folder of them, in any language.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::cache::{Ingredient, cached, read_dep_info};
use super::languages::{Language, Languages};
use super::{BuildError, Builder, Profile, java, tool};
use crate::archive::config::Source;
use crate::archive::layout::is_clutter;
use crate::archive::modules;
use crate::execute::{Program, Worker, sys};
use crate::files::Digest;

/// Every file at or below `path`, sorted, without hidden ones and backups.
pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    fn visit(path: &Path, above: &mut Vec<PathBuf>, files: &mut Vec<PathBuf>) {
        if path.is_file() {
            files.push(path.into());
        } else if let Ok(entries) = modules::enter(path, above) {
            let kept =
                entries.iter().filter(|entry| !is_clutter(&entry.file_name().to_string_lossy()));
            kept.for_each(|entry| visit(&entry.path(), above, files));
            above.pop();
        }
    }
    let mut files = Vec::new();
    visit(path, &mut Vec::new(), &mut files);
    files.sort();
    files
}

/// What the placeholders of a command stand for.
#[derive(Clone, Debug)]
struct Sources {
    /// The one that the program starts from.
    entry: PathBuf,
    all: Vec<PathBuf>,
    include: Vec<PathBuf>,
    /// The Java class with `main`.
    class: String,
}

impl Sources {
    fn expand(&self, command: &[String], folder: &Path) -> Vec<OsString> {
        let exe = folder.join("program");
        let values = [
            ("{source}", &*self.entry),
            ("{exe}", &exe),
            ("{dir}", folder),
            ("{class}", self.class.as_ref()),
        ];
        let expand = |argument: &String| match argument.as_str() {
            "{sources}" => self.all.iter().map(OsString::from).collect(),
            "{include}" => {
                self.include.iter().flat_map(|folder| ["-I".into(), folder.into()]).collect()
            }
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

impl Builder<'_> {
    pub(super) fn outside(&self, worker: &Worker, source: &Source) -> Result<Program, BuildError> {
        let shown = self.archive.show(&source.path);
        let files = files_under(&source.path);
        if files.is_empty() {
            return Err(anyhow!("there is no source at {shown}").into());
        }
        let slot = self
            .archive
            .cache
            .join("programs")
            .join(Digest::of_value(&(source, self.profile)).to_string());
        if source.language.is_none()
            && ["build", "run"].iter().any(|script| source.path.join(script).is_file())
        {
            return scripted(worker, &slot, &source.path, &files);
        }
        let languages = Languages::new(&self.archive.config.languages)?;
        let (language, sources) =
            identify(&languages, source, &files).with_context(|| shown.clone())?;
        let find = |command: &[String]| {
            let program = self.archive.root.join(&command[0]);
            let found = tool::which(if command[0].contains('/') {
                program.as_ref()
            } else {
                Path::new(&command[0])
            });
            found.with_context(|| {
                let (program, name) = (&command[0], &language.name);
                format!("`{program}` is not installed, and {shown} needs it; install it, or name another under [languages.{name}] in runner.toml")
            })
        };
        let compiler = language.builds.first().map(|build| find(build)).transpose()?;
        let key = Digest::of_value(&(
            language,
            &sources,
            &files,
            compiler.as_ref().map(Ingredient::stamp),
        ));
        let folder = cached(&slot, key, |folder| {
            self.compile(worker, (language, compiler), &sources, &files, folder)
        })?;

        let mut command = sources.expand(&language.run, &folder);
        if !language.run[0].starts_with('{') {
            command[0] = find(&language.run)?.into();
        }
        if !language.locate.is_empty() {
            let mut located = self.located.lock().expect("no builder panicked");
            if !located.contains_key(&language.name) {
                let printed = tool::run(
                    worker,
                    sources.expand(&language.locate, &folder),
                    Vec::new(),
                    &self.archive.root,
                )?;
                let path = printed.stdout.head(1 << 12).context("cannot read a tool's output")?;
                located.insert(
                    language.name.clone(),
                    tool::which(String::from_utf8_lossy(&path).trim()),
                );
            }
            located[&language.name].iter().for_each(|real| command[0] = real.into());
        }
        Ok(Program::Outside(command))
    }

    fn compile(
        &self,
        worker: &Worker,
        (language, compiler): (&Language, Option<PathBuf>),
        sources: &Sources,
        files: &[PathBuf],
        folder: &Path,
    ) -> Result<Option<Vec<Ingredient>>, BuildError> {
        let mut sources = sources.clone();
        if let [file] = &mut sources.all[..]
            && let Some(public) = java_names(file).public
        {
            // `a.java` may hold `public class Main`, as it does on most judges.
            let renamed = folder.join(format!("{public}.java"));
            fs::copy(&file, &renamed)
                .with_context(|| format!("cannot write {}", renamed.display()))?;
            *file = renamed;
        }
        let mut built = Ok(());
        for build in &language.builds {
            let checked = language.checked.iter().filter(|_| self.profile == Profile::Checked);
            let mut argv =
                sources.expand(&build.iter().chain(checked).cloned().collect::<Vec<_>>(), folder);
            compiler.iter().for_each(|compiler| argv[0] = compiler.into());
            built = tool::run(worker, argv, Vec::new(), folder).map(drop);
            if !matches!(built, Err(BuildError::Compile(_))) {
                break;
            }
        }
        built.map_err(|error| match error {
            BuildError::Compile(words) => {
                BuildError::Compile(words.replace(&format!("{}/", self.archive.root.display()), ""))
            }
            other => other,
        })?;
        let dep_infos = files_under(folder)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|it| it == "d"));
        let included: Option<Vec<_>> = dep_infos.map(|file| read_dep_info(&file, folder)).collect();
        Ok(included.map(|included| {
            included.into_iter().flatten().chain(files.iter().map(Ingredient::content)).collect()
        }))
    }
}

fn java_names(file: &Path) -> java::Declared {
    let is_java = file.extension().is_some_and(|extension| extension == "java");
    let source = is_java.then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    java::declared(&String::from_utf8_lossy(&source))
}

/// The language of a program, and which of its files are sources.
fn identify<'a>(
    languages: &'a Languages,
    source: &Source,
    files: &[PathBuf],
) -> Result<(&'a Language, Sources)> {
    let language = match &source.language {
        Some(name) => languages.named(name)?,
        None => {
            let mut found: Vec<&Language> =
                files.iter().filter_map(|file| languages.of_file(file)).collect();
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
        **file == source.path || languages.of_file(file).is_some_and(|it| it.name == language.name)
    };
    let all: Vec<PathBuf> = files.iter().filter(is_source).cloned().collect();
    let stem = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let named_main = all.iter().find(|file| ["main", "Main", "__main__"].contains(&&*stem(file)));
    let entry = named_main.or_else(|| all.iter().find(|file| java_names(file).main.is_some()));
    let needs_entry =
        language.builds.iter().chain([&language.run]).flatten().any(|it| it.contains("{source}"));
    let entry = entry.or(all.first().filter(|_| all.len() == 1 || !needs_entry));
    let entry =
        entry.context("it is not clear where this program starts; name one file `main`")?.clone();
    let own_folder = source.path.is_dir().then(|| source.path.clone());
    let include = own_folder.into_iter().chain(source.include.iter().cloned()).collect();
    let class = java_names(&entry).main.unwrap_or_else(|| stem(&entry));
    Ok((language, Sources { entry, all, include, class }))
}

/// A folder with a `run` script, or a `build` script that makes one. They work on a copy.
fn scripted(
    worker: &Worker,
    slot: &Path,
    source: &Path,
    files: &[PathBuf],
) -> Result<Program, BuildError> {
    let folder = cached(slot, Digest::of_value(&files), |folder| {
        for file in files {
            let copy = folder.join(crate::fault::relative(file, source));
            let place = || {
                fs::create_dir_all(copy.parent().unwrap_or(folder))?;
                fs::copy(file, &copy).and_then(|_| sys::make_executable(&copy))
            };
            place().with_context(|| format!("cannot write {}", copy.display()))?;
        }
        if folder.join("build").exists() {
            tool::run(worker, vec![folder.join("build").into()], Vec::new(), folder)?;
        }
        if !sys::is_executable(&folder.join("run")) {
            return Err(BuildError::Compile("the `build` script made no executable `run`".into()));
        }
        Ok(Some(files.iter().map(Ingredient::content).collect()))
    })?;
    Ok(Program::Outside(vec![folder.join("run").into()]))
}
