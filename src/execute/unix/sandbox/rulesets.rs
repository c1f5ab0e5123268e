//! The Landlock rulesets, which limit the files that a program can open and the processes that it
//! can reach. A ruleset is returned as the descriptor with which a process enters it.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, make_bitflags, path_beneath_rules,
};

use super::writable_paths;
use crate::execute::{Grant, Right, Rules};

/// The oldest version of Landlock that is good enough. Before it, a program can empty any file.
const REQUIRED_ABI: ABI = ABI::V3;

/// The newest version of Landlock whose rights on files are used, if the kernel has them.
const NEWEST_ABI: ABI = ABI::V5;

/// Returns whether this kernel can keep a program from sending signals out of its sandbox.
pub(super) fn can_scope_signals() -> bool {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .scope(Scope::Signal)
        .and_then(Ruleset::create)
        .is_ok()
}

/// Returns the Landlock ruleset that lets a program touch only the files that `rules` grant, and
/// those in its working `folders`.
pub(super) fn for_program(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    let ruleset = build_program_ruleset(rules, folders).map_err(io::Error::other)?;
    into_descriptor(ruleset)
}

/// Returns the ruleset for the host of a program that has `rules` and works in `folders`. Beyond
/// what the program may do, the host may remove empty folders in the system's temporary folder,
/// since it has to remove its own scratch folder.
pub(super) fn for_host(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    let folder_removal = path_beneath_rules([std::env::temp_dir()], AccessFs::RemoveDir);
    let ruleset = build_program_ruleset(rules, folders)
        .and_then(|ruleset| ruleset.add_rules(folder_removal))
        .map_err(io::Error::other)?;
    into_descriptor(ruleset)
}

/// Returns the ruleset for a program whose host has entered [`for_host`] with the same arguments.
///
/// The program inherits the host's ruleset. So this ruleset only takes back the host's right to
/// remove folders in the system's temporary folder, and is much quicker to make and to enter than
/// [`for_program`].
pub(super) fn for_child_of_confined_host(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    let writable_folders = writable_paths(rules, folders).filter(|path| path.is_dir());
    let ruleset = build_folder_removal_ruleset(writable_folders).map_err(io::Error::other)?;
    into_descriptor(ruleset)
}

/// Returns the ruleset for a program that has `rules`, works in `folders`, and runs on the standard
/// streams of this process. The program may open those streams again by name, although they are the
/// user's own files or terminal.
pub(super) fn for_program_on_runner_streams(
    rules: &Rules,
    folders: &[&Path],
) -> io::Result<OwnedFd> {
    let reading = make_bitflags!(AccessFs::{ReadFile});
    let writing = make_bitflags!(AccessFs::{WriteFile | Truncate});
    let mut ruleset = build_program_ruleset(rules, folders).map_err(io::Error::other)?;
    allow_stream(&mut ruleset, "/dev/stdin", reading);
    allow_stream(&mut ruleset, "/dev/stdout", writing);
    allow_stream(&mut ruleset, "/dev/stderr", writing);
    into_descriptor(ruleset)
}

/// Adds a rule that allows `access` to the file behind the standard stream at the path `stream`.
fn allow_stream(ruleset: &mut RulesetCreated, stream: &str, access: BitFlags<AccessFs>) {
    // A rule on a folder would hold for every file below the folder.
    if Path::new(stream).is_dir() {
        return;
    }
    // Adding the rule fails for a pipe or a file in memory, but such a stream needs no rule.
    let _ = ruleset.add_rules(path_beneath_rules([stream], access));
}

/// Builds a ruleset that allows what `rules` grant, and everything in `folders`. It forbids every
/// other use of files, and signals to processes outside. A path that does not exist is skipped.
fn build_program_ruleset(rules: &Rules, folders: &[&Path]) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(REQUIRED_ABI))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .scope(Scope::Signal)?
        .create()?;
    for Grant { right, path } in &rules.grants {
        ruleset = ruleset.add_rules(path_beneath_rules([path], landlock_access(*right)))?;
    }
    ruleset.add_rules(path_beneath_rules(folders, landlock_access(Right::Write)))
}

/// Builds a ruleset that allows removing folders and moving files only below `writable_folders`,
/// and forbids signals to processes outside. It does not limit any other use of files.
fn build_folder_removal_ruleset<'a>(
    writable_folders: impl Iterator<Item = &'a Path>,
) -> Result<RulesetCreated, RulesetError> {
    // `Refer` is named because a ruleset that leaves it out forbids every move to another folder.
    let access = make_bitflags!(AccessFs::{RemoveDir | Refer});
    Ruleset::default()
        .handle_access(access)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(writable_folders, access))
}

/// Returns the access rights of Landlock that make up `right`.
fn landlock_access(right: Right) -> BitFlags<AccessFs> {
    match right {
        Right::List => AccessFs::ReadDir.into(),
        Right::Read => AccessFs::from_read(NEWEST_ABI),
        Right::Use => make_bitflags!(AccessFs::{
            ReadFile | WriteFile | Truncate | IoctlDev | MakeReg | RemoveFile
        }),
        Right::Write => {
            let making_devices = AccessFs::MakeChar | AccessFs::MakeBlock;
            AccessFs::from_all(NEWEST_ABI) & !making_devices
        }
    }
}

/// Returns the descriptor of `ruleset`. Fails on a kernel without Landlock, where there is none.
fn into_descriptor(ruleset: RulesetCreated) -> io::Result<OwnedFd> {
    let descriptor: Option<OwnedFd> = ruleset.into();
    descriptor.ok_or_else(|| io::Error::other("this kernel has no Landlock"))
}
