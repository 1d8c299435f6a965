package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"io"
)

// An IForest is an isolation forest, which scores rows of any features by how strange they are.
type IForest struct {
	handle     handle[*C.gridlens_iforest]
	columns    []string
	threshold  float64
	impossible int
}

func wrapIForest(model *C.gridlens_iforest) *IForest {
	return &IForest{
		columns:    namesOf(C.gridlens_iforest_column_count(model), func(i size) *C.char { return C.gridlens_iforest_column_name(model, i) }),
		threshold:  float64(C.gridlens_iforest_threshold(model)),
		impossible: int(C.gridlens_iforest_impossible_count(model)),
		handle:     own(model, func(p *C.gridlens_iforest) { C.gridlens_iforest_free(p) }),
	}
}

// LoadIForest reads a forest that Save or the tool wrote.
func LoadIForest(r io.Reader) (*IForest, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_iforest
	stored := c.readAll(r)
	c.do(func(e errorPointer) status {
		return C.gridlens_iforest_load(octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, wrapIForest)
}

// Save writes the forest.
func (f *IForest) Save(w io.Writer) error {
	return save(w, f.handle, func(model *C.gridlens_iforest, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_iforest_save(model, out, e)
	})
}

// Bind makes a forest for rows with these columns. It is an error if one of the forest's own is missing. Any others are
// ignored, whatever they hold.
func (f *IForest) Bind(columns []string) (*IForest, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_iforest
	model, names := f.handle.read(c), c.names(columns)
	c.do(func(e errorPointer) status {
		return C.gridlens_iforest_bind(model, names, sizeOf(columns), &out, e)
	})
	return built(c, out, wrapIForest)
}

// Retain gives another reference to the forest, which has its own Close.
func (f *IForest) Retain() (*IForest, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_iforest
	model := f.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_iforest_retain(model, &out, e) })
	return built(c, out, wrapIForest)
}

// Close ends this reference to the forest.
func (f *IForest) Close() error { return f.handle.close() }

// Columns names the columns, in the order in which the forest takes them.
func (f *IForest) Columns() []string { return clone(f.columns) }

// Threshold is the score above which a row is an anomaly.
func (f *IForest) Threshold() float64 { return f.threshold }

// ImpossibleReadings counts the values that FitIForest or Calibrate left out. It is 0 for a forest that was loaded.
func (f *IForest) ImpossibleReadings() int { return f.impossible }

// A Range is the least and the most that a column was in training, a few absurd values aside; NaN if it had no value.
type Range struct{ Least, Most float64 }

// Ranges gives each column's range.
func (f *IForest) Ranges() ([]Range, error) {
	c := begin()
	defer c.end()
	model, ends := f.handle.read(c), make([]float64, 2*len(f.columns))
	c.do(func(e errorPointer) status {
		return C.gridlens_iforest_ranges(model, doubles(ends), sizeOf(ends), e)
	})
	ranges := make([]Range, len(f.columns))
	for i := range ranges {
		ranges[i] = Range{ends[2*i], ends[2*i+1]}
	}
	return result(c, ranges)
}

// Score scores rows from 0 to 1. Larger is stranger, and 0.5 or less is ordinary.
func (f *IForest) Score(ctx context.Context, rows Matrix, how ...CallOption) ([]float64, error) {
	scores := make([]float64, rows.Rows())
	if err := f.ScoreInto(ctx, scores, rows, how...); err != nil {
		return nil, err
	}
	return scores, nil
}

// ScoreInto is Score into the caller's slice, which has an element for each row.
func (f *IForest) ScoreInto(ctx context.Context, scores []float64, rows Matrix, how ...CallOption) error {
	c := begin()
	defer c.end()
	model := f.handle.read(c)
	c.length("scores", len(scores), c.rows("rows", rows))
	return c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_iforest_score(model, doubles(rows.Values), sizeOf(scores), size(rows.Cols), doubles(scores), sizeOf(scores), control, e)
	})
}

// A VerdictReason says why a row is an anomaly or not.
type VerdictReason uint32

const (
	VerdictOrdinary   VerdictReason = C.GRIDLENS_IFOREST_REASON_ORDINARY     // It is no anomaly.
	VerdictEmpty      VerdictReason = C.GRIDLENS_IFOREST_REASON_EMPTY        // Every value is missing, so there is no verdict.
	VerdictIsolated   VerdictReason = C.GRIDLENS_IFOREST_REASON_ISOLATED     // The score is above the threshold.
	VerdictOutOfRange VerdictReason = C.GRIDLENS_IFOREST_REASON_OUT_OF_RANGE // A value lies over a whole range outside its range.
)

func (r VerdictReason) String() string {
	return spell(r, "ordinary", "empty", "isolated", "out of range")
}

// A Verdict is what a forest says of a row.
type Verdict struct {
	Score   float64
	Anomaly bool
	Reason  VerdictReason
	Column  string // For an anomaly, the column that is most to blame.
}

// Judge says which rows are anomalies, and why. Raise alarms by this and not by the score alone: trees cannot tell an
// absurd value from the largest that they saw.
func (f *IForest) Judge(ctx context.Context, rows Matrix, how ...CallOption) ([]Verdict, error) {
	c := begin()
	defer c.end()
	model, raw := f.handle.read(c), make([]C.gridlens_iforest_verdict, c.rows("rows", rows))
	if err := c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_iforest_judge(model, doubles(rows.Values), sizeOf(raw), size(rows.Cols), first(raw), sizeOf(raw), bytesOf(first(raw)), control, e)
	}); err != nil {
		return nil, err
	}
	return each(raw, func(v C.gridlens_iforest_verdict) Verdict {
		verdict := Verdict{Score: float64(v.score), Anomaly: v.anomaly != 0, Reason: VerdictReason(v.reason)}
		if v.column >= 0 {
			verdict.Column = f.columns[v.column]
		}
		return verdict
	}), nil
}

// Explain gives each column's share in isolating each row. A row's shares add up to 1, or are all 0 when nothing sets
// it apart.
func (f *IForest) Explain(ctx context.Context, rows Matrix, how ...CallOption) (Matrix, error) {
	c := begin()
	defer c.end()
	model, n := f.handle.read(c), c.rows("rows", rows)
	shares := newMatrix[float64](n, rows.Cols)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_iforest_explain(model, doubles(rows.Values), size(n), size(rows.Cols), doubles(shares.Values), sizeOf(shares.Values), control, e)
	})
	return result(c, shares)
}
