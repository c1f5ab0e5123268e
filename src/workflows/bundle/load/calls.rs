//! Works out what each macro that is called among items may define, without expanding it.

use crate::workflows::bundle::outline::Outline;
use crate::workflows::bundle::tree::{Kind, NodeId, Tree};

const PRIMITIVES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";

/// Fills in every [`Kind::Call`]. The macros' definitions must all have been loaded.
pub(super) fn outline_all(tree: &mut Tree) {
    for call in tree.ids() {
        if !matches!(tree[call].kind, Kind::Call(_)) {
            continue;
        }
        let (mut outline, mut registers) = (Outline::default(), false);
        for part in with_definitions(tree, call) {
            outline.scan(tree.tokens(&tree[part].extent));
            registers |= tree[part].is_macro() && tree[part].defines("register");
        }
        let mut names = outline.names.clone();
        if outline.has_variable_names {
            let arguments = tree[call].mentions.paths.iter().map(|path| path[0].clone());
            names.extend(arguments.filter(|name| !PRIMITIVES.split(' ').any(|p| p == name)));
        }
        let node = &mut tree.nodes[call.0];
        (node.names, node.public) = (names.into_iter().collect(), true);
        node.kind = Kind::Call(outline);
        if registers {
            tree.indirect_registrations.push(call);
        }
    }
}

/// The call, the macros that it names, those that they name, and so on.
fn with_definitions(tree: &Tree, call: NodeId) -> Vec<NodeId> {
    let mut parts = vec![call];
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        for name in tree[part]
            .mentions
            .macros
            .iter()
            .filter_map(|path| path.last())
        {
            let definitions = tree
                .ids()
                .filter(|&id| tree[id].is_macro() && tree[id].defines(name));
            let new: Vec<_> = definitions.filter(|id| !parts.contains(id)).collect();
            parts.extend(new);
        }
        next += 1;
    }
    parts
}
