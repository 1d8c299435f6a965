use gridlens::Control;
use gridlens::anomaly::{Model, TreeArrays};
use ndarray::array;

/// Four rows: the root sends one of them right, and its left child splits the rest two to one.
const ONE_TREE: TreeArrays = TreeArrays {
    tree_sizes: &[5],
    left: &[1, 2, -1, -1, -1],
    right: &[4, 3, -1, -1, -1],
    column: &[0, 1, -2, -2, -2],
    threshold: &[10.0, 0.5, -2.0, -2.0, -2.0],
    rows: &[4, 3, 2, 1, 1],
    missing_left: &[],
    sample_rows: 4,
    single_precision: false,
};

#[test]
fn given_trees_score_as_by_hand() {
    let model = Model::from_trees(ONE_TREE, &["a", "b"], 0.6).unwrap();
    let rows = array![[11.0, 0.0], [10.0, 1.0], [0.0, 0.5], [f64::NAN, 0.0]];
    // c(4) = 2 (ln 3 + 0.5772) − 1.5; the last two rows end in the leaf of two, at 2 + c(2).
    for (score, length) in model.score(rows.view(), Control::NONE).unwrap().into_iter().zip([1.0, 2.0, 3.0, 3.0]) {
        assert!((score - libm::exp2(-length / 1.851_655_907)).abs() < 1e-9);
    }
}

#[test]
fn single_precision_rounds_a_value_before_it_is_compared() {
    let score = |single_precision| {
        let model = Model::from_trees(TreeArrays { single_precision, ..ONE_TREE }, &["a", "b"], 0.6).unwrap();
        model.score(array![[10.0 + 1e-9, 0.0], [10.0, 0.0]].view(), Control::NONE).unwrap()
    };
    assert_eq!(score(true)[0], score(true)[1]);
    assert!(score(false)[0] > score(false)[1]);
}

#[test]
fn arrays_that_are_no_tree_are_refused_by_tree_and_node() {
    let broken = [
        (TreeArrays { left: &[1, 0, -1, -1, -1], ..ONE_TREE }, "tree 0: node 1 has a child"),
        (TreeArrays { right: &[9, 3, -1, -1, -1], ..ONE_TREE }, "tree 0: node 0 has a child"),
        (TreeArrays { left: &[1, -1, -1, -1, -1], right: &[4, -1, -1, -1, -1], ..ONE_TREE }, "node 2 has no parent"),
        (TreeArrays { column: &[0, 2, 0, 0, 0], ..ONE_TREE }, "node 1 tests column 2 of 2"),
        (TreeArrays { threshold: &[f64::NAN; 5], ..ONE_TREE }, "node 0 has no threshold"),
        (TreeArrays { rows: &[4, 3, -2, 1, 1], ..ONE_TREE }, "node 2 holds no rows"),
        (TreeArrays { tree_sizes: &[5, 1], ..ONE_TREE }, "tree 1 has 1 nodes"),
        (TreeArrays { rows: &[4], ..ONE_TREE }, "differ in length"),
    ];
    for (trees, cause) in broken {
        let error = Model::from_trees(trees, &["a", "b"], 0.6).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
