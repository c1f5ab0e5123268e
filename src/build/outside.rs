//! Builds a program that is no module: a source file, or a folder of them, in any language.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::cache::{Ingredient, cached, read_dep_info};
use super::languages::{JAVA, Language, Languages, PYTHON, SEARCH_PATHS, is_entry_point};
use super::reads::Trace;
use super::{BuildError, Builder, Profile, java, tool};
use crate::archive::config::Source;
use crate::archive::layout::is_clutter;
use crate::archive::modules;
use crate::execute::{Blob, Program, Worker, sys};
use crate::files::Digest;
use crate::text;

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
    pub(super) fn outside(
        &self,
        worker: &Worker,
        source: &Source,
        trace: &mut Trace,
    ) -> Result<Program, BuildError> {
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
        trace.slot = Some(slot.clone());
        trace.reads.files.extend(files.iter().cloned());
        if source.language.is_none()
            && ["build", "run"].iter().any(|script| source.path.join(script).is_file())
        {
            return scripted(worker, &slot, &source.path, &files);
        }
        let languages = Languages::new(&self.archive.config.languages)?;
        let (language, sources) =
            identify(&languages, source, &files).with_context(|| shown.clone())?;
        if language.name == PYTHON || source.path.is_dir() {
            trace.reads.neighbours.extend(sources.all.iter().cloned());
        }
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
        let build = language.builds.first().filter(|build| !build[0].starts_with('{'));
        let compiler = build.map(|build| find(build)).transpose()?;
        let key = Digest::of_value(&(
            language,
            &sources,
            &files,
            compiler.as_ref().map(Ingredient::stamp),
            SEARCH_PATHS.map(Ingredient::variable),
        ));
        let folder = cached(&slot, key, |folder| {
            self.compile(worker, (language, compiler), &sources, &files, folder, trace)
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
        trace: &mut Trace,
    ) -> Result<Option<Vec<Ingredient>>, BuildError> {
        let mut sources = sources.clone();
        let mut renamed = None;
        if let [file] = &mut sources.all[..]
            && language.name == JAVA
        {
            // `a.java` may hold `public class Main`, as it does on most judges.
            let name = java_names(file).public.unwrap_or_else(|| stem(file));
            let copy = folder.join(format!("{name}.java"));
            fs::copy(&file, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
            renamed = Some((copy.display().to_string(), file.display().to_string()));
            *file = copy;
        }
        let checked = language.checked.iter().filter(|_| self.profile == Profile::Checked);
        let mut refusals = Vec::new();
        for build in &language.builds {
            let build: Vec<String> = build.iter().chain(checked.clone()).cloned().collect();
            let mut argv = sources.expand(&build, folder);
            compiler.iter().for_each(|compiler| argv[0] = compiler.into());
            let (printed, ending) = tool::attempt(worker, argv, Vec::new(), folder)?;
            if build.windows(2).any(|pair| pair == ["-MF", "-"]) {
                save_rules(&printed.stdout, folder).context("cannot list included files")?;
            }
            match ending.inspect_err(|error| trace.add_blamed(error, folder, &sources.include)) {
                Ok(()) => {}
                Err(BuildError::Compile(words)) => {
                    refusals.push(words);
                    continue;
                }
                Err(error) => return Err(error),
            }
            refusals.clear();
            break;
        }
        let dep_infos = files_under(folder)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|it| it == "d"));
        let included: Vec<_> = dep_infos.map(|file| read_dep_info(&file, folder)).collect();
        included.iter().flatten().for_each(|read| trace.add(read));
        // The build that finds the least wrong is the one that the source was written for.
        if let Some(mut words) = refusals.into_iter().min_by_key(|words| words.lines().count()) {
            renamed.iter().for_each(|(copy, file)| words = words.replace(copy, file));
            let root = format!("{}/", self.archive.root.display());
            let hint = self.module_hint(&sources.entry, &words).unwrap_or_default();
            return Err(BuildError::Compile(words.replace(&root, "") + &hint));
        }
        let included: Option<Vec<_>> = included.into_iter().collect();
        Ok(included.map(|included| {
            included.into_iter().flatten().chain(files.iter().map(Ingredient::content)).collect()
        }))
    }

    /// What to do instead, if `file` was refused in these words because it is a module.
    fn module_hint(&self, file: &Path, words: &str) -> Option<String> {
        words
            .lines()
            .find(|line| line.starts_with("error") && line.contains("crate `casebook`"))?;
        let real = file.canonicalize().ok()?;
        let is_it = |module: &PathBuf| module.canonicalize().is_ok_and(|module| module == real);
        let entries = self.archive.entries().0;
        let cure = match entries.iter().find(|entry| entry.module.as_ref().is_some_and(is_it)) {
            Some(entry) => {
                format!("name its problem instead: `casebook run {}`", text::escape(&entry.id))
            }
            None => "save it as problems/ID.rs in an archive, and use `casebook run ID`".into(),
        };
        Some(format!("\nhint: this is a module, and not a program of its own; {cure}"))
    }
}

/// Puts each rule that a compiler printed for `-MF -` in a dependency file of its own.
fn save_rules(printed: &Blob, folder: &Path) -> io::Result<()> {
    let rules = String::from_utf8_lossy(&printed.head(usize::MAX)?).replace("\\\n", " ");
    let mut rules = rules.lines().filter(|line| line.contains(": ")).enumerate();
    rules.try_for_each(|(index, rule)| fs::write(folder.join(format!("rule-{index}.d")), rule))
}

fn java_names(file: &Path) -> java::Declared {
    java::declared(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()))
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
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
    ensure!(!all.is_empty(), "this folder has no source in the language `{}`", language.name);
    let declared = |file: &Path| match language.name == JAVA {
        true => java_names(file),
        false => java::Declared::default(),
    };
    let rank = |file: &&PathBuf| {
        let names = declared(file);
        [names.takes_strings, names.main.is_some(), is_entry_point(file)]
    };
    let entry = all.iter().rev().max_by_key(rank).filter(|file| rank(file).contains(&true));
    let needs_entry =
        language.builds.iter().chain([&language.run]).flatten().any(|it| it.contains("{source}"));
    let entry = entry.or(all.first().filter(|_| all.len() == 1 || !needs_entry));
    let entry =
        entry.context("it is not clear where this program starts; name one file `main`")?.clone();
    let own_folder = source.path.is_dir().then(|| source.path.clone());
    let include = own_folder.into_iter().chain(source.include.iter().cloned()).collect();
    let class = declared(&entry).main.unwrap_or_else(|| stem(&entry));
    Ok((language, Sources { entry, all, include, class }))
}

/// A folder with a `run` script, or a `build` script that makes one. They work on a copy.
fn scripted(
    worker: &Worker,
    slot: &Path,
    source: &Path,
    files: &[PathBuf],
) -> Result<Program, BuildError> {
    let key = Digest::of_value(&(files, SEARCH_PATHS.map(Ingredient::variable)));
    let folder = cached(slot, key, |folder| {
        for file in files {
            let copy = folder.join(crate::fault::relative(file, source));
            let place = || {
                fs::create_dir_all(copy.parent().unwrap_or(folder))?;
                fs::copy(file, &copy).and_then(|_| sys::make_executable(&copy))
            };
            place().with_context(|| format!("cannot write {}", copy.display()))?;
        }
        if folder.join("build").is_file() {
            tool::run(worker, vec![folder.join("build").into()], Vec::new(), folder)?;
        }
        if !sys::is_executable(&folder.join("run")) {
            return Err(BuildError::Compile("the `build` script made no executable `run`".into()));
        }
        Ok(Some(files.iter().map(Ingredient::content).collect()))
    })?;
    Ok(Program::Outside(vec![folder.join("run").into()]))
}
