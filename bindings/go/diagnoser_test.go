package gridlens_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"gridlens"
)

func TestADiagnoserHoldsOutGroupsOrRunsAndLearnsACategory(t *testing.T) {
	data := chargers(400)
	data.Categories = map[int][]string{1: {"v1", "v2", "v3"}}
	for i := range data.Labels {
		data.Rows.Row(i)[1] = float64(i % 3)
		data.Times = append(data.Times, time.Unix(int64(i/50*86400+i), 0))
	}
	options := &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, FalseFlags: 0.05}
	model := must(gridlens.FitDiagnoser(ctx, data, options))
	info := must(model.Describe())
	same(t, []any{info.Folds, info.FoldUnits, info.ClassRuns, info.FalseFlags}, "[time 16 [{Runs:8 RestsOnOneRun:false} {Runs:8 RestsOnOneRun:false}] 0.05]")
	same(t, []any{info.Signals[1].Role, info.Signals[1].Values}, "[category [v1 v2 v3]]")
	same(t, []float64{must(model.Code(1, "V3")), must(model.Code(1, "v4"))}, "[2 NaN]")

	rows := gridlens.Matrix{Values: []float64{230, 0, 100, 0, nan, 0}, Cols: 2}
	found := must(model.Strangeness(ctx, rows, must(model.Predict(ctx, rows))))
	same(t, []bool{found[0] < 1, found[1] > 1, math.IsNaN(found[2])}, "[true true true]")

	data.Groups = make([]int64, 400)
	info = must(must(gridlens.FitDiagnoser(ctx, data, &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, NoFlag: true})).Describe())
	same(t, []any{info.Folds, info.ClassRuns[0], info.FalseFlags}, "[group {Runs:1 RestsOnOneRun:true} 0]")
	data.Categories[2] = []string{"v1"}
	same(t, errors.Is(errorOf(gridlens.FitDiagnoser(ctx, data, options)), gridlens.ErrInvalidArgument), true)
}

func TestADiagnoserIsImportedFromLightGBM(t *testing.T) {
	const text = "tree\nversion=v4\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=binary\nfeature_names=x\n" +
		"Tree=0\nnum_leaves=2\nsplit_feature=0\nthreshold=30\ndecision_type=2\nleft_child=-1\nright_child=-2\n" +
		"leaf_value=0 9\nend of trees\nend of parameters\n"
	options := &gridlens.ImportOptions{Columns: []string{"heat"}, Classes: []string{"sound", "worn"}, HealthyClass: "sound"}
	model := must(gridlens.ImportDiagnoser(ctx, strings.NewReader(text), options))
	same(t, []any{model.Columns(), model.HealthyClass(), must(model.Describe()).TrainedBy}, "[[heat] 0 LightGBM]")
	near(t, must(model.Predict(ctx, gridlens.Row(31))).Values[1], 1/(1+math.Exp(-9)), 1e-9)
	other := strings.NewReader(strings.Replace(text, "binary", "regression", 1))
	same(t, errors.Is(errorOf(gridlens.ImportDiagnoser(ctx, other, nil)), gridlens.ErrUnsupported), true)
}
