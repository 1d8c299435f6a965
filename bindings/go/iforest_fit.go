package gridlens

// #include <gridlens.h>
import "C"

import "context"

// IForestOptions say how to fit an isolation forest.
type IForestOptions struct {
	Trees      int // 100 by default.
	SampleRows int // The rows that each tree is grown on; 256 by default. More score several times slower.
	// Contamination is the share of the training rows to call anomalies, up to 0.5. By default the threshold is the
	// score that 1 % of them exceed, kept within 0.5 to 0.8.
	Contamination float64
	Seed          uint64
	// KeepReadings learns from error codes and far values too. By default they are missing.
	KeepReadings bool
}

// FitIForest fits a forest to unlabelled rows. With nil columns, they are named x0, x1 and so on.
func FitIForest(ctx context.Context, rows Matrix, columns []string, options *IForestOptions, how ...CallOption) (*IForest, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_iforest_options)
	c.initialized(C.gridlens_iforest_options_init(raw, bytesOf(raw)))
	c.setCount(&raw.trees, "Trees", o.Trees)
	c.setCount(&raw.sample_rows, "SampleRows", o.SampleRows)
	raw.contamination, raw.seed = C.double(o.Contamination), C.uint64_t(o.Seed)
	raw.keep_readings = flag(o.KeepReadings)

	var out *C.gridlens_iforest
	n, names := c.rows("rows", rows), c.columnNames(columns, rows)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_iforest_fit(doubles(rows.Values), size(n), size(rows.Cols), names, raw, &out, control, e)
	})
	return built(c, out, wrapIForest)
}

// Calibrate makes a forest with the same trees, and with the threshold and ranges that FitIForest would take from rows.
func (f *IForest) Calibrate(ctx context.Context, rows Matrix, contamination float64, how ...CallOption) (*IForest, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_iforest
	model, n := f.handle.read(c), c.rows("rows", rows)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_iforest_calibrate(model, doubles(rows.Values), size(n), size(rows.Cols), C.double(contamination), &out, control, e)
	})
	return built(c, out, wrapIForest)
}

// A Node is one of a tree that was grown elsewhere, as in scikit-learn's tree_.
type Node struct {
	Left, Right int     // Positions within the tree, or -1 at a leaf.
	Column      int     // The column to split by.
	SplitAt     float64 // A value up to this goes left.
	Rows        int     // The training rows that reached the node.
	MissingLeft bool    // A missing value goes left, if the forest has MissingSides.
}

// A GrownForest is a forest that was grown elsewhere.
type GrownForest struct {
	Trees           [][]Node // Each with its root first.
	Columns         []string
	SampleRows      int     // The rows that each tree was grown on.
	Threshold       float64 // A score above this is an anomaly.
	MissingSides    bool    // The nodes say where a missing value goes. Otherwise it follows the larger child.
	SinglePrecision bool    // A value is rounded to float32 before it is compared, as in scikit-learn.
}

// IForestFromTrees takes over a forest that was grown elsewhere. It has no ranges until Calibrate.
func IForestFromTrees(grown GrownForest) (*IForest, error) {
	c := begin()
	defer c.end()
	nodes, _ := joined(grown.Trees, func(tree []Node) []Node { return tree })
	sizes := each(grown.Trees, func(tree []Node) C.int64_t { return C.int64_t(len(tree)) })
	left := each(nodes, func(n Node) C.int64_t { return C.int64_t(n.Left) })
	right := each(nodes, func(n Node) C.int64_t { return C.int64_t(n.Right) })
	column := each(nodes, func(n Node) C.int64_t { return C.int64_t(n.Column) })
	splitAt := each(nodes, func(n Node) float64 { return n.SplitAt })
	rows := each(nodes, func(n Node) C.int64_t { return C.int64_t(n.Rows) })
	var missingLeft []byte
	if grown.MissingSides {
		missingLeft = each(nodes, func(n Node) byte { return byte(flag(n.MissingLeft)) })
	}
	flags := flag(grown.SinglePrecision) * C.GRIDLENS_IFOREST_SINGLE_PRECISION

	var out *C.gridlens_iforest
	names, sampleRows := c.names(grown.Columns), c.count("SampleRows", grown.SampleRows)
	c.do(func(e errorPointer) status {
		return C.gridlens_iforest_from_trees(first(sizes), sizeOf(sizes), first(left), first(right), first(column), doubles(splitAt),
			first(rows), octets(missingLeft), sizeOf(nodes), names, sizeOf(grown.Columns), sampleRows, C.double(grown.Threshold), flags, &out, e)
	})
	return built(c, out, wrapIForest)
}
