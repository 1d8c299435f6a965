package gridlens_test

import (
	"math"
	"testing"

	"gridlens"
)

func TestABoundForestTakesItsColumnsByName(t *testing.T) {
	forest := iforest()
	bound := must(must(must(gridlens.LoadIForest(saved(forest.Save))).Retain()).Bind([]string{"amps", "volts"}))
	same(t, must(bound.Score(ctx, gridlens.Row(16, 230))), must(forest.Score(ctx, gridlens.Row(230, 16))))
	near(t, must(bound.Ranges())[1].Least, 227, 2)
	near(t, must(bound.Ranges())[1].Most, 263, 2)

	rows := gridlens.Matrix{Values: []float64{16, 230, nan, nan, 900, 230}, Cols: 2}
	var said []any
	for _, verdict := range must(bound.Judge(ctx, rows)) {
		said = append(said, verdict.Anomaly, verdict.Reason, verdict.Column)
	}
	same(t, said, []any{false, gridlens.VerdictOrdinary, "", false, gridlens.VerdictEmpty, "", true, gridlens.VerdictOutOfRange, "amps"})
	same(t, must(bound.Explain(ctx, rows)).Row(2), "[1 0]")
}

func TestAForestIgnoresOtherColumnsAndCountsItsVerdicts(t *testing.T) {
	forest := must(iforest().Bind([]string{"", "Amps (A)", "", "volts"}))
	rows := gridlens.Matrix{Values: []float64{math.Inf(1), 16, 0, 230, 1, nan, 2, nan, nan, 900, 0, 230}, Cols: 4}
	verdicts := must(forest.Judge(ctx, rows))
	same(t, verdicts[0].Score, must(iforest().Score(ctx, gridlens.Row(230, 16)))[0])
	totals := must(forest.Totals(verdicts))
	same(t, []any{totals.Anomalies, totals.EmptyRows}, "[1 1]")
	same(t, totals.Blame[1], gridlens.Blame{Column: "Amps (A)", OutOfRange: 1})
	same(t, totals.OrdinaryByScore[int(100*verdicts[0].Score)], "1")
}

func TestContaminationIsTheShareAboveTheThreshold(t *testing.T) {
	rows := chargers(400).Rows
	fitted := must(gridlens.FitIForest(ctx, rows, nil, &gridlens.IForestOptions{Trees: 20, SampleRows: 64, Contamination: 0.1}))
	for want, forest := range map[float64]*gridlens.IForest{40: fitted, 100: must(fitted.Calibrate(ctx, rows, 0.25))} {
		above := 0.0
		for _, score := range must(forest.Score(ctx, rows)) {
			if score > forest.Threshold() {
				above++
			}
		}
		near(t, above, want, 1)
	}
	same(t, fitted.Columns(), "[x0 x1]")
}

func TestATreeFromElsewhereScoresAsByHand(t *testing.T) {
	// Of three rows, one is alone at depth 1. The other two share a leaf, which counts as one step more.
	tree := []gridlens.Node{{Left: 1, Right: 2, SplitAt: 5, Rows: 3, MissingLeft: true}, {Left: -1, Right: -1, Rows: 1}, {Left: -1, Right: -1, Rows: 2}}
	meanDepth := 2*(math.Log(2)+0.5772156649015329) - 2*2.0/3
	forest := must(gridlens.IForestFromTrees(gridlens.GrownForest{
		Trees: [][]gridlens.Node{tree}, Columns: []string{"volts", "amps"}, SampleRows: 3, Threshold: 0.5, MissingSides: true, SinglePrecision: true,
	}))
	scores := must(forest.Score(ctx, gridlens.Matrix{Values: []float64{5 + 1e-9, 0, 6, 0, nan, 0}, Cols: 2}))
	for i, depth := range []float64{1, 2, 1} {
		near(t, scores[i], math.Exp2(-depth/meanDepth), 1e-6)
	}
}

func TestABoundDiagnoserGivesItsClassesByName(t *testing.T) {
	loaded := must(must(gridlens.LoadDiagnoser(saved(diagnoser().Save))).Retain())
	model := must(loaded.Bind([]string{"amps", "volts"}, []string{"surge", "fine"}))
	same(t, []any{model.Columns(), model.Classes(), model.HealthyClass()}, "[[amps volts] [surge fine] 1]")

	rows := gridlens.Matrix{Values: []float64{16, 260, 16, 230, nan, nan}, Cols: 2}
	p := must(model.Predict(ctx, rows))
	verdicts := must(model.Decide(p))
	same(t, verdicts, []int{0, 1, gridlens.NoClass})
	near(t, must(model.Explain(ctx, rows, verdicts)).Row(0)[1], p.Row(0)[0]-p.Row(1)[0], 0.02)
	same(t, must(must(model.WithThreshold(0.2)).Decide(gridlens.Row(0.3, 0.7))), []int{0})
}

func TestADiagnoserDescribesAndEvaluatesItself(t *testing.T) {
	model, test := diagnoser(), chargers(8)
	info := must(model.Describe())
	same(t, []any{info.Preset, info.Trees, info.ClassRows, len(info.HeldOut), info.Signals[0].Name}, "[single 40 [300 100] 1 volts]")
	near(t, info.Signals[0].Importance, 1, 0.05)
	near(t, info.Signals[0].Typical, 230, 0.3)

	test.Labels[0] = 1 // A surge that its signals do not show.
	evaluation := must(model.Evaluate(ctx, test.Rows, test.Labels))
	same(t, evaluation.Confusion.Values, "[5 0 1 2]")
	scores := evaluation.Stages[0]
	same(t, []float64{scores.Accuracy, scores.Precision, scores.Recall}, []float64{7.0 / 8, 1, 2.0 / 3})
}

func TestADiagnoserGivesEachClassItsFiguresAndCurve(t *testing.T) {
	model := must(diagnoser().Bind([]string{"tag", "volts", "amps"}, nil))
	rows := gridlens.Matrix{Values: []float64{math.Inf(1), 260, 16, nan, 230, 16, 7, 230, 16}, Cols: 3}
	found := must(model.EvaluateDetails(ctx, rows, []int{1, 0, 1}))
	surge := found.Classes[1]
	same(t, []any{found.Confusion.Values, found.Stages[0].Recall}, "[[1 0 1 1] 0.5]")
	same(t, []any{surge.Class, surge.Rows, surge.Verdicts, surge.Precision, surge.Curve[0].Recall}, "[surge 2 1 1 0.5]")
	same(t, []any{found.Thresholds[1].Recall, found.Calibration[0].Rows, found.Calibration[0].Observed}, "[1 2 0.5]")

	fitted := must(gridlens.FitDiagnoser(ctx, chargers(200), &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle}))
	heldOut := must(must(fitted.Retain()).HeldOutDetails())
	same(t, []int{heldOut.Classes[0].Rows, heldOut.Classes[1].Rows}, "[150 50]")
	same(t, heldOut.Stages, must(fitted.Describe()).HeldOut)
}

func TestRowsOfWeightZeroAreLeftOut(t *testing.T) {
	data := chargers(400)
	data.Weights = make([]float64, 400)
	for i := range data.Weights[:200] {
		data.Weights[i] = 1
	}
	model := must(gridlens.FitDiagnoser(ctx, data, &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, Rounds: 2}))
	same(t, must(model.Describe()).ClassRows, "[150 50]")
}
