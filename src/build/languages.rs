//! How programs in each language are built and run.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};

use super::{Profile, tool};
use crate::archive::schema::LanguageTable;
use crate::execute::sys::LINKED_STACK;
use crate::model::Edition;

/// Commands are lists of arguments with placeholders, which `docs/outside-programs.md` lists.
#[derive(Clone, Debug, Default)]
pub(super) struct Language {
    pub name: String,
    pub extensions: Vec<String>,
    /// The first of these that succeeds is the build. With none, nothing is built.
    pub builds: Vec<Vec<String>>,
    /// Further arguments of every build, and of those that are checked or for a debugger.
    flags: Vec<String>,
    debug_flags: Vec<String>,
    /// What makes a build checked.
    checked: Vec<String>,
    pub run: Vec<String>,
    /// Prints the real path of the program that `run` starts, which may be a slow shim, and then each
    /// folder of its libraries on a line.
    pub locate: Vec<String>,
    /// A source that the built-in build must accept, on a sound machine.
    pub control: Option<&'static str>,
}

/// The one built-in language that writes `\n` on every system.
pub(super) const RUST: &str = "rust";

pub(super) const CPP: &str = "cpp";

/// The language whose files must be named after their classes.
pub(super) const JAVA: &str = "java";

/// The language whose programs import the files beside them, unseen by any build.
pub(super) const PYTHON: &str = "python";

pub(crate) const PYTHON2: &str = "python2";

/// The variables that tell compilers where to look for headers and libraries.
pub(super) const SEARCH_PATHS: [&str; 5] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CLASSPATH",
];

/// It reports as a C compiler does, with the place and the error on its first line. Python 2 runs it too.
const PYTHON_SYNTAX: &str = "import sys, traceback
for path in sys.argv[1:]:
    try: compile(open(path, 'rb').read(), path, 'exec')
    except (SyntaxError, ValueError) as error:
        quote = traceback.format_exception_only(type(error), error)
        why = quote.pop()
        sys.exit('%s:%d: error: %s' % (path, getattr(error, 'lineno', 1) or 1, why) + ''.join(quote[1:]))";

/// The heap starts small, so that garbage is collected before the heap grows. Without reserved
/// pages, a stack overflow is thrown at once, and not after a search that takes several times the
/// stack's size in memory.
const JVM: &str = "java -XX:+UseSerialGC -XX:-UsePerfData -XX:InitialRAMPercentage=0.0 \
    -Xmx{heap_mib}m -Xmn{young_mib}m -Xss{stack_mib}m -XX:StackReservedPages=0 \
    -XX:+DisplayVMOutputToStderr -Dfile.encoding=UTF-8 -Djava.io.tmpdir=. -DONLINE_JUDGE=true -cp {dir} {class}";

/// The JVM's probe: a shell command that it runs when its heap is full.
const JVM_PROBE: &str = match cfg!(windows) {
    true => r#"-XX:OnOutOfMemoryError=echo M>"%CASEBOOK_NOTES%""#,
    false => r#"-XX:OnOutOfMemoryError=printf M >"$CASEBOOK_NOTES""#,
};

/// Python's command. On Windows those in `WindowsApps` may do no more than offer to install it.
static PYTHON_COMMAND: LazyLock<&str> = LazyLock::new(|| {
    let is_real = |name: &&str| {
        tool::which(format!("{name}.exe"))
            .is_some_and(|path| !path.with_file_name("").ends_with("WindowsApps"))
    };
    if cfg!(windows) {
        ["python", "python3", "py"]
            .into_iter()
            .find(is_real)
            .unwrap_or("python")
    } else {
        "python3"
    }
});

/// The flag of gcc and clang for a large main stack, where a program must be linked with it.
fn stack_flag() -> Option<String> {
    LINKED_STACK.map(|bytes| format!("-Wl,-stack_size,{bytes:#x}"))
}

/// Microsoft's linker takes no C source, so there Rust has no probe.
pub(super) fn rust_link_flags() -> String {
    let arguments = (!cfg!(windows))
        .then(|| "{probe}".into())
        .into_iter()
        .chain(stack_flag());
    Vec::from_iter(arguments.map(|argument| format!("-Clink-arg={argument}"))).join(" ")
}

pub(super) fn rust_build(edition: Edition) -> Vec<String> {
    let command = format!(
        "rustc --edition={edition} -Copt-level=3 --cfg ONLINE_JUDGE --crate-name=program \
         --emit=link,dep-info --out-dir {{dir}} {{source}} {}",
        rust_link_flags()
    );
    command.split_whitespace().map(String::from).collect()
}

impl Language {
    /// The same, with all the arguments of a build for `profile` of a program that has flags of its `own`.
    pub(super) fn with_flags(
        mut self,
        profile: Profile,
        own: &[String],
        root: &Path,
    ) -> Result<Self> {
        let Self {
            name,
            flags,
            debug_flags,
            checked,
            ..
        } = &self;
        let has_compiler = !self.builds.is_empty() && (!self.is_python() || self.control.is_none());
        ensure!(
            has_compiler || [own, flags, debug_flags].concat().is_empty(),
            "`{name}` has no compiler to take `flags`; put them in `run` under [languages.{name}] in runner.toml"
        );
        let built_in = match (name.as_str(), profile) {
            (RUST, Profile::Checked | Profile::Profiled) => "-Cdebuginfo=1 -Cstrip=none",
            (RUST, Profile::Debug) => "-Copt-level=0 -Cdebuginfo=2 -Cstrip=none",
            ("c" | CPP, Profile::Checked | Profile::Profiled) => "-g -fno-omit-frame-pointer",
            ("c" | CPP, Profile::Debug) => "-O0 -g3 -D_GLIBCXX_ASSERTIONS",
            _ => "",
        };
        let is_rustc = name == RUST && self.control.is_some();
        let of_rustc = profile.rust_flags().iter().copied().filter(|_| is_rustc);
        let can_unwind = cfg!(all(target_os = "linux", target_pointer_width = "64"));
        let probe = (is_rustc && profile == Profile::Checked && can_unwind)
            .then_some("-Clink-args=-DCASEBOOK_CALLS -Wl,--wrap=sigaction");
        // A `build` of the user's own may be of any compiler.
        let applies = self.control.is_some() || profile != Profile::Checked;
        let built_in = built_in
            .split_whitespace()
            .filter(|_| applies)
            .chain(of_rustc)
            .chain(probe);
        let mut all = [flags, own].concat();
        all.extend(built_in.map(String::from));
        all.extend(
            checked
                .iter()
                .filter(|_| profile == Profile::Checked)
                .cloned(),
        );
        all.extend(
            debug_flags
                .iter()
                .filter(|_| matches!(profile, Profile::Checked | Profile::Debug))
                .cloned(),
        );
        for build in &mut self.builds {
            build.extend(all.iter().cloned());
        }
        for word in self.builds.iter_mut().flatten().chain(&mut self.run) {
            *word = word.replace("{root}", &root.to_string_lossy());
        }
        Ok(self)
    }

    pub(super) fn is_python(&self) -> bool {
        self.name == PYTHON || self.name == PYTHON2
    }

    /// Whether it is C or C++.
    pub(super) fn includes_headers(&self) -> bool {
        self.extensions
            .iter()
            .any(|extension| extension == "c" || extension == "cpp")
    }

    /// Whether a file with this language's extension can be a source in `other`.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        self.name == other.name || (self.name == PYTHON && other.name == PYTHON2)
    }

    pub(super) fn is_sanitized(&self) -> bool {
        let mut words = self.builds.iter().flatten();
        words.any(|word| word.starts_with("-fsanitize=") && word.contains("address"))
    }

    /// Whether it runs an executable whose main stack casebook has sized, or can.
    pub(super) fn has_our_stack(&self) -> bool {
        let is_linked = |flag: String| {
            self.builds
                .iter()
                .flatten()
                .any(|word| word.ends_with(&flag))
        };
        self.run[0] == "{exe}" && stack_flag().is_none_or(is_linked)
    }
}

fn built_in() -> Vec<Language> {
    const C_MAIN: &str = "int main(void) { return 0; }";
    let words = |text: &str| {
        text.split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let language = |name: &str, extensions, builds: &[&str], checked, run, control| Language {
        name: name.into(),
        extensions: words(extensions),
        builds: builds.iter().map(|build| words(build)).collect(),
        checked: words(checked),
        run: words(run),
        control: Some(control),
        ..Language::default()
    };
    let mut rust = language(
        RUST,
        "rs",
        &[],
        "-Coverflow-checks -Cdebug-assertions",
        "{exe}",
        "fn main() {}",
    );
    rust.builds = [Edition::E2021, Edition::E2024].map(rust_build).into();
    // Without `FOR_LINUX`, testlib wants `\r\n` in its input on Windows.
    let system = if cfg!(windows) {
        "-DFOR_LINUX".into()
    } else {
        stack_flag().unwrap_or_default()
    };
    // In a file, the list of each source's headers would overwrite that of the one before.
    let gnu = |compiler, probe| {
        format!(
            "{compiler} -O2 -DONLINE_JUDGE -MD -MF - {{include}} -o {{exe}} {{sources}} {probe} -lm -pthread {system}"
        )
    };
    let sanitize = &match cfg!(windows) {
        // MinGW has no library that words a sanitizer's report.
        true => {
            "-fsanitize=undefined -fsanitize-undefined-trap-on-error -D_GLIBCXX_ASSERTIONS".into()
        }
        // At -O2, calls from two lines can become one. Linux may put a program that can move where
        // the sanitizer wants its heap.
        false => format!(
            "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS {}",
            if cfg!(target_os = "linux") {
                "-no-pie"
            } else {
                ""
            }
        ),
    };
    let python = |name, extensions, command| {
        let mut python = language(name, extensions, &[command], "", command, "");
        python.builds[0].extend(["-c", PYTHON_SYNTAX, "{sources}"].map(String::from));
        python.run.extend(words("-B {source}"));
        python.locate = [
            command,
            "-c",
            "import sys; print('\\n'.join([sys.executable] + sys.path))",
        ]
        .map(String::from)
        .into();
        python
    };
    let mut java = language(
        JAVA,
        "java",
        &["javac -encoding UTF-8 -d {dir} {sources}"],
        "",
        JVM,
        "",
    );
    java.run.insert(1, JVM_PROBE.into());
    java.run.splice(
        1..1,
        cfg!(windows).then(|| "-Dstdout.encoding=UTF-8".into()),
    );
    vec![
        rust,
        language(
            "c",
            "c",
            &[&gnu("gcc -x c -std=gnu17", "")],
            sanitize,
            "{exe}",
            C_MAIN,
        ),
        language(
            CPP,
            "cpp cc cxx c++ C",
            &[&gnu("g++ -x c++ -std=gnu++20", "{probe}")],
            sanitize,
            "{exe}",
            C_MAIN,
        ),
        python(PYTHON, "py py3", *PYTHON_COMMAND),
        python(PYTHON2, "py2", PYTHON2),
        java,
    ]
}

/// The built-in language that a file's extension picks.
pub(crate) fn built_in_language(file: &Path) -> Option<String> {
    Languages(built_in())
        .of_file(file)
        .map(|language| language.name.clone())
}

/// What links a source without shared libraries, if its language has a way.
pub(super) fn static_flags(file: &Path) -> Option<Vec<String>> {
    match built_in_language(file)?.as_str() {
        // Rust refers to glibc's list of thread-local destructors only weakly. A static link has to
        // ask for it, or those of the main thread would never run.
        RUST => Some(vec![
            "-Ctarget-feature=+crt-static".into(),
            "-Clink-arg=-Wl,-u,__cxa_thread_atexit_impl".into(),
        ]),
        "c" | CPP => Some(vec!["-static".into(), "-Wl,--eh-frame-hdr".into()]),
        _ => None,
    }
}

/// Whether a program of several files starts at this one.
pub(crate) fn is_entry_point(file: impl AsRef<Path>) -> bool {
    file.as_ref()
        .file_stem()
        .is_some_and(|stem| ["main", "Main", "__main__"].iter().any(|it| stem == *it))
}

/// Whether this is a C or C++ header.
pub(crate) fn is_header(file: impl AsRef<Path>) -> bool {
    file.as_ref()
        .extension()
        .is_some_and(|end| ["h", "hh", "hpp", "hxx", "inc"].iter().any(|it| end == *it))
}

/// The built-in languages, and those of `runner.toml`, which go first.
pub(super) struct Languages(Vec<Language>);

impl Languages {
    pub(super) fn new(tables: &BTreeMap<String, LanguageTable>) -> Result<Self> {
        let mut all = built_in();
        for (name, table) in tables {
            let known = all.iter().position(|language| language.name == *name);
            let mut language = known.map(|index| all.remove(index)).unwrap_or_default();
            language.name.clone_from(name);
            if let Some(extensions) = &table.extensions {
                language.extensions = extensions
                    .iter()
                    .map(|it| it.trim_start_matches('.').into())
                    .collect();
            }
            // Whoever names another Python 2 may well have no `python2` to check the syntax.
            let none = (name == PYTHON2 && table.run.is_some()).then(Vec::new);
            if let Some(build) = table.build.as_ref().or(none.as_ref()) {
                language.builds = Some(build.clone())
                    .filter(|build| !build.is_empty())
                    .into_iter()
                    .collect();
                language.control = None;
            }
            if let Some(run) = &table.run {
                language.run.clone_from(run);
                language.locate.clear();
            }
            language.flags = table.flags.clone().unwrap_or_default();
            language.debug_flags = table.debug_flags.clone().unwrap_or_default();
            language.checked = table.checked.clone().unwrap_or(language.checked);
            if language.run.is_empty() {
                bail!("runner.toml: [languages.{name}] needs `run`, such as [\"{{exe}}\"]");
            }
            all.insert(0, language);
        }
        Ok(Self(all))
    }

    pub(super) fn named(&self, name: &str) -> Result<&Language> {
        let all = || Vec::from_iter(self.0.iter().map(|language| &*language.name)).join(", ");
        let found = self.0.iter().find(|language| language.name == name);
        found.ok_or_else(|| anyhow::anyhow!("there is no language `{name}`; use one of {}", all()))
    }

    pub(super) fn of_file(&self, file: &Path) -> Option<&Language> {
        let extension = file.extension()?.to_str()?;
        let with = |wanted: &str| {
            self.0
                .iter()
                .find(|it| it.extensions.iter().any(|known| known == wanted))
        };
        with(extension).or_else(|| with(&extension.to_lowercase()))
    }
}
