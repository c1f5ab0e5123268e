//! Works out what each macro that is called among items may define, without expanding the macro.

use crate::workflows::bundle::outline::Outline;
use crate::workflows::bundle::tree::{NodeId, NodeKind, Tree};

const PRIMITIVE_TYPES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";

/// Gives every [`NodeKind::MacroCall`] its outline, which lists the items that the call may define,
/// and the names of those items. The definitions of all macros must have been loaded.
pub(super) fn outline_macro_calls(tree: &mut Tree) {
    for id in tree.ids() {
        if matches!(tree[id].kind, NodeKind::MacroCall(_)) {
            outline_macro_call(tree, id);
        }
    }
}

/// Records in the node `call` which items the macro call may define, and their names. If the macro
/// may call `register!`, adds the node to the tree's indirect registrations.
fn outline_macro_call(tree: &mut Tree, call: NodeId) {
    let mut outline = Outline::default();
    let mut calls_register = false;
    for id in call_and_definitions(tree, call) {
        outline.add_items(tree.tokens_of(id));
        if tree[id].is_macro() && tree[id].defines("register") {
            calls_register = true;
        }
    }
    if calls_register {
        tree.indirect_registrations.push(call);
    }

    let mut names = outline.names.clone();
    if outline.has_variable_names {
        // Any word among the arguments may become the name of an item.
        for path in &tree[call].mentions.paths {
            let word = &path[0];
            if !PRIMITIVE_TYPES
                .split(' ')
                .any(|primitive| primitive == word)
            {
                names.insert(word.clone());
            }
        }
    }

    let node = &mut tree[call];
    node.names = names.into_iter().collect();
    // Any of the items may be public.
    node.is_public = true;
    node.kind = NodeKind::MacroCall(outline);
}

/// Returns the node `call`, the macros that it calls, the macros that those call, and so on.
fn call_and_definitions(tree: &Tree, call: NodeId) -> Vec<NodeId> {
    let mut found = vec![call];
    let mut next_index = 0;
    while let Some(&caller) = found.get(next_index) {
        let called_paths = tree[caller].mentions.macros.iter();
        for name in called_paths.filter_map(|path| path.last()) {
            for id in tree.ids() {
                if tree[id].is_macro() && tree[id].defines(name) && !found.contains(&id) {
                    found.push(id);
                }
            }
        }
        next_index += 1;
    }
    found
}
