//! Builds a program that is no module: a source file, or a folder of them, in any language.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::blame::{Control, blame};
use super::cache::{Ingredient, read_dep_info};
use super::environment::{python_environment, sanitizer_environment};
use super::graders::{self, Joined};
use super::languages::{
    self, CPP, JAVA, Language, Languages, PYTHON, PYTHON2, RUST, SEARCH_PATHS, is_header,
};
use super::lookups::{self, with_lookups};
use super::reads::Trace;
use super::sandbox::{self, Hidden, Needs};
use super::sources::{Sources, identify, java_names, stem};
use super::tool::Call;
use super::{Builder, Profile, tool};
use crate::archive::layout::files_under;
use crate::execute::{Executor, OwnFile, Program, Traits};
use crate::model::{BuildError, Source};
use crate::support::{Blob, Diagnostic, Digest, files, os, paths};

/// The file of a build that holds what its compiler warned of.
const WARNINGS: &str = "casebook-warnings.txt";

/// Where an interpreter really is, and where it finds its libraries.
#[derive(Clone, Default)]
pub(super) struct Interpreter {
    path: Option<PathBuf>,
    libraries: Vec<PathBuf>,
}

/// What builds a program.
struct Toolchain<'a> {
    language: &'a Language,
    compiler: Option<PathBuf>,
    /// What the compiler may read.
    needs: &'a dyn Fn() -> Needs,
}

impl Builder<'_> {
    pub(super) fn outside(
        &self,
        executor: &dyn Executor,
        source: &Source,
        hidden: &Hidden,
        slot: &Path,
        trace: &mut Trace,
    ) -> Result<Program, BuildError> {
        let shown = self.archive.show(&source.path);
        let mut files = files_under(&source.path);
        // The folder of a program may hold its cases too.
        if source.path.is_dir() {
            files.retain(|file| !hidden.has(file));
        }
        if files.is_empty() {
            return Err(anyhow!("there is no source at {shown}").into());
        }
        trace.slot = Some(slot.into());
        trace.reads.files.extend(files.iter().cloned());
        if source.language.is_none()
            && ["build", "run"]
                .iter()
                .any(|script| source.path.join(script).is_file())
        {
            return self.scripted(executor, slot, source, &files, hidden);
        }
        let languages = Languages::new(&self.archive.config.languages)?;
        let (language, mut sources) = identify(&languages, source, &files, None, self.probe()?)
            .with_context(|| shown.clone())?;
        if language.is_python() || source.path.is_dir() {
            trace.reads.neighbours.extend(sources.all.iter().cloned());
        }
        let joined = self.with_graders(
            (source, &files),
            (&languages, language),
            &sources.entry,
            slot,
            trace,
        )?;
        let top = joined
            .as_ref()
            .map_or(&source.path, |it| &it.source.path)
            .clone();
        if let Some(Joined {
            source,
            entry,
            originals,
        }) = joined
        {
            files = files_under(&source.path);
            sources = Sources {
                originals,
                ..identify(&languages, &source, &files, Some(&entry), sources.probe)?.1
            };
        }
        // It may open whatever is no part of the build.
        let has_data = files
            .iter()
            .any(|file| !sources.all.contains(file) && !is_header(file));
        let mut own_files = Vec::new();
        if has_data {
            for file in &files {
                own_files.push(OwnFile {
                    name: paths::relative(file, &top),
                    original: file.clone(),
                });
            }
        }
        let flags = graders::flags_of(source, language);
        let (language, libraries) = self.for_archive(executor, language, source)?;
        // The flags of a problem can allow it nothing, so the sandbox goes by the language's alone.
        let usual = language
            .clone()
            .with_flags(self.profile, &[], &self.archive.root);
        let usual = usual.with_context(|| shown.clone())?;
        let language = &language
            .with_flags(self.profile, &flags, &self.archive.root)
            .with_context(|| shown.clone())?;
        let find = |command: &[String]| {
            tool::command_in(&self.archive.root, &command[0]).with_context(|| {
                let (program, name) = (&command[0], &language.name);
                format!("`{program}` is not installed, and {shown} needs it; install it, or name another under [languages.{name}] in runner.toml")
            })
        };
        let build = language
            .builds
            .first()
            .filter(|build| !build[0].starts_with('{'));
        let mut compiler = build.map(|build| find(build)).transpose()?;
        let mut runner = (!language.run[0].starts_with('{'))
            .then(|| find(&language.run))
            .transpose()?;
        let interpreter = self.interpreter(executor, language)?;
        if let Some(real) = interpreter.path {
            // The built-in check of the syntax is by the same program.
            compiler = compiler.map(|given| {
                if language.control.is_some() {
                    real.clone()
                } else {
                    given
                }
            });
            runner = Some(real);
        }
        let needs = || {
            let mut needs = self.needs_of(source, &usual, &sources, &flags);
            needs.own.push(top.clone());
            needs.hidden = hidden.clone();
            needs
                .surroundings
                .extend(interpreter.libraries.iter().cloned());
            for program in compiler.iter().chain(&runner) {
                needs.surroundings.extend(sandbox::of_program(program));
            }
            needs
        };
        let key = Digest::of_value(&(
            language,
            &sources,
            &files,
            compiler.as_ref().map(Ingredient::stamp),
            SEARCH_PATHS.map(Ingredient::variable),
            libraries,
            self.sandbox.digest(),
        ));
        let mut is_new = false;
        let folder = self.cache.get(slot, key, |folder| {
            is_new = true;
            let needs = || self.for_building(needs(), language);
            let toolchain = Toolchain {
                language,
                compiler: compiler.clone(),
                needs: &needs,
            };
            self.compile(executor, toolchain, &sources, &files, folder, trace)
        })?;
        if let Ok(words) = fs::read_to_string(folder.join(WARNINGS)) {
            if is_new {
                let name = Path::new(&language.builds[0][0])
                    .file_stem()
                    .unwrap_or_default();
                let warning = Diagnostic::new(format!("{} warns:\n{words}", name.display()));
                self.warnings
                    .lock()
                    .expect("no builder panicked")
                    .push(warning);
            } else {
                self.earlier
                    .lock()
                    .expect("no builder panicked")
                    .insert(source.path.clone(), words);
            }
        }

        let mut command = sources.expand(&language.run, &folder);
        if let Some(runner) = &runner {
            command[0] = runner.into();
        }
        let traits = Traits {
            is_ours: language.has_our_stack(),
            text_mode: language.name != RUST,
            is_sanitized: language.is_sanitized(),
        };
        let env = match language.name.as_str() {
            PYTHON | PYTHON2 => python_environment(sources.probe.parent()),
            RUST if self.profile == Profile::Checked => vec![("RUST_BACKTRACE".into(), "1".into())],
            _ if traits.is_sanitized => sanitizer_environment(),
            _ => Vec::new(),
        };
        let confinement = self.sandbox.confine(|| {
            let mut needs = needs();
            // A compiled program has no more use for its sources.
            if language.run.iter().all(|word| !word.contains("{source")) {
                needs.own.clear();
                needs.listed.clear();
            }
            needs.own.push(folder.clone());
            needs.own.extend(sources.probe.parent().map(PathBuf::from));
            needs
        });
        let program = Program::Outside {
            argv: command,
            env,
            traits,
            own_files: own_files.into(),
            confinement,
        };
        if is_new && program.native().is_some() {
            tool::have_scanned(executor, &program);
        }
        Ok(program)
    }

    /// Asks once for each language that can say. It runs no program but the user's own interpreter.
    fn interpreter(
        &self,
        executor: &dyn Executor,
        language: &Language,
    ) -> Result<Interpreter, BuildError> {
        let mut located = self.located.lock().expect("no builder panicked");
        if !language.locate.is_empty() && !located.contains_key(&language.name) {
            let argv = language.locate.iter().map(Into::into).collect();
            let call = Call {
                env: python_environment(None),
                ..self.call(argv, &self.archive.root)
            };
            let printed = call.run(executor)?.stdout.head(1 << 16);
            let printed = printed.context("cannot read a tool's output")?;
            let printed = String::from_utf8_lossy(&printed);
            let mut lines = printed.lines();
            let path = lines.next().and_then(tool::which);
            // An empty entry of `PYTHONPATH` stands for the folder in which it has just been asked.
            let is_library =
                |folder: &PathBuf| folder.is_absolute() && *folder != self.archive.root;
            let libraries = lines.map(PathBuf::from).filter(is_library).collect();
            located.insert(language.name.clone(), Interpreter { path, libraries });
        }
        Ok(located.get(&language.name).cloned().unwrap_or_default())
    }

    /// What a program's sources and the commands of its `language` name. It has `flags` of its own.
    fn needs_of(
        &self,
        source: &Source,
        language: &Language,
        sources: &Sources,
        flags: &[String],
    ) -> Needs {
        let words = [language.builds.concat(), language.run.clone()].concat();
        let all_flags: Vec<_> = words.iter().chain(flags).map(Into::into).collect();
        let include = [sources.include.clone(), lookups::header_folders(&all_flags)].concat();
        let mut forced = Vec::new();
        for name in lookups::forced_headers(&all_flags)
            .into_iter()
            .filter(|name| is_header(name))
        {
            forced.push(PathBuf::from(&name));
            forced.extend(include.iter().map(|folder| folder.join(&name)));
        }
        forced.retain(|header| header.is_absolute() && header.is_file());
        let mut own =
            sandbox::named_by_sources(&[&sources.all[..], &forced].concat(), &include, language);
        own.extend(forced.iter().filter_map(|header| paths::real(header).ok()));
        if let Some(package) = &source.package {
            own.retain(|file| paths::real(package).is_ok_and(|package| file.starts_with(package)));
        }
        // Python finds a module by listing the folder of the file that it starts from, or of a package.
        let mut listed = Vec::new();
        if language.is_python() && !own.is_empty() {
            let files = own.iter().cloned().chain(paths::real(&sources.entry));
            listed.extend(files.map(|file| file.with_file_name("")));
        }
        own.push(sources.probe.clone());
        let is_users = self.archive.config.languages.get(&language.name);
        let is_users = is_users.is_some_and(|table| table.build.is_some() || table.run.is_some());
        let surroundings = sandbox::named_by_command(&words, is_users);
        Needs {
            own,
            listed,
            surroundings,
            ..Needs::default()
        }
    }

    /// Adds what a compiler needs, and the program that it makes does not.
    fn for_building(&self, mut needs: Needs, language: &Language) -> Needs {
        needs.surroundings.extend(sandbox::of_linker());
        if language.name == RUST {
            needs.own.push(self.archive.cache.join("cargo"));
            for folder in self.archive.cache.ancestors() {
                needs.own.extend(
                    ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)),
                );
            }
        }
        if language.control.is_none() {
            let name = Digest::of(&language.name).to_string();
            needs.cache = Some(self.archive.cache.join("languages").join(name));
        }
        needs
    }

    /// Built-in Rust gets its problem's edition and the archive's crates, whose digest is returned.
    fn for_archive(
        &self,
        executor: &dyn Executor,
        language: &Language,
        source: &Source,
    ) -> Result<(Language, Option<Digest>), BuildError> {
        let mut language = language.clone();
        if language.name != RUST || language.control.is_none() {
            return Ok((language, None));
        }
        source
            .edition
            .inspect(|&edition| language.builds = vec![languages::rust_build(edition)]);
        if !self.archive.is_real() || self.archive.crates().unwrap_or_default().is_empty() {
            return Ok((language, None));
        }
        let recipe = self.recipe(executor)?;
        for build in &mut language.builds {
            build[0] = recipe.rustc.display().to_string();
            build.extend(recipe.linking());
            build.extend(
                recipe
                    .crates()
                    .map(|(name, file)| format!("--extern={name}={file}")),
            );
        }
        Ok((language, Some(recipe.digest)))
    }

    fn compile(
        &self,
        executor: &dyn Executor,
        Toolchain {
            language,
            compiler,
            needs,
        }: Toolchain<'_>,
        sources: &Sources,
        files: &[PathBuf],
        folder: &Path,
        trace: &mut Trace,
    ) -> Result<Option<Vec<Ingredient>>, BuildError> {
        let mut sources = sources.clone();
        if let [file] = &mut sources.all[..]
            && language.name == JAVA
        {
            // `a.java` may hold `public class Main`, as it does on most judges.
            let name = java_names(file).public.unwrap_or_else(|| stem(file));
            let copy = folder.join(format!("{name}.java"));
            files::copy(file, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
            sources.originals.insert(0, (copy.clone(), file.clone()));
            *file = copy;
        }
        let originals = sources.originals.clone();
        let tidy = |log: &str| {
            let log = originals.iter().fold(log.to_owned(), |log, (copy, file)| {
                log.replace(&*copy.to_string_lossy(), &file.to_string_lossy())
            });
            paths::shorten_in(&log, &self.archive.root)
        };
        let mut refusals = Vec::new();
        let mut headers = Vec::new();
        let mut precompiled = None;
        let mut command = Vec::new();
        for build in &language.builds {
            if let Some(compiler) = compiler
                .as_deref()
                .filter(|_| language.name == CPP && language.control.is_some())
                && let [source] = &sources.all[..]
                && let Some((folder, read)) =
                    self.precompiled(executor, compiler, build, source, &sources.include, needs)
            {
                sources.include.push(folder.clone());
                precompiled = Some(folder);
                headers = read;
            }
            let confinement = self.sandbox.confine(|| {
                let mut needs = needs();
                needs.own.extend(precompiled.clone());
                needs
            });
            let run = |sources: &Sources, folder: &Path| {
                let mut argv = sources.expand(build, folder);
                compiler
                    .iter()
                    .for_each(|compiler| argv[0] = compiler.into());
                Call {
                    confinement: confinement.clone(),
                    ..self.call(argv, folder)
                }
                .run(executor)
            };
            let ended = run(&sources, folder)?;
            command = sources.expand(build, folder);
            if build.windows(2).any(|pair| pair == ["-MF", "-"]) {
                save_rules(&ended.stdout, folder).context("cannot list included files")?;
            }
            if ended.succeeded() {
                refusals.clear();
                // In some containers, the sandbox cannot let a linker do this itself.
                let _ = os::make_executable(&folder.join("program"));
                // A tool may also say what it is doing.
                if ended.words.to_lowercase().contains("warning") {
                    fs::write(folder.join(WARNINGS), tidy(&ended.words))
                        .context("cannot keep a compiler's warnings")?;
                }
                break;
            }
            let control = || {
                let name = Path::new("control")
                    .with_extension(sources.entry.extension().unwrap_or_default());
                let folder = control_folder(folder, &name, language.control.unwrap_or_default())?;
                let entry = folder.path().join(name);
                run(
                    &Sources {
                        all: vec![entry.clone()],
                        entry,
                        ..sources.clone()
                    },
                    folder.path(),
                )
            };
            let error = blame(
                &ended,
                folder,
                language.control.map(|_| &control as Control<'_>),
            );
            trace.add_blamed(&error, folder, &sources.include);
            let BuildError::Compile(refusal) = error else {
                return Err(error);
            };
            refusals.push(refusal);
        }
        let dep_infos = files_under(folder)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|it| it == "d"));
        let included: Vec<_> = dep_infos.map(|file| read_dep_info(&file, folder)).collect();
        included.iter().flatten().for_each(|read| trace.add(read));
        // The build that finds the least wrong is the one that the source was written for.
        if let Some(mut refusal) = refusals.into_iter().min_by_key(|it| it.log.lines().count()) {
            let hint = self
                .module_hint(&sources.entry, &refusal.log)
                .unwrap_or_default();
            refusal.log = tidy(&refusal.log) + &hint;
            return Err(BuildError::Compile(refusal));
        }
        let Some(included) = included.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let Some(mut read) = with_lookups([included.concat(), headers].concat(), &command, folder)
        else {
            return Ok(None);
        };
        read.extend(files.iter().map(Ingredient::content));
        Ok(Some(read))
    }

    /// What to do instead, if `file` was refused in these words because it is a module.
    fn module_hint(&self, file: &Path, words: &str) -> Option<String> {
        words
            .lines()
            .find(|line| line.starts_with("error") && line.contains("crate `casebook`"))?;
        let real = paths::real(file).ok()?;
        let is_it = |module: &PathBuf| paths::real(module).is_ok_and(|module| module == real);
        let entries = self.archive.entries().0;
        let cure = match entries
            .iter()
            .find(|entry| entry.module.as_ref().is_some_and(is_it))
        {
            Some(entry) => format!("name its problem instead: `casebook run {}`", entry.id),
            None => "save it as problems/ID.rs in an archive, and use `casebook run ID`".into(),
        };
        Some(format!(
            "\nhint: this is a module, and not a program of its own; {cure}"
        ))
    }
}

/// A new folder in `parent`, with one source.
pub(super) fn control_folder(parent: &Path, name: impl AsRef<Path>, text: &str) -> Result<TempDir> {
    let make = || {
        tempfile::tempdir_in(parent)
            .and_then(|it| fs::write(it.path().join(name), text).map(|()| it))
    };
    make().with_context(|| format!("cannot write in {}", parent.display()))
}

/// Puts each rule that a compiler printed for `-MF -` in a dependency file of its own.
fn save_rules(printed: &Blob, folder: &Path) -> io::Result<()> {
    let rules = String::from_utf8_lossy(&printed.head(usize::MAX)?)
        .replace("\r\n", "\n")
        .replace("\\\n", " ");
    let mut rules = rules.lines().filter(|line| line.contains(": ")).enumerate();
    rules.try_for_each(|(index, rule)| fs::write(folder.join(format!("rule-{index}.d")), rule))
}
