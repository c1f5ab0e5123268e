//! Compiles a problem's source into a plug-in, and asks the plug-in what it registered.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Builder;
use super::cache::{Ingredient, read_dep_info};
use super::reads::Trace;
use super::root::{self, Root, Roots};
use super::rustc::{Compilation, plugin_in};
use super::tool::{self, Call};
use super::trim;
use crate::archive::modules::{LIBRARY, shape::Shape};
use crate::execute::Executor;
use crate::model::{
    BuildError, Code, CompileError, Edition, Expectation, ExpectedScore, Helper, MAIN, Problem,
    Programs, Role, Solution,
};
use crate::plugin::protocol::{self, Kind, Offer, Wire};
use crate::support::{Diagnostic, Digest, Place};

const OTHER_VERSION: &str = "problems/Cargo.toml names another version of casebook than this one; \
    use the same for both, as `cargo run -- COMMAND` does in casebook's own repository";

/// What a problem's file is taken for.
#[derive(Clone, Copy)]
enum Form<'a> {
    Module(&'a Path),
    /// A plain program, with its text.
    Program(&'a Path, &'a str),
}

/// What a problem has registered, as its build keeps that.
pub(super) struct Listing {
    /// The folder of its plug-in, if that holds other problems too.
    pub shared: Option<PathBuf>,
    /// Each with its entry in the plug-in.
    pub offers: Vec<(usize, Offer)>,
}

impl Listing {
    const FILE: &str = "listing";

    pub(super) fn read(product: &Path) -> Option<Self> {
        let (shared, offers): (Option<String>, _) =
            Wire::decode(&fs::read(product.join(Self::FILE)).ok()?)?;
        Some(Self { shared: shared.map(PathBuf::from), offers })
    }

    fn write(&self, product: &Path) -> anyhow::Result<()> {
        let shared = self.shared.as_ref().map(|it| it.to_string_lossy().into_owned());
        let written = fs::write(product.join(Self::FILE), (shared, self.offers.clone()).encode());
        written.with_context(|| format!("cannot write in {}", product.display()))
    }
}

/// A plug-in that has just been built.
struct Built {
    warnings: String,
    read: Option<Vec<Ingredient>>,
    offers: Vec<Offer>,
}

impl Built {
    fn mains(&self) -> usize {
        self.offers.iter().filter(|it| it.name == MAIN && it.kind != Kind::Generator).count()
    }
}

impl Builder<'_> {
    /// Builds the problem's module, if it has one, and gathers all the problem's programs.
    pub(crate) fn programs(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
    ) -> Result<Programs, BuildError> {
        Ok(self.registered(executor, problem, !self.shares)?.join(&problem.programs)?)
    }

    /// Only those that its module registers. With `alone`, its plug-in holds no other problem.
    pub(crate) fn registered(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        alone: bool,
    ) -> Result<Programs, BuildError> {
        let mut programs = Programs::default();
        let Some(module) = &problem.module else { return Ok(programs) };
        let (plugin, Listing { shared, offers }) =
            self.traced(module, |trace| self.plugin(executor, (problem, module), alone, trace))?;
        if offers.is_empty() && problem.parts.is_empty() {
            let message = "this module registers nothing; add `register!(YourSolution);` or a `fn main`, \
                           or start its name with `_` if it is no problem";
            return Err(Diagnostic::in_file(module, message).into());
        }
        for (entry, offer) in offers {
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
            let is_plain = kind == Kind::Program;
            let code = Code::Registered {
                plugin: plugin.clone(),
                entry,
                is_shared: shared.is_some(),
                is_plain,
            };
            let place = Place::new(Path::new(&file), Some(line as usize));
            let role = match kind {
                Kind::Solution | Kind::Function | Kind::Program => {
                    programs.is_plain |= is_plain;
                    programs.has_function |= kind == Kind::Function;
                    let groups = expect_groups
                        .into_iter()
                        .map(|it| (it.0, Expectation::of(it.1, Vec::new())));
                    let (score, groups) =
                        (expect_score.map(ExpectedScore::exactly), groups.collect());
                    let expectation = Expectation { expect, allow, score, groups };
                    programs.add_solution(
                        Solution { max_size, expectation, ..Solution::new(name, code) },
                        &place,
                    )?;
                    continue;
                }
                Kind::Checker => Role::Checker,
                Kind::Validator => Role::Validator,
                Kind::Generator => Role::Generator,
                Kind::Interactor => Role::Interactor,
            };
            programs.add(role, Helper { name, max_size, ..Helper::new(code, None) }, &place)?;
        }
        Ok(programs)
    }

    /// Where a problem's plug-in is kept, and its key there.
    fn place(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
    ) -> Result<(PathBuf, Digest), BuildError> {
        let slot = format!("plugins/{}/{}", self.profile.name(), Digest::of(&problem.id));
        let has_library = self.archive.problems_dir().join(LIBRARY).exists();
        let own = (&problem.module, has_library, problem.edition, problem.parts.is_empty());
        Ok((self.archive.cache.join(slot), Digest::of_value(&(self.recipe(executor)?.digest, own))))
    }

    /// Whether a product has a plug-in, and with `alone`, one that holds nothing else.
    fn is_fit(&self, product: &Path, alone: bool) -> bool {
        let is_there = |shared| !alone && self.cache.lease(shared).exists();
        Listing::read(product).is_some_and(|listing| listing.shared.is_none_or(is_there))
    }

    /// Whether a problem has yet to be built, and could be.
    pub(super) fn lacks_plugin(&self, executor: &dyn Executor, problem: &Problem) -> bool {
        let Ok((slot, key)) = self.place(executor, problem) else { return false };
        self.cache.current(&slot, key).is_none_or(|product| !self.is_fit(&product, false))
    }

    /// Takes a problem's part in a shared plug-in as its build.
    pub(super) fn keep_plugin(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        listing: &Listing,
        read: Vec<Ingredient>,
    ) -> Result<(), BuildError> {
        let (slot, key) = self.place(executor, problem)?;
        let build = |folder: &Path| Ok(listing.write(folder).map(|()| Some(read))?);
        self.cache.get_fit(&slot, key, |it| self.is_fit(it, false), build).map(drop)
    }

    pub(super) fn warn_of(&self, problem: &Problem, warnings: &str) {
        let warning = Diagnostic::new(format!("rustc warns:\n{warnings}")).of(&problem.id);
        self.warnings
            .lock()
            .expect("no builder panicked")
            .extend((!warnings.is_empty()).then_some(warning));
    }

    fn plugin(
        &self,
        executor: &dyn Executor,
        (problem, module): (&Problem, &Path),
        alone: bool,
        trace: &mut Trace,
    ) -> Result<(PathBuf, Listing), BuildError> {
        let (slot, key) = self.place(executor, problem)?;
        trace.slot = Some(slot.clone());
        let folder = self.cache.get_fit(
            &slot,
            key,
            |it| self.is_fit(it, alone),
            |folder| {
                let mut build = |form| self.build_plugin(executor, problem, folder, form, trace);
                let text = fs::read_to_string(module).unwrap_or_default();
                let shape = Shape::of(&text);
                let built = match shape.is_program() {
                    false => build(Form::Module(module)),
                    // Beside a stray `main`, a macro or another file may register the solution.
                    true => match build(Form::Program(module, &text)) {
                        Ok(built) if built.mains() < 2 => Ok(built),
                        Ok(_) => build(Form::Module(module)),
                        Err(BuildError::Compile(error)) if may_register(&shape) => {
                            let built = build(Form::Module(module)).ok();
                            built.filter(|it| it.mains() == 1).ok_or(BuildError::Compile(error))
                        }
                        Err(error) => Err(error),
                    },
                }?;
                self.warn_of(problem, &built.warnings);
                Listing { shared: None, offers: built.offers.into_iter().enumerate().collect() }
                    .write(folder)?;
                Ok(built.read)
            },
        )?;
        let listing = Listing::read(&folder).context("a build has vanished; run this again")?;
        Ok((plugin_in(listing.shared.as_ref().unwrap_or(&folder)), listing))
    }

    /// The compilation of a problem's source in this form, and the files that were copied for it.
    /// With `trimmed`, those are the library's files and their texts.
    fn compilation_of<'a>(
        &'a self,
        executor: &'a dyn Executor,
        (problem, form): (&Problem, Form<'_>),
        folder: &'a Path,
        trimmed: Option<Vec<(PathBuf, String)>>,
    ) -> Result<(Compilation<'a>, Vec<PathBuf>), BuildError> {
        let mut roots = Roots::new(&self.archive.root, folder, &self.archive.problems_dir());
        trimmed.map(|files| roots.replace_library(files)).transpose()?;
        let Root { file, flags, originals } = match form {
            Form::Module(file) => roots.of_module(file),
            Form::Program(file, text) => roots.of_program(file, text, problem.parts.is_empty()),
        }?;
        let flags = flags.into_iter().chain(problem.edition.map(Edition::flag));
        Ok((self.compilation(executor, &file, folder)?.with(flags), originals))
    }

    fn build_plugin(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        folder: &Path,
        form: Form<'_>,
        trace: &mut Trace,
    ) -> Result<Built, BuildError> {
        let (library, root) = (self.archive.problems_dir().join(LIBRARY), &self.archive.root);
        let mut trimmed = match form {
            Form::Module(file) => {
                fs::read_to_string(file).ok().and_then(|text| trim::trimmed(&library, &text))
            }
            Form::Program(_, text) => {
                Shape::of(text).wants_library().then(|| trim::trimmed(&library, text)).flatten()
            }
        };
        let (compilation, originals, linked) = loop {
            let is_whole = trimmed.is_none();
            let (compilation, originals) =
                self.compilation_of(executor, (problem, form), folder, trimmed.take())?;
            match compilation.link() {
                // Only the whole library shows what is really wrong.
                Err(BuildError::Compile(_)) if !is_whole => {}
                linked => break (compilation, originals, linked),
            }
        };
        let mut read = read_dep_info(&folder.join("plugin.d"), root);
        if let Some(read) = &mut read {
            // What was written for this build follows from its key and from the originals.
            read.retain(|it| it.source().is_none_or(|file| !file.starts_with(folder)));
            read.extend(originals.iter().map(Ingredient::content));
            trace.add(read);
        }
        let warnings = linked.map_err(|mut error| {
            trace.add_blamed(&error, root, &[]);
            if let (BuildError::Compile(error), Form::Program(..)) = (&mut error, form) {
                error.log = root::unrenamed(&error.log);
                // That check does not link, so it would pass whatever only the linker refuses.
                let hint = error.is_placed.then(|| self.edition_hint(problem, &compilation));
                error.log.extend(hint.flatten());
            }
            error
        })?;
        Ok(Built {
            warnings: root::unrenamed(&warnings),
            read,
            offers: self.offers(executor, folder)?,
        })
    }

    /// Asks the plug-in that has just been built in `folder`.
    pub(super) fn offers(
        &self,
        executor: &dyn Executor,
        folder: &Path,
    ) -> Result<Vec<Offer>, BuildError> {
        let env = vec![(protocol::CALL.into(), protocol::LIST.into())];
        let said =
            Call { env, ..self.call(vec![plugin_in(folder).into()], folder) }.run(executor)?;
        if !said.succeeded() {
            return Err(anyhow!("the module's program fails before `main`: {}", said.words).into());
        }
        match Wire::decode(&said.stdout.head(usize::MAX).context("cannot read a module's listing")?)
        {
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
        let Some(module) = &problem.module else { return Ok(String::new()) };
        let beside = self.recipe(executor)?.rustc.with_file_name("clippy-driver");
        let compiler = tool::which(beside).or_else(|| tool::which("clippy-driver"));
        let compiler =
            compiler.context("clippy is missing; add it with `rustup component add clippy`")?;
        let folder = tempfile::Builder::new().prefix("clippy-").tempdir_in(&self.archive.cache);
        let folder =
            folder.with_context(|| format!("cannot write in {}", self.archive.cache.display()))?;
        let text = fs::read_to_string(module).unwrap_or_default();
        let is_program = Shape::of(&text).is_program();
        let form = if is_program { Form::Program(module, &text) } else { Form::Module(module) };
        let (compilation, _) =
            self.compilation_of(executor, (problem, form), folder.path(), None)?;
        match (Compilation { compiler, ..compilation.with(["--emit=metadata"]).with(flags) })
            .compile()
        {
            Err(BuildError::Compile(error)) => {
                Err(BuildError::Compile(CompileError { log: root::unrenamed(&error.log), ..error }))
            }
            other => other.map(|words| root::unrenamed(&words)),
        }
    }
}

/// Whether a program could register a solution in a way that its own tokens do not show.
fn may_register(shape: &Shape<'_>) -> bool {
    ["casebook", "register", "lib"].iter().any(|word| shape.has(word))
        || !shape.references().is_empty()
}
