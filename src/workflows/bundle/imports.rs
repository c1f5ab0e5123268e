//! The imports that a `use` declaration makes, and how to write some of them again.

use super::tokens::{Token, after, text_at};

/// A path as written, such as `["crate", "lib", "gcd"]`.
pub(super) type NamePath = Vec<String>;

/// One leaf of a `use` tree.
#[derive(Clone)]
pub(super) struct Import {
    /// Every segment, a final `*` or `self` included.
    segments: NamePath,
    /// What follows `as`.
    rename: Option<String>,
}

/// Types of `std` that solutions often import. Nothing needs one in scope without naming it.
const STD_TYPES: &str = "Arc BTreeMap BTreeSet BinaryHeap Bound BufReader BufWriter Cell Cow \
    Duration Entry File Formatter HashMap HashSet Instant LinkedList Mutex Ordering PhantomData \
    Range RangeInclusive Rc RefCell Reverse VecDeque Wrapping";

impl Import {
    /// Reads the tree that follows the keyword `use`.
    pub fn parse(tokens: &[Token]) -> Vec<Self> {
        let mut imports = Vec::new();
        read_list(tokens, &[], &mut imports);
        imports
    }

    /// Whether it ends with `*`.
    pub fn is_glob(&self) -> bool {
        self.last() == "*"
    }

    /// The path of what is imported. For a glob, that of the module or enum.
    pub fn path(&self) -> &[String] {
        let names_parent = self.segments.len() > 1 && matches!(self.last(), "*" | "self");
        &self.segments[..self.segments.len() - usize::from(names_parent)]
    }

    /// The name that it binds. A glob has none.
    pub fn name(&self) -> Option<&str> {
        let name = self.rename.as_ref().or(self.path().last())?;
        (!self.is_glob()).then_some(name)
    }

    /// Whether, coming from another crate, it could matter to code that does not name it.
    pub fn may_act_unnamed(&self) -> bool {
        let name = self.last();
        let camel_case = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        self.is_glob() || (camel_case && !STD_TYPES.split(' ').any(|known| known == name))
    }

    fn last(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }
}

fn read_list(tokens: &[Token], prefix: &[String], imports: &mut Vec<Import>) {
    let mut import = Import {
        segments: prefix.to_vec(),
        rename: None,
    };
    let mut at = 0;
    loop {
        match text_at(tokens, at) {
            "::" => {}
            "{" => {
                read_list(&tokens[at + 1..], &import.segments, imports);
                import.segments.truncate(prefix.len());
            }
            "as" => {
                at += 1;
                import.rename = Some(text_at(tokens, at).to_owned());
            }
            end @ ("," | ";" | "}" | "") => {
                if import.segments.len() > prefix.len() {
                    imports.push(import);
                }
                if end != "," {
                    return;
                }
                import = Import {
                    segments: prefix.to_vec(),
                    rename: None,
                };
            }
            segment => import.segments.push(segment.to_owned()),
        }
        at = after(tokens, at);
    }
}

/// Writes a tree that makes exactly these imports.
pub(super) fn print(imports: &[&Import]) -> String {
    print_from(imports, 0)
}

fn print_from(imports: &[&Import], depth: usize) -> String {
    let has_more = |import: &Import| import.segments.len() > depth + 1;
    let same_branch = |a: &&Import, b: &&Import| {
        has_more(a) && has_more(b) && a.segments[depth] == b.segments[depth]
    };
    let branches: Vec<String> = imports
        .chunk_by(same_branch)
        .map(
            |branch| match (&branch[0].segments[depth], &branch[0].rename) {
                (name, _) if has_more(branch[0]) => {
                    format!("{name}::{}", print_from(branch, depth + 1))
                }
                (name, Some(rename)) => format!("{name} as {rename}"),
                (name, None) => name.clone(),
            },
        )
        .collect();
    match branches.as_slice() {
        [only] if only != "self" && !only.starts_with("self ") => only.clone(),
        _ => format!("{{{}}}", branches.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflows::bundle::tokens::lex;

    #[test]
    fn any_part_of_a_tree_can_be_written_again() {
        let imports = Import::parse(&lex("a::{self as z, b::{c, d as e,}, f::*};").unwrap());
        let names: Vec<_> = imports.iter().map(Import::name).collect();
        assert_eq!(names, [Some("z"), Some("c"), Some("e"), None]);

        let part = |kept: &[usize]| print(&kept.iter().map(|&i| &imports[i]).collect::<Vec<_>>());
        assert_eq!(part(&[0]), "a::{self as z}");
        assert_eq!(part(&[2]), "a::b::d as e");
        assert_eq!(part(&[1, 2, 3]), "a::{b::{c, d as e}, f::*}");
    }
}
