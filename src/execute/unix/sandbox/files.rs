//! The Landlock rulesets, which bound the files that a program opens and the processes that it reaches.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, make_bitflags, path_beneath_rules,
};

use crate::execute::{Right, Rules};

/// Before this version, a program can empty any file.
const LEAST: ABI = ABI::V3;

/// The newest version whose rights on files are used where the kernel has them.
const BEST: ABI = ABI::V5;

pub(super) fn can_scope_signals() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    required
        .scope(Scope::Signal)
        .and_then(Ruleset::create)
        .is_ok()
}

/// For a program that works in `folders`.
pub(super) fn for_program(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    descriptor_of(ruleset(rules, folders))
}

/// For the host of such a program, which has to remove its own folder too.
pub(super) fn for_host(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    let removal = path_beneath_rules([std::env::temp_dir()], AccessFs::RemoveDir);
    descriptor_of(ruleset(rules, folders).and_then(|ruleset| ruleset.add_rules(removal)))
}

/// For a program whose host has entered [`for_host`] with the same arguments. It only takes back
/// what the host may do beyond the program, and so is much quicker to make and to enter.
pub(super) fn within_host(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    // A ruleset that leaves out `Refer` forbids every move to another folder.
    let access = make_bitflags!(AccessFs::{RemoveDir | Refer});
    let granted = rules
        .grants
        .iter()
        .filter(|(right, _)| *right == Right::Write);
    let writable = granted
        .map(|(_, path)| path.as_path())
        .chain(folders.iter().copied());
    let writable = writable.filter(|path| path.is_dir());
    let make = || {
        let ruleset = Ruleset::default()
            .handle_access(access)?
            .scope(Scope::Signal)?
            .create()?;
        ruleset.add_rules(path_beneath_rules(writable, access))
    };
    descriptor_of(make())
}

/// For a program on the streams of this process. It may open those again by name, although they
/// are the user's own files or terminal.
pub(super) fn with_own_streams(rules: &Rules, folders: &[&Path]) -> io::Result<OwnedFd> {
    let writing = make_bitflags!(AccessFs::{WriteFile | Truncate});
    let streams = [
        ("/dev/stdin", AccessFs::ReadFile.into()),
        ("/dev/stdout", writing),
        ("/dev/stderr", writing),
    ];
    let mut ruleset = ruleset(rules, folders).map_err(io::Error::other)?;
    for (stream, access) in streams {
        // A pipe or a file in memory takes no rule, and needs none.
        if !Path::new(stream).is_dir() {
            let _ = (&mut ruleset).add_rules(path_beneath_rules([stream], access));
        }
    }
    descriptor_of(Ok(ruleset))
}

/// A path that does not exist is passed over.
fn ruleset(rules: &Rules, folders: &[&Path]) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(LEAST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(BEST))?
        .scope(Scope::Signal)?
        .create()?;
    for (right, path) in &rules.grants {
        ruleset = ruleset.add_rules(path_beneath_rules([path], access_of(*right)))?;
    }
    ruleset.add_rules(path_beneath_rules(folders, access_of(Right::Write)))
}

fn access_of(right: Right) -> BitFlags<AccessFs> {
    match right {
        Right::List => AccessFs::ReadDir.into(),
        Right::Read => AccessFs::from_read(BEST),
        Right::Use => {
            make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev | MakeReg | RemoveFile})
        }
        Right::Write => AccessFs::from_all(BEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
    }
}

fn descriptor_of(ruleset: Result<RulesetCreated, RulesetError>) -> io::Result<OwnedFd> {
    let descriptor: Option<OwnedFd> = ruleset.map_err(io::Error::other)?.into();
    descriptor.ok_or_else(|| io::Error::other("this kernel has no Landlock"))
}
