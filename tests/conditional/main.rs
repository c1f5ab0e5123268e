//! Tests that need something which a machine with only Rust lacks.
//!
//! Without it they are listed as ignored. Where `CASEBOOK_REQUIRE_TOOLS` is set, as in CI, a test
//! that lacks a program is not ignored, and fails.

mod blame;
mod debugging;
mod instructions;
mod languages;
mod official;
mod packages;
#[cfg(unix)]
mod sandbox;
#[path = "../cli/support.rs"]
mod support;
mod timing;

use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

/// What a test cannot do without.
#[derive(Clone, Copy)]
#[cfg_attr(windows, allow(dead_code, reason = "the sandbox's tests are left out"))]
enum Need {
    /// A program on the `PATH` that answers to `--version`.
    Program(&'static str),
    /// The folder that `CASEBOOK_JUDGE_DATA` names.
    JudgeData,
    /// Leave to mount a small disk in a namespace of its own.
    Mounts,
    /// Its `/proc`, or a `ulimit` that other systems do not enforce.
    Linux,
    /// `perf` and `addr2line`, and the kernel's leave to sample.
    Sampler,
    /// A back end that shows a solution's children, and its threads once the first has ended.
    SightOfChildren,
    /// A kernel whose Landlock covers files and signals, and the back end that uses it.
    Sandbox,
    /// The rights of root.
    Root,
}

impl Need {
    fn is_missing(self) -> bool {
        match self {
            Self::JudgeData => env::var_os("CASEBOOK_JUDGE_DATA").is_none(),
            Self::Linux => !cfg!(target_os = "linux"),
            Self::SightOfChildren => !support::sees_children(),
            Self::Sandbox => support::landlock_version() < 6,
            Self::Root => !is_root(),
            Self::Mounts => {
                let mount = Command::new("unshare")
                    .args(["-rm", "mount", "-t", "tmpfs", "none"])
                    .arg(env::temp_dir())
                    .output();
                !mount.is_ok_and(|it| it.status.success())
            }
            Self::Sampler => {
                let script = "addr2line -v && perf stat -e cpu-clock:u true";
                !Command::new("sh")
                    .args(["-c", script])
                    .output()
                    .is_ok_and(|it| it.status.success())
            }
            Self::Program(_) if env::var_os("CASEBOOK_REQUIRE_TOOLS").is_some() => false,
            Self::Program(name) => Command::new(name).arg("--version").output().is_err(),
        }
    }
}

fn is_root() -> bool {
    Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|output| output.stdout == b"0\n")
}

/// The public judge data, for a test that has [`Need::JudgeData`].
fn judge_data() -> PathBuf {
    std::path::absolute(env::var_os("CASEBOOK_JUDGE_DATA").expect("CASEBOOK_JUDGE_DATA is set"))
        .unwrap()
}

/// A test that fails by panicking.
fn test(name: impl Into<String>, needs: &[Need], body: impl FnOnce() + Send + 'static) -> Trial {
    let run = || {
        body();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(needs.iter().any(|need| need.is_missing()))
}

fn main() -> ExitCode {
    let tests = [
        blame::tests(),
        debugging::tests(),
        instructions::tests(),
        languages::tests(),
        official::tests(),
        packages::tests(),
        #[cfg(unix)]
        sandbox::tests(),
        timing::tests(),
    ];
    libtest_mimic::run(
        &Arguments::from_args(),
        tests.into_iter().flatten().collect(),
    )
    .exit_code()
}
