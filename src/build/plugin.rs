//! Compiles a problem's source into a plug-in, and asks the plug-in what it registered.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Builder;
use super::cache::{Ingredient, read_dep_info};
use super::lookups;
use super::reads::Trace;
use super::root::{self, Root, Roots};
use super::rustc::{Compilation, plugin_in};
use super::tool::{self, Call};
use crate::archive::modules::{LIBRARY, shape::Shape};
use crate::execute::Executor;
use crate::model::{
    BuildError, Code, CompileError, Edition, Expectation, ExpectedScore, Form, Helper, MAIN,
    Problem, Programs, Role, Solution,
};
use crate::plugin::protocol::{self, Kind, Offer, Wire};
use crate::support::{Diagnostic, Digest, Place};

const OTHER_VERSION: &str = "problems/Cargo.toml names another version of casebook than this one; \
    use the same for both, as `cargo run -- COMMAND` does in casebook's own repository";

/// What a problem's file is taken for.
#[derive(Clone, Copy)]
enum Reading<'a> {
    Module(&'a Path),
    /// A plain program, with its text.
    Program(&'a Path, &'a str),
}

/// The file beside a plug-in that keeps what it has registered.
const LISTING: &str = "listing";

/// A plug-in that has just been built.
struct Built {
    warnings: String,
    read: Option<Vec<Ingredient>>,
    offers: Vec<Offer>,
}

impl Built {
    fn mains(&self) -> usize {
        self.offers
            .iter()
            .filter(|it| it.name == MAIN && it.kind != Kind::Generator)
            .count()
    }
}

impl Builder<'_> {
    /// Builds the problem's module, if it has one, and gathers all the problem's programs.
    pub(crate) fn programs(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
    ) -> Result<Programs, BuildError> {
        Ok(self
            .registered(executor, problem)?
            .join(&problem.programs)?)
    }

    /// Only those that its module registers.
    fn registered(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
    ) -> Result<Programs, BuildError> {
        let mut programs = Programs::default();
        let Some(module) = &problem.module else {
            return Ok(programs);
        };
        let (plugin, offers) = self.traced(module, |trace| {
            self.plugin(executor, problem, module, trace)
        })?;
        if offers.is_empty() && problem.parts.is_empty() {
            let message = "this module registers nothing; add `register!(YourSolution);` or a `fn main`, \
                           or start its name with `_` if it is no problem";
            return Err(Diagnostic::in_file(module, message).into());
        }
        for (entry, offer) in offers.into_iter().enumerate() {
            let Offer {
                kind,
                name,
                expect,
                allow,
                expect_score,
                expect_groups,
                max_size,
                file,
                line,
            } = offer;
            let form = match kind {
                Kind::Program => Form::Program,
                Kind::Function => Form::Function,
                _ => Form::Streams,
            };
            let code = Code::Registered {
                plugin: plugin.clone(),
                entry,
                form,
            };
            let place = Place::new(Path::new(&file), Some(line as usize));
            let role = match kind {
                Kind::Solution | Kind::Function | Kind::Program => {
                    let groups = expect_groups
                        .into_iter()
                        .map(|it| (it.0, Expectation::of(it.1, Vec::new())));
                    let (score, groups) =
                        (expect_score.map(ExpectedScore::exactly), groups.collect());
                    let expectation = Expectation {
                        score,
                        groups,
                        ..Expectation::of(expect, allow)
                    };
                    programs.add_solution(
                        Solution {
                            max_size,
                            expectation,
                            ..Solution::new(name, code)
                        },
                        &place,
                    )?;
                    continue;
                }
                Kind::Checker => Role::Checker,
                Kind::Validator => Role::Validator,
                Kind::Generator => Role::Generator,
                Kind::Interactor => Role::Interactor,
            };
            programs.add(
                role,
                Helper {
                    name,
                    max_size,
                    ..Helper::new(code, None)
                },
                &place,
            )?;
        }
        Ok(programs)
    }

    /// The problem's plug-in, from the cache if that has a current one, and what it has registered.
    fn plugin(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        module: &Path,
        trace: &mut Trace,
    ) -> Result<(PathBuf, Vec<Offer>), BuildError> {
        let slot = format!(
            "plugins/{}/{}",
            self.profile.name(),
            Digest::of(&problem.id)
        );
        let slot = self.archive.cache.join(slot);
        let has_library = self.archive.problems_dir().join(LIBRARY).exists();
        let key = Digest::of_value(&(
            self.recipe(executor)?.digest,
            module,
            has_library,
            problem.edition,
            problem.parts.is_empty(),
        ));
        trace.slot = Some(slot.clone());
        let folder = self.cache.get(&slot, key, |folder| {
            let built = self.build_in_its_form(executor, problem, module, folder, trace)?;
            if !built.warnings.is_empty() {
                let warning = Diagnostic::new(format!("rustc warns:\n{}", built.warnings));
                self.warnings
                    .lock()
                    .expect("no builder panicked")
                    .push(warning.of(&problem.id));
            }
            fs::write(folder.join(LISTING), built.offers.encode())
                .with_context(|| format!("cannot write in {}", folder.display()))?;
            Ok(built.read)
        })?;
        let listing = fs::read(folder.join(LISTING)).unwrap_or_default();
        let offers = Wire::decode(&listing).context("a build has vanished; run this again")?;
        Ok((plugin_in(&folder), offers))
    }

    /// Builds the file as a plain program if it is one, and otherwise as a module.
    fn build_in_its_form(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        module: &Path,
        folder: &Path,
        trace: &mut Trace,
    ) -> Result<Built, BuildError> {
        let mut build = |form| self.build_plugin(executor, problem, folder, form, trace);
        let text = fs::read_to_string(module).unwrap_or_default();
        let shape = Shape::of(&text);
        if !shape.is_program() {
            return build(Reading::Module(module));
        }
        // Beside a stray `main`, a macro or another file may register the solution.
        match build(Reading::Program(module, &text)) {
            Ok(built) if built.mains() < 2 => Ok(built),
            Ok(_) => build(Reading::Module(module)),
            Err(BuildError::Compile(error)) if may_register(&shape) => {
                match build(Reading::Module(module)) {
                    Ok(built) if built.mains() == 1 => Ok(built),
                    _ => Err(BuildError::Compile(error)),
                }
            }
            Err(error) => Err(error),
        }
    }

    /// The compilation of a problem's source in this form, and the files that were copied for it.
    fn compilation_of<'a>(
        &'a self,
        executor: &'a dyn Executor,
        problem: &Problem,
        form: Reading<'_>,
        folder: &'a Path,
    ) -> Result<(Compilation<'a>, Vec<PathBuf>), BuildError> {
        let roots = Roots::new(&self.archive.root, folder, &self.archive.problems_dir());
        let Root {
            file,
            flags,
            originals,
        } = match form {
            Reading::Module(file) => roots.of_module(file),
            Reading::Program(file, text) => roots.of_program(file, text, problem.parts.is_empty()),
        }?;
        let flags = flags.into_iter().chain(problem.edition.map(Edition::flag));
        Ok((
            self.compilation(executor, &file, folder)?.with(flags),
            originals,
        ))
    }

    fn build_plugin(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        folder: &Path,
        form: Reading<'_>,
        trace: &mut Trace,
    ) -> Result<Built, BuildError> {
        let root = &self.archive.root;
        let (compilation, originals) = self.compilation_of(executor, problem, form, folder)?;
        let linked = compilation.link();
        let mut read = read_dep_info(&folder.join("plugin.d"), root);
        if let Some(read) = &mut read {
            // What was written for this build follows from its key and from the originals.
            read.retain(|it| it.source().is_none_or(|file| !file.starts_with(folder)));
            read.extend(originals.iter().map(Ingredient::content));
            read.extend(lookups::of_rust(read));
            trace.add(read);
        }
        let warnings = linked.map_err(|mut error| {
            trace.add_blamed(&error, root, &[]);
            if let (BuildError::Compile(error), Reading::Program(..)) = (&mut error, form) {
                error.log = root::unrenamed(&error.log);
                // That check does not link, so it would pass whatever only the linker refuses.
                let hint = error
                    .is_placed
                    .then(|| self.edition_hint(problem, &compilation));
                error.log.extend(hint.flatten());
            }
            error
        })?;
        Ok(Built {
            warnings: root::unrenamed(&warnings),
            read,
            offers: self.offers(executor, problem, folder)?,
        })
    }

    /// Asks the plug-in that has just been built in `folder`.
    fn offers(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        folder: &Path,
    ) -> Result<Vec<Offer>, BuildError> {
        let env = vec![(protocol::CALL.into(), protocol::LIST.into())];
        let plugin = plugin_in(folder);
        let confinement = self.sandbox.of_executable(&plugin, problem);
        let empty = tempfile::tempdir_in(folder).context("cannot make a folder for a listing")?;
        let call = Call {
            env,
            confinement,
            ..self.call(vec![plugin.into()], empty.path())
        };
        let said = call.run(executor)?;
        if !said.succeeded() {
            return Err(anyhow!("the module's program fails before `main`: {}", said.words).into());
        }
        match Wire::decode(
            &said
                .stdout
                .head(usize::MAX)
                .context("cannot read a module's listing")?,
        ) {
            Some((protocol::VERSION, offers)) => Ok(offers),
            _ => Err(anyhow!(OTHER_VERSION).into()),
        }
    }

    /// What to set, if a program that was refused was only written for an older edition.
    fn edition_hint(&self, problem: &Problem, refused: &Compilation<'_>) -> Option<String> {
        let compiles = |edition: &Edition| {
            let check = refused.with([&edition.flag(), "--emit=metadata"]);
            !refused.flags.contains(&edition.flag()) && check.run().is_ok_and(|it| it.succeeded())
        };
        let older = [Edition::E2021, Edition::E2018].into_iter();
        let edition = older.filter(|_| problem.edition.is_none()).find(compiles)?;
        Some(format!(
            "\nhint: it compiles as edition {edition}; set `edition = \"{edition}\"` in {}, \
             or under [defaults] in runner.toml",
            self.archive.show(&problem.toml_path())
        ))
    }

    /// What clippy, given these flags, says of a problem's source as it is built.
    pub(crate) fn clippy(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        flags: &[String],
    ) -> Result<String, BuildError> {
        let Some(module) = &problem.module else {
            return Ok(String::new());
        };
        let beside = self.recipe(executor)?.rustc.with_file_name("clippy-driver");
        let compiler = tool::which(beside).or_else(|| tool::which("clippy-driver"));
        let compiler =
            compiler.context("clippy is missing; add it with `rustup component add clippy`")?;
        let folder = tempfile::Builder::new()
            .prefix("clippy-")
            .tempdir_in(&self.archive.cache);
        let folder =
            folder.with_context(|| format!("cannot write in {}", self.archive.cache.display()))?;
        let text = fs::read_to_string(module).unwrap_or_default();
        let is_program = Shape::of(&text).is_program();
        let form = if is_program {
            Reading::Program(module, &text)
        } else {
            Reading::Module(module)
        };
        let (compilation, _) = self.compilation_of(executor, problem, form, folder.path())?;
        match (Compilation {
            compiler,
            ..compilation.with(["--emit=metadata"]).with(flags)
        })
        .compile()
        {
            Err(BuildError::Compile(error)) => Err(BuildError::Compile(CompileError {
                log: root::unrenamed(&error.log),
                ..error
            })),
            other => other.map(|words| root::unrenamed(&words)),
        }
    }
}

/// Whether a program could register a solution in a way that its own tokens do not show.
fn may_register(shape: &Shape<'_>) -> bool {
    ["casebook", "register", "lib"]
        .iter()
        .any(|word| shape.has(word))
        || !shape.references().is_empty()
}
