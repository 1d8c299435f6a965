//! Reads the JSON that XGBoost's `save_model` writes. Its numbers are in single precision.

use super::forest::{Forest, Node, count_one};
use super::json::Json;
use crate::base::{Control, Result, ensure, fail, limits, memory};
use crate::diagnosis::engine::Peer;
use crate::learn::boost::foreign::Rule;

/// A later major version may give the same fields another meaning, as 3.1 did to `base_score`.
const LATEST_MAJOR: u32 = 3;

pub(super) fn read(text: &str, control: &Control) -> Result<Forest> {
    let [learner, version, dumped] = Json::parse(text, control)?.fields(["learner", "version", "tree_info"])?;
    ensure!(dumped.is_null(), Unsupported, "this is what LightGBM's dump_model gives; use its save_model");
    ensure!(!learner.is_null(), Corrupt, "this JSON is not what XGBoost's save_model writes");
    let major = version.numbers::<u32>()?.first().copied().unwrap_or(0);
    ensure!(major <= LATEST_MAJOR, Unsupported, "a model of XGBoost {major} needs a later gridlens");
    let [attributes, names, booster, shape, objective] =
        learner.fields(["attributes", "feature_names", "gradient_booster", "learner_model_param", "objective"])?;
    let [kind, model, of_dart, weights] = booster.fields(["name", "model", "gbtree", "weight_drop"])?;
    let model = match kind.raw() {
        "gbtree" => model,
        "dart" => of_dart.fields(["model"])?[0],
        "gblinear" => fail!(Unsupported, "a linear booster has no trees, and is not supported"),
        other => fail!(Unsupported, "the booster {other:.40} is not supported; gbtree and dart are"),
    };
    let [trees, outputs, round_starts, sizes, categories] =
        model.fields(["trees", "tree_info", "iteration_indptr", "gbtree_model_param", "cats"])?;

    let starts = starts(objective.fields(["name"])?[0].raw(), shape)?;
    let mut forest = Forest::new(Peer::XgBoost, columns(names, shape)?, &starts)?;
    let mut count = 0;
    let trees = trees.list(|tree| count_one(&mut count, limits::IMPORTED_TREES).map(|()| tree))?;
    let (outputs, weights) = (outputs.numbers::<usize>()?, weights.numbers::<f32>()?);
    let is_whole = outputs.len() == count && (weights.len() == count || kind.raw() != "dart" && weights.is_empty());
    ensure!(is_whole && count > 0, Corrupt, "the file has {count} trees, which does not fit tree_info or weight_drop");

    let used = match attributes.fields(["best_iteration"])? {
        [best] if best.is_null() => count,
        [best] => trees_before(best.number::<usize>()?.saturating_add(1), round_starts, sizes, starts.len())?,
    };
    forest.unused_trees = count.saturating_sub(used);
    for (index, &tree) in trees.iter().enumerate().take(used) {
        let scale = weights.get(index).map_or(1.0, |&weight| f64::from(weight));
        let added = read_tree(tree, outputs[index], scale, &mut forest, control);
        added.map_err(|error| error.within(format_args!("tree {index}")))?;
        control.step(index, used)?;
    }
    forest.categories = category_names(categories, forest.columns.len())?;
    Ok(forest)
}

fn columns(names: Json, shape: Json) -> Result<Vec<String>> {
    let width = limits::COLUMNS.check(shape.fields(["num_feature"])?[0].number::<usize>()?)?;
    let mut count = 0;
    let names = names.list(|name| count_one(&mut count, limits::COLUMNS).and_then(|()| name.name()))?;
    ensure!([0, width].contains(&names.len()), Corrupt, "feature_names does not name {width} columns");
    if names.is_empty() { memory::collect((0..width).map(|column| format!("f{column}"))) } else { Ok(names) }
}

/// The logits before any tree. `base_score` is a probability for two classes, and one logit or a list of them for more.
fn starts(objective: &str, shape: Json) -> Result<Vec<f64>> {
    let [base, classes, targets] = shape.fields(["base_score", "num_class", "num_target"])?;
    let is_binary = objective == "binary:logistic";
    ensure!(
        is_binary || ["multi:softprob", "multi:softmax"].contains(&objective),
        Unsupported,
        "the objective {objective:.40} is not supported; binary:logistic, multi:softprob and multi:softmax are"
    );
    let is_single = targets.is_null() || targets.number::<usize>()? <= 1;
    ensure!(is_single, Unsupported, "a vector of several targets for each row is not supported");
    let outputs = if is_binary { 1 } else { limits::CLASSES.check(classes.number::<usize>()?)? };
    let scores = base.raw().trim_matches(['[', ']']).split(',').take(outputs + 1);
    let scores: Option<Vec<f64>> = scores.map(|score| score.trim().parse::<f32>().ok().map(f64::from)).collect();
    match scores.as_deref() {
        Some(&[share]) if is_binary => Ok(vec![libm::log(share / (1.0 - share))]),
        Some(&[logit]) if outputs > 1 => Ok(vec![logit; outputs]),
        Some(logits) if outputs > 1 && logits.len() == outputs => Ok(logits.to_vec()),
        _ => fail!(Corrupt, "base_score does not fit the classes"),
    }
}

/// The number of trees in the first `rounds`. Files from before XGBoost 2 do not list where each round starts.
fn trees_before(rounds: usize, round_starts: Json, sizes: Json, outputs: usize) -> Result<usize> {
    if round_starts.is_null() {
        let parallel: usize = sizes.fields(["num_parallel_tree"])?[0].number()?;
        return Ok(rounds.saturating_mul(parallel).saturating_mul(outputs));
    }
    Ok(round_starts.numbers()?.get(rounds).copied().unwrap_or(usize::MAX))
}

fn read_tree(tree: Json, output: usize, scale: f64, forest: &mut Forest, control: &Control) -> Result<()> {
    let [shape, lefts, rights, columns, conditions, missing_left, kinds, gains, rows, coded, starts, sizes, codes] =
        tree.fields([
            "tree_param",
            "left_children",
            "right_children",
            "split_indices",
            "split_conditions",
            "default_left",
            "split_type",
            "loss_changes",
            "sum_hessian",
            "categories_nodes",
            "categories_segments",
            "categories_sizes",
            "categories",
        ])?;
    let [leaf_size] = shape.fields(["size_leaf_vector"])?;
    let is_plain = leaf_size.is_null() || leaf_size.number::<usize>()? <= 1;
    ensure!(
        is_plain,
        Unsupported,
        "vector leaves are not supported; train with multi_strategy=\"one_output_per_tree\""
    );
    let (lefts, rights, columns) = (lefts.numbers::<i32>()?, rights.numbers::<i32>()?, columns.numbers::<u32>()?);
    let (conditions, missing_left) = (conditions.numbers::<f32>()?, missing_left.numbers::<u8>()?);
    let (kinds, gains, rows) = (kinds.numbers::<u8>()?, gains.numbers::<f32>()?, rows.numbers::<f32>()?);
    let (coded, codes) = (coded.numbers::<usize>()?, codes.numbers::<u32>()?);
    let (starts, sizes) = (starts.numbers::<usize>()?, sizes.numbers::<usize>()?);
    let count = lefts.len();
    let is_whole = [rights.len(), columns.len(), conditions.len(), missing_left.len()] == [count; 4]
        && [0, count].contains(&kinds.len())
        && [starts.len(), sizes.len()] == [coded.len(); 2];
    ensure!(is_whole, Corrupt, "its lists differ in length");

    let given = |list: &[f32], at: usize| list.get(at).map_or(0.0, |&number| f64::from(number));
    let set = |at: usize| {
        let listed = coded.binary_search(&at).ok().and_then(|set| codes.get(starts[set]..)?.get(..sizes[set]));
        let Some(listed) = listed else { fail!(Corrupt, "it has a set of categories that does not exist") };
        limits::IMPORTED_CODE_RANGE.check(listed.iter().max().map_or(0, |&code| u64::from(code) + 1))?;
        memory::copy(listed)
    };
    let node = |at: usize| {
        if lefts[at] == -1 {
            return Ok(Node::Leaf(f64::from(conditions[at])));
        }
        let is_category = kinds.get(at).is_some_and(|&kind| kind != 0);
        Ok(Node::Split {
            column: columns[at] as usize,
            rule: if is_category { Rule::Among(set(at)?) } else { Rule::Above(cut(conditions[at])) },
            missing_right: missing_left[at] == 0,
            left: lefts[at].cast_unsigned() as usize,
            right: rights[at].cast_unsigned() as usize,
            gain: given(&gains, at),
        })
    };
    forest.add(output, scale, count, node, |at| given(&rows, at), control)
}

/// The largest double that is below `threshold` once it is rounded to single precision.
fn cut(threshold: f32) -> f64 {
    let middle = f64::from(threshold.next_down()).midpoint(f64::from(threshold));
    (if (middle as f32) < threshold { middle } else { middle.next_down() }).clamp(f64::MIN, f64::MAX)
}

/// The names of each column's codes, which XGBoost keeps from 3.1 on: whole numbers, or bytes and where each name starts.
fn category_names(categories: Json, width: usize) -> Result<Vec<(usize, Vec<String>)>> {
    let (mut named, mut column, mut count) = (Vec::new(), 0, 0);
    categories.fields(["enc"])?[0].list(|encoded| {
        ensure!(column < width, Corrupt, "there are more lists of category names than columns");
        let mut counted = || count_one(&mut count, limits::CATEGORY_VALUES);
        let [offsets, values] = encoded.fields(["offsets", "values"])?;
        let names = if offsets.is_null() {
            values.list(|value| counted().and_then(|()| value.name()))?
        } else {
            let bytes = values.list(|byte| Ok(byte.number::<i16>()? as u8))?;
            let text = str::from_utf8(&bytes).ok().filter(|text| text.is_ascii());
            let Some(text) = text else {
                fail!(
                    Unsupported,
                    "XGBoost cuts category names short unless they are ASCII; rename them, or train on codes"
                );
            };
            let offsets = offsets.numbers::<usize>()?;
            let is_sound = offsets.is_sorted() && offsets.last().is_none_or(|&end| end <= text.len());
            ensure!(is_sound, Corrupt, "the category names are damaged");
            let name = |&[start, end]: &[usize; 2]| counted().and_then(|()| memory::text(&[&text[start..end]]));
            memory::try_collect(offsets.array_windows().map(name))?
        };
        if !names.is_empty() {
            memory::push(&mut named, (column, names))?;
        }
        column += 1;
        Ok(())
    })?;
    Ok(named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_the_last_double_that_rounds_to_below_the_threshold() {
        for threshold in [0.0, -0.0, 1.0, 1.000_000_1, -59.8, 1e8, f32::MIN_POSITIVE, f32::MAX] {
            assert!((cut(threshold) as f32) < threshold && cut(threshold).next_up() as f32 >= threshold, "{threshold}");
        }
    }
}
