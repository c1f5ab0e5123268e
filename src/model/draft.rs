//! A problem that is about to be written to an archive.

use super::{Case, Edition, Grader, Group, Groups, Programs, Settings, TimeMargins};

/// All that goes into a new case directory. An importer, `listen` or `new` fills it in. The paths
/// of its programs are relative to that directory. [`Problem`](super::Problem) explains each field.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub title: Option<String>,
    pub url: Option<String>,
    pub tags: Vec<String>,
    pub interactive: bool,
    /// Why casebook's verdicts on this problem would be wrong, if they would.
    pub unsupported: Option<String>,
    pub settings: Settings,
    pub groups: Vec<Group>,
    pub whole: Group,
    pub time_margins: Option<TimeMargins>,
    pub graders: Vec<Grader>,
    pub cases: Vec<Case>,
    pub programs: Programs,
    pub is_imported: bool,
    pub edition: Option<Edition>,
}

impl Draft {
    /// Returns the groups, with what is needed to find the groups of a case.
    pub(crate) fn grouping(&self) -> Groups<'_> {
        Groups::new(&self.groups, &self.whole)
    }
}
