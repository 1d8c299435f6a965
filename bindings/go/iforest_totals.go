package gridlens

// #include <gridlens.h>
import "C"

// VerdictTotals say how many rows got each kind of verdict.
type VerdictTotals struct {
	Anomalies int
	EmptyRows int // The rows that had no value, and so no score.
	// The ordinary rows, and the anomalies, in each hundredth of the score.
	OrdinaryByScore, AnomaliesByScore []uint64
	Blame                             []Blame // One for each column.
}

// A Blame counts the anomalies for which one column is most to blame.
type Blame struct {
	Column               string
	Isolated, OutOfRange int
}

// Totals counts what Judge gave, by score and by the column to blame.
func (f *IForest) Totals(verdicts []Verdict) (VerdictTotals, error) {
	c := begin()
	defer c.end()
	model, total, raw := f.handle.read(c), new(C.gridlens_iforest_total), make([]C.gridlens_iforest_blame, len(f.columns))
	positions := make(map[string]int, len(f.columns))
	for i, name := range f.columns {
		positions[name] = i
	}
	given := each(verdicts, func(v Verdict) C.gridlens_iforest_verdict {
		column, known := positions[v.Column]
		if !known {
			column = -1
		}
		return C.gridlens_iforest_verdict{score: C.double(v.Score), reason: C.uint32_t(v.Reason), column: C.int64_t(column)}
	})
	c.do(func(e errorPointer) status {
		return C.gridlens_iforest_totals(model, first(given), sizeOf(given), bytesOf(first(given)), total, bytesOf(total),
			first(raw), sizeOf(raw), bytesOf(first(raw)), e)
	})
	blame := make([]Blame, len(raw))
	for i, b := range raw {
		blame[i] = Blame{f.columns[i], int(b.isolated), int(b.out_of_range)}
	}
	return result(c, VerdictTotals{
		Anomalies: int(total.anomalies), EmptyRows: int(total.empty_rows), Blame: blame,
		OrdinaryByScore: counts(total.ordinary_by_score[:]), AnomaliesByScore: counts(total.anomalies_by_score[:]),
	})
}
