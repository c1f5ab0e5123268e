//! The four ways to compile a solution, and what cargo and `rustc` are told for each.

/// How solutions are compiled. Every profile whose programs get a verdict is optimised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Profile {
    /// Compiled as a judge would compile.
    #[default]
    Judged,
    /// Compiled with overflow checks and debug assertions.
    Checked,
    /// Compiled as a judge would compile, with the additions that a sampling profiler needs.
    Profiled,
    /// Compiled with the checks, without optimisation, and with all that a debugger needs.
    Debug,
}

impl Profile {
    /// Returns the name of the profile for cargo. Folders of the cache have this name too.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Judged => "casebook",
            Self::Checked => "casebook-checked",
            Self::Profiled => "casebook-profiled",
            Self::Debug => "casebook-debug",
        }
    }

    /// Returns the `opt-level` of `rustc`.
    pub(super) fn opt_level(self) -> u8 {
        if self == Self::Debug { 0 } else { 3 }
    }

    /// Returns the flags of `rustc` for which a profile of cargo has no setting.
    pub(super) fn extra_rustc_flags(self) -> Vec<String> {
        match self {
            Self::Judged | Self::Debug => Vec::new(),
            // If the optimiser merged two calls into one, a backtrace would have no line for it.
            Self::Checked => vec![
                "-Cllvm-args=-enable-tail-merge=false".into(),
                "-Cllvm-args=-simplifycfg-sink-common=false".into(),
                "-Cllvm-args=-simplifycfg-hoist-common=false".into(),
            ],
            Self::Profiled => vec!["-Cforce-frame-pointers".into()],
        }
    }

    /// Returns the settings of cargo's profile, each as `key=value`. Every setting that bears on
    /// verdicts or timings is given, so that no profile in the archive's manifest can change it.
    pub(super) fn cargo_settings(self) -> Vec<String> {
        let has_checks = matches!(self, Self::Checked | Self::Debug);
        let debug_info = match self {
            Self::Judged => "false",
            Self::Checked | Self::Profiled => "'limited'",
            Self::Debug => "'full'",
        };
        // On macOS, stripping takes a tool that not every installation of Rust can start.
        let strip = if self == Self::Judged && !cfg!(target_os = "macos") {
            "'symbols'"
        } else {
            "'none'"
        };
        vec![
            "inherits='release'".into(),
            "lto=false".into(),
            "incremental=false".into(),
            "panic='unwind'".into(),
            format!("opt-level={}", self.opt_level()),
            format!("overflow-checks={has_checks}"),
            format!("debug-assertions={has_checks}"),
            format!("debug={debug_info}"),
            format!("strip={strip}"),
        ]
    }
}
