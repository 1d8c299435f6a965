//! Isolation trees as a file stores them, as `docs/formats/iforest.md` lays them out.

use serde::{Deserialize, Serialize};

use crate::base::envelope::AtMost;
use crate::base::{Result, limits, memory};
use crate::learn::isolation::{Forest, Node, Split, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTrees {
    sample_rows: u32,
    /// Tree after tree. One ends when each of its splits has both children.
    nodes: AtMost<StoredNode, { limits::ISOLATION_NODES.most }>,
}

/// Nodes lie level by level, so the children of a tree's i-th split are its nodes 2i + 1 and 2i + 2.
#[derive(Serialize, Deserialize)]
struct StoredNode {
    rows: u32,
    split: Option<StoredSplit>,
}

#[derive(Serialize, Deserialize)]
struct StoredSplit {
    column: u32,
    threshold: f64,
    missing_right: bool,
}

/// `stored_column` gives the number under which each of the forest's columns is stored.
pub(super) fn to_stored(forest: &Forest, stored_column: impl Fn(usize) -> usize) -> Result<StoredTrees> {
    let store = |node: &Node| StoredNode {
        rows: node.rows,
        split: node.split.map(|Split { column, threshold, missing_right, .. }| StoredSplit {
            column: stored_column(column) as u32,
            threshold,
            missing_right,
        }),
    };
    let mut nodes = memory::with_capacity(forest.trees().iter().map(|tree| tree.nodes().len()).sum())?;
    nodes.extend(forest.trees().iter().flat_map(Tree::nodes).map(store));
    Ok(StoredTrees { sample_rows: forest.sample_rows(), nodes: AtMost(nodes) })
}

pub(super) fn from_stored(StoredTrees { sample_rows, nodes }: StoredTrees, n_columns: usize) -> Result<Forest> {
    let (mut nodes, mut trees) = (nodes.0.into_iter(), Vec::new());
    while nodes.len() > 0 {
        let number = limits::ISOLATION_TREES.check(trees.len() + 1)? - 1;
        let tree = read_tree(&mut nodes, n_columns).map_err(|error| error.within(format_args!("tree {number}")))?;
        memory::push(&mut trees, tree)?;
    }
    Forest::new(trees, n_columns, sample_rows)
}

fn read_tree(stored: &mut impl Iterator<Item = StoredNode>, n_columns: usize) -> Result<Tree> {
    let (mut nodes, mut last_child) = (Vec::new(), 0);
    for StoredNode { rows, split } in stored {
        let split = split.map(|StoredSplit { column, threshold, missing_right }| {
            last_child += 2;
            Split { column: column as usize, threshold, missing_right, children: [last_child - 1, last_child] }
        });
        memory::push(&mut nodes, Node { rows, split })?;
        if nodes.len() > last_child {
            break;
        }
    }
    Tree::new(&nodes, n_columns)
}
