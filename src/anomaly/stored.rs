//! The sections of a stored forest, as `docs/formats/iforest.md` lays them out.

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use crate::base::envelope::{AtMost, Kind, Reader, Tag, Writer};
use crate::base::{Columns, IGNORED_COLUMNS, Names, Result, ensure, limits, memory};
use crate::learn::isolation::{Forest, Node, Split, Tree};

const COLUMNS: Tag = *b"COLS";
const THRESHOLD: Tag = *b"THRS";
const TREES: Tag = *b"TREE";

#[derive(Serialize, Deserialize)]
struct StoredColumn<'a> {
    name: &'a str,
    range: Option<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
struct StoredTrees {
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

pub(super) fn save(columns: &Columns, forest: &Forest, calibration: &Calibration) -> Result<Vec<u8>> {
    let store = |node: &Node| StoredNode {
        rows: node.rows,
        split: node.split.map(|Split { column, threshold, missing_right, .. }| StoredSplit {
            column: columns.rank(column) as u32,
            threshold,
            missing_right,
        }),
    };
    let mut nodes = memory::with_capacity(forest.trees().iter().map(|tree| tree.nodes().len()).sum())?;
    nodes.extend(forest.trees().iter().flat_map(Tree::nodes).map(store));
    let stored = |&column: &usize| StoredColumn { name: &columns.names()[column], range: calibration.ranges[column] };
    let mut file = Writer::new(Kind::Iforest);
    file.required(COLUMNS, &memory::collect(columns.used().iter().map(stored))?)?;
    file.required(THRESHOLD, &calibration.threshold)?;
    file.required(TREES, &StoredTrees { sample_rows: forest.sample_rows(), nodes: AtMost(nodes) })?;
    columns.save_ignored(&mut file)?;
    Ok(file.finish())
}

pub(super) fn load(file: &[u8]) -> Result<(Columns, Forest, Calibration)> {
    let reader = Reader::open(file, Kind::Iforest, &[COLUMNS, THRESHOLD, TREES, IGNORED_COLUMNS])?;
    read(&reader).map_err(|error| error.into_corrupt())
}

fn read(reader: &Reader) -> Result<(Columns, Forest, Calibration)> {
    let AtMost::<StoredColumn, { limits::COLUMNS.most }>(own) = reader.required(COLUMNS)?;
    let names = Names::new(&memory::collect(own.iter().map(|column| column.name))?, "column")?;
    let columns = Columns::load(names, reader)?;
    let mut calibration = Calibration::unranged(reader.required(THRESHOLD)?, columns.width())?;
    for (StoredColumn { name, range }, &column) in own.into_iter().zip(columns.used()) {
        let sound = range.is_none_or(|(low, high)| low.is_finite() && high.is_finite() && low <= high);
        ensure!(sound, Corrupt, "column {name:?} has an impossible range");
        calibration.ranges[column] = range;
    }

    let StoredTrees { sample_rows, nodes } = reader.required(TREES)?;
    let (mut nodes, mut trees) = (nodes.0.into_iter(), Vec::new());
    while nodes.len() > 0 {
        let number = limits::ISOLATION_TREES.check(trees.len() + 1)? - 1;
        memory::push(
            &mut trees,
            read_tree(&mut nodes, columns.used().len()).map_err(|error| error.within(format_args!("tree {number}")))?,
        )?;
    }
    let mut forest = Forest::new(trees, columns.used().len(), sample_rows)?;
    if columns.width() > columns.used().len() {
        forest = forest.renumbered(|rank| columns.used()[rank], columns.width())?;
    }
    Ok((columns, forest, calibration))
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
