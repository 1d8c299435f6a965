//! Reads the text that LightGBM's `save_model` writes.
//!
//! It is a head of `key=value` lines, a block of such lines for each tree, the training parameters, and from Python a
//! last line with the names of pandas categories.

use std::cell::Cell;
use std::str::FromStr;

use super::forest::{Forest, Node, count_one};
use super::json::{Json, cut_short};
use crate::base::{Control, Error, ErrorKind, Result, ensure, fail, limits, memory};
use crate::diagnosis::engine::Peer;
use crate::learn::boost::foreign::{Rule, ZERO};

/// The bits of a split's `decision_type`.
const IS_CATEGORY: u8 = 1;
const MISSING_GOES_LEFT: u8 = 2;
const MISSING_KIND: u8 = 12;
const NAN_IS_ZERO: u8 = 0;
const ZERO_IS_MISSING: u8 = 4;

const CATEGORY_NAMES: &str = "pandas_categorical:";

/// No head or tree has half as many lines.
const MOST_LINES: usize = 64;

/// The `key=value` lines of the head or of one tree.
struct Block<'a> {
    lines: Vec<(&'a str, &'a str)>,
    control: &'a Control,
}

impl<'a> Block<'a> {
    /// Takes the lines up to the next tree, and says whether there is one.
    fn read(lines: &mut std::str::Lines<'a>, control: &'a Control) -> Result<(Self, bool)> {
        let mut block = Self { lines: Vec::new(), control };
        loop {
            control.check()?;
            match lines.next().ok_or_else(cut_short)? {
                "end of trees" => return Ok((block, false)),
                line if line.starts_with("Tree=") => return Ok((block, true)),
                "" => {}
                line => block.lines.push(line.split_once('=').unwrap_or((line, ""))),
            }
            ensure!(block.lines.len() <= MOST_LINES, Corrupt, "the file has lines that no LightGBM model has");
        }
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.lines.iter().find(|line| line.0 == key).map(|line| line.1)
    }

    fn words(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(key).unwrap_or_default().split(' ').filter(|word| !word.is_empty())
    }

    fn numbers<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        memory::try_collect(self.words(key).map(|word| self.control.check().and_then(|()| number(word, key))))
    }

    fn exactly<T: FromStr>(&self, count: usize, key: &str) -> Result<Vec<T>> {
        let numbers = self.numbers(key)?;
        ensure!(numbers.len() == count, Corrupt, "{key} has {} numbers where {count} belong", numbers.len());
        Ok(numbers)
    }
}

fn number<T: FromStr>(word: &str, key: &str) -> Result<T> {
    word.parse().map_err(|_| Error::new(ErrorKind::Corrupt, format!("{key} holds something other than its numbers")))
}

pub(super) fn read(text: &str, control: &Control) -> Result<Forest> {
    let mut lines = text.lines();
    let (head, mut has_tree) = Block::read(&mut lines, control)?;
    let (mut forest, outputs, slope) = read_head(&head)?;
    let total = count_trees(text, control)?;
    while has_tree {
        let (tree, index);
        ((tree, has_tree), index) = (Block::read(&mut lines, control)?, forest.trees.len());
        ensure!(tree.get("is_linear") != Some("1"), Unsupported, "trees with linear leaves are not supported");
        read_tree(&tree, index % outputs, slope, &mut forest)
            .map_err(|error| error.within(format_args!("tree {index}")))?;
        control.step(index, total)?;
    }
    let count = forest.trees.len();
    let is_whole = count > 0 && count.is_multiple_of(outputs) && [0, count].contains(&head.words("tree_sizes").count());
    ensure!(is_whole, Corrupt, "the file has {count} trees, so some are missing");
    if head.get("average_output").is_some() {
        let rounds = (count / outputs) as f64;
        forest.trees.iter_mut().flat_map(|tree| &mut tree.values).for_each(|value| *value /= rounds);
    }
    forest.categories = read_categories(&head, lines, forest.columns.len(), control)?;
    Ok(forest)
}

/// Counts the trees, and refuses a model of too many trees or leaves before any is read.
fn count_trees(text: &str, control: &Control) -> Result<usize> {
    let (mut trees, mut leaves) = (0, 0usize);
    for line in text.lines() {
        control.check()?;
        if let Some(count) = line.strip_prefix("num_leaves=") {
            count_one(&mut trees, limits::IMPORTED_TREES)?;
            leaves = limits::IMPORTED_LEAVES.check(leaves.saturating_add(count.parse().unwrap_or(0)))?;
        }
    }
    Ok(trees)
}

/// The forest without its trees, the trees of one round, and the factor on their leaves.
fn read_head(head: &Block) -> Result<(Forest, usize, f64)> {
    let version = head.get("version").unwrap_or_default();
    let is_known = ["v2", "v3", "v4"].contains(&version);
    ensure!(is_known, Unsupported, "LightGBM's format {version:.8} is not supported; v2 to v4 are");
    let objective = head.words("objective").next().unwrap_or("custom");
    let outputs = limits::CLASSES.check(head.exactly::<usize>(1, "num_tree_per_iteration")?[0])?;
    match (objective, outputs) {
        ("binary", 1) | ("multiclass", 2..) => {}
        ("binary" | "multiclass", _) => fail!(Corrupt, "the objective {objective} cannot have {outputs} trees a round"),
        _ => fail!(Unsupported, "the objective {objective:.40} is not supported; binary and multiclass are"),
    }
    let slope = head.words("objective").find_map(|word| word.strip_prefix("sigmoid:"));
    let slope = slope.map_or(Ok(1.0), |slope| number(slope, "sigmoid"))?;
    let width = limits::COLUMNS.check(head.exactly::<usize>(1, "max_feature_idx")?[0].saturating_add(1))?;
    let names = memory::try_collect(head.words("feature_names").take(width + 1).map(|name| memory::text(&[name])))?;
    ensure!(names.len() == width, Corrupt, "feature_names does not name {width} columns");
    Ok((Forest::new(Peer::LightGbm, names, &vec![0.0; outputs])?, outputs, slope))
}

fn read_tree(tree: &Block, output: usize, scale: f64, forest: &mut Forest) -> Result<()> {
    let leaves = limits::IMPORTED_TREE_LEAVES.check(tree.exactly::<usize>(1, "num_leaves")?[0])?;
    let splits = leaves.saturating_sub(1);
    let (values, thresholds) = (tree.exactly::<f64>(leaves, "leaf_value")?, tree.exactly::<f64>(splits, "threshold")?);
    let (columns, kinds) = (tree.exactly(splits, "split_feature")?, tree.exactly::<u8>(splits, "decision_type")?);
    let (lefts, rights) = (tree.exactly::<i32>(splits, "left_child")?, tree.exactly::<i32>(splits, "right_child")?);
    let (bounds, words) = (tree.numbers::<usize>("cat_boundaries")?, tree.numbers::<u32>("cat_threshold")?);
    let (gains, split_rows, leaf_rows) =
        (tree.numbers("split_gain")?, tree.numbers("internal_count")?, tree.numbers("leaf_count")?);
    let unread_words = Cell::new(words.len());

    // The leaves follow the splits among the nodes. A child c below 0 is leaf -c - 1.
    let child = |child: i32| match usize::try_from(child) {
        Ok(split) => {
            if split < splits {
                split
            } else {
                usize::MAX
            }
        }
        Err(_) => splits + !child as usize,
    };
    let node = |at: usize| {
        if at >= splits {
            return Ok(Node::Leaf(values[at - splits]));
        }
        let (column, kind, threshold, gain) = (columns[at], kinds[at], thresholds[at], given(&gains, at));
        let (left, right) = (child(lefts[at]), child(rights[at]));
        if kind & IS_CATEGORY != 0 {
            // LightGBM sends a set to the left, and we send it to the right.
            let rule = Rule::Among(set(threshold, &bounds, &words, &unread_words, tree.control)?);
            return Ok(Node::Split { column, rule, missing_right: false, left: right, right: left, gain });
        }
        let (cut, missing_right) = (cut(threshold), kind & MISSING_GOES_LEFT == 0);
        let (rule, missing_right) = match kind & MISSING_KIND {
            NAN_IS_ZERO => (Rule::Above(cut), 0.0 > cut),
            ZERO_IS_MISSING => (Rule::AboveUnlessZero(cut), missing_right),
            _ => (Rule::Above(cut), missing_right),
        };
        Ok(Node::Split { column, rule, missing_right, left, right, gain })
    };
    let rows = |at: usize| if at < splits { given(&split_rows, at) } else { given(&leaf_rows, at - splits) };
    forest.add(output, scale, splits + leaves, node, rows, tree.control)
}

/// An entry of a list that scoring does not need.
fn given(list: &[f64], at: usize) -> f64 {
    list.get(at).copied().unwrap_or(0.0)
}

/// The cut on raw values that a threshold makes, where the tiniest values have become 0 first.
fn cut(threshold: f64) -> f64 {
    match threshold {
        _ if (0.0..ZERO).contains(&threshold) => ZERO,
        _ if (-ZERO..0.0).contains(&threshold) => (-ZERO).next_down(),
        _ => threshold.clamp(f64::MIN, f64::MAX),
    }
}

/// The codes whose bits are set in the stretch `index` of `words`.
fn set(index: f64, bounds: &[usize], words: &[u32], unread: &Cell<usize>, control: &Control) -> Result<Vec<u32>> {
    let stretch = bounds.get(index as usize..).filter(|_| index >= 0.0).and_then(<[usize]>::first_chunk);
    let Some(words) = stretch.and_then(|&[start, end]| words.get(start..end)) else {
        fail!(Corrupt, "it has a set of categories that does not exist");
    };
    // Each split has a stretch of its own. Many that shared a long one would cost the square of the file's size.
    ensure!(words.len() <= unread.get(), Corrupt, "its sets of categories overlap");
    unread.update(|unread| unread - words.len());
    limits::IMPORTED_CODE_RANGE.check(words.len().saturating_mul(32))?;
    let mut codes = Vec::new();
    for (first, &word) in (0..).step_by(32).zip(words).filter(|(_, word)| **word != 0) {
        control.check()?;
        memory::extend(&mut codes, (0..32).filter(|bit| word >> bit & 1 == 1).map(|bit| first + bit))?;
    }
    Ok(codes)
}

/// Reads what follows the trees, for the names of categories and the columns that they belong to.
fn read_categories(
    head: &Block,
    mut lines: std::str::Lines,
    width: usize,
    control: &Control,
) -> Result<Vec<(usize, Vec<String>)>> {
    // The names come last, so a file that is cut anywhere before them must not pass for one without any.
    let mut marked = "";
    loop {
        control.check()?;
        match lines.next().ok_or_else(cut_short)? {
            "end of parameters" => break,
            line => marked = line.strip_prefix("[categorical_feature: ").unwrap_or(marked),
        }
    }
    let lists = match lines.find(|line| !line.is_empty()) {
        None => return Ok(Vec::new()),
        Some(line) => line.strip_prefix(CATEGORY_NAMES).filter(|lists| lists.ends_with([']', 'l'])),
    };
    let lists = Json::parse(lists.ok_or_else(cut_short)?, control)?.list(Ok)?;
    ensure!(lists.len() <= width, Corrupt, "there are more lists of category names than columns");
    let mut count = 0;
    let mut name = |name: Json| count_one(&mut count, limits::CATEGORY_VALUES).and_then(|()| name.name());
    let lists = memory::try_collect(lists.into_iter().map(|list| list.list(&mut name)))?;

    let marked = marked.trim_end_matches(']').split(',').take(width).filter_map(|column| column.parse().ok());
    let codes = memory::collect(head.words("feature_infos").take(width).map(codes_needed))?;
    let fits = |column: usize, list: &Vec<String>| codes.get(column).is_some_and(|&needed| needed <= list.len());
    let columns = owners(&lists, memory::collect(marked)?, width, fits)?;
    memory::collect(columns.into_iter().zip(lists))
}

/// How many names a column would need if its values were codes. It is described as `none`, as a range such as `[0:2]`,
/// or as its codes such as `-1:2:0:1`.
fn codes_needed(info: &str) -> usize {
    let needed = |value: &str| match value {
        "none" => 0,
        "-1" if !info.starts_with('[') => 0,
        _ => value.parse().map_or(usize::MAX, |code: usize| code.saturating_add(1)),
    };
    info.trim_matches(['[', ']']).split(':').map(needed).max().unwrap_or(0)
}

/// The column of each list of names. The file has a list for each pandas category, in the order of their columns. Those
/// are usually the `marked` ones, but an ordered category is not marked, and a column of plain numbers may be.
fn owners<T>(lists: &[T], marked: Vec<usize>, width: usize, fits: impl Fn(usize, &T) -> bool) -> Result<Vec<usize>> {
    let (mut rising, mut falling) = (0..width, (0..width).rev());
    let earliest = memory::collect(lists.iter().map_while(|list| rising.find(|&column| fits(column, list))))?;
    let mut latest = memory::collect(lists.iter().rev().map_while(|list| falling.find(|&column| fits(column, list))))?;
    latest.reverse();
    if earliest.len() == lists.len() && earliest == latest {
        return Ok(earliest);
    }
    let are_marked = marked.len() == lists.len()
        && marked.is_sorted_by(|one, next| one < next)
        && marked.iter().zip(lists).all(|(&column, list)| fits(column, list));
    ensure!(
        are_marked,
        Unsupported,
        "the file does not say which columns its category names belong to; train with categorical_feature naming \
         exactly the pandas categories, or remove the last line and score codes"
    );
    Ok(marked)
}
