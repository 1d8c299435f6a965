package gridlens

// #include <gridlens.h>
import "C"

import "context"

// A DiagnoserInfo says what a diagnoser is made of, and what fitting found out.
type DiagnoserInfo struct {
	Preset        Preset
	Threshold     float64
	Trees, Leaves int      // In all stages.
	ClassRows     []uint64 // The training rows of each class.
	Signals       []Signal
	// HeldOut has each stage's scores on the rows that fitting held out; NaN if Rounds was given. The stages are the
	// best boosted model alone, the blend, the stacked trees and the network. The last that it has gives its answers.
	HeldOut []StageScores
	// Folds is what fitting held out together, and FoldUnits counts the groups, runs or rows in its FoldCount folds.
	Folds                Folds
	FoldCount, FoldUnits int
	ClassRuns            []ClassRuns
	FalseFlags           float64 // 0 if it has no unknown flag.
	TrainedBy            Trainer
	UnusedTrees          int // The trees past XGBoost's best_iteration, which importing left out.
}

// ClassRuns say what a class's held-out scores rest on.
type ClassRuns struct {
	Runs int // The runs or groups that hold its rows. With random folds, its rows.
	// RestsOnOneRun says that over two thirds of its rows lie in one of them, so another run may score worse.
	RestsOnOneRun bool
}

// A Trainer is the library that trained a diagnoser.
type Trainer uint32

const (
	TrainedByGridlens Trainer = C.GRIDLENS_TRAINED_BY_GRIDLENS
	TrainedByLightGBM Trainer = C.GRIDLENS_TRAINED_BY_LIGHTGBM
	TrainedByXGBoost  Trainer = C.GRIDLENS_TRAINED_BY_XGBOOST
)

func (t Trainer) String() string { return spell(t, "gridlens", "LightGBM", "XGBoost") }

// A ColumnRole is what a diagnoser makes of a column. Only one straight from fitting says why it left a column out.
type ColumnRole uint32

const (
	ColumnMeasurement ColumnRole = C.GRIDLENS_COLUMN_MEASUREMENT
	ColumnCategory    ColumnRole = C.GRIDLENS_COLUMN_CATEGORY    // It holds what [Diagnoser.Code] gives.
	ColumnIgnored     ColumnRole = C.GRIDLENS_COLUMN_IGNORED     // It is not the diagnoser's, and is never read.
	ColumnRareValues  ColumnRole = C.GRIDLENS_COLUMN_RARE_VALUES // Ignored: its common values cover under half of its rows.
	ColumnGivesLabel  ColumnRole = C.GRIDLENS_COLUMN_GIVES_LABEL // Ignored: it alone gives the label.
)

func (r ColumnRole) String() string {
	return spell(r, "measurement", "category", "ignored", "rare values", "gives the label")
}

// A Signal is one of a diagnoser's columns.
type Signal struct {
	Name       string
	Importance float64 // Its share of the gain of the first stage's splits.
	Typical    float64 // Its median in the healthy training rows, or in all if no class is healthy.
	Role       ColumnRole
	Values     []string // Those that it knows, if it is a category.
}

// StageScores say how well one stage does. With a healthy class and one fault, Precision, Recall and F1 are the
// fault's; otherwise they are the means over the classes that occur.
type StageScores struct {
	Accuracy, Precision, Recall, F1, LogLoss float64
	AccuracyError                            float64 // The standard error on held-out rows; 0 on others.
}

func stageScores(s C.gridlens_diagnoser_scores) StageScores {
	return StageScores{float64(s.accuracy), float64(s.precision), float64(s.recall), float64(s.f1), float64(s.log_loss), float64(s.accuracy_error)}
}

func (d *Diagnoser) info(c *call, model *C.gridlens_diagnoser) (*C.gridlens_diagnoser_info, []uint64) {
	info, classRows := new(C.gridlens_diagnoser_info), make([]uint64, len(d.classes))
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_describe(model, info, bytesOf(info), (*C.uint64_t)(first(classRows)), sizeOf(classRows), e)
	})
	return info, classRows
}

// Describe describes the diagnoser.
func (d *Diagnoser) Describe() (DiagnoserInfo, error) {
	c := begin()
	defer c.end()
	model := d.handle.read(c)
	info, classRows := d.info(c, model)
	scores, raw := make([]C.gridlens_diagnoser_scores, info.stages), make([]C.gridlens_diagnoser_signal, len(d.columns))
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_held_out_scores(model, first(scores), sizeOf(scores), bytesOf(first(scores)), e)
	})
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_signals(model, first(raw), sizeOf(raw), bytesOf(first(raw)), e)
	})
	runs := make([]C.gridlens_diagnoser_runs, len(d.classes))
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_class_runs(model, first(runs), sizeOf(runs), bytesOf(first(runs)), e)
	})
	signals := make([]Signal, len(raw))
	for i, signal := range raw {
		signals[i] = Signal{d.columns[i], float64(signal.importance), float64(signal.typical), ColumnRole(signal.role), c.categoryValues(model, i)}
	}
	return result(c, DiagnoserInfo{
		Preset: Preset(info.preset), Threshold: float64(info.threshold), Trees: int(info.trees), Leaves: int(info.leaves),
		ClassRows: classRows, Signals: signals, HeldOut: each(scores, stageScores),
		Folds: Folds(info.folds), FoldCount: int(info.fold_count), FoldUnits: int(info.fold_units),
		ClassRuns:  each(runs, func(r C.gridlens_diagnoser_runs) ClassRuns { return ClassRuns{int(r.runs), r.rests_on_one_run != 0} }),
		FalseFlags: float64(info.false_flags), TrainedBy: Trainer(info.trained_by), UnusedTrees: int(info.unused_trees),
	})
}

// categoryValues gives none once the call has failed, as the diagnoser may then be closed.
func (c *call) categoryValues(model *C.gridlens_diagnoser, column int) (values []string) {
	for c.err == nil {
		value := C.gridlens_diagnoser_category_value(model, size(column), sizeOf(values))
		if value == nil {
			break
		}
		values = append(values, C.GoString(value))
	}
	return values
}

// A DiagnoserEvaluation says how well a diagnoser does on labelled rows.
type DiagnoserEvaluation struct {
	Stages    []StageScores    // As in [DiagnoserInfo].
	Confusion MatrixOf[uint64] // Of the last stage: a row for each true class, and a column for each verdict.
}

// Evaluate scores the diagnoser on rows whose true classes are labels. A row with nothing in it counts nowhere.
func (d *Diagnoser) Evaluate(ctx context.Context, rows Matrix, labels []int, how ...CallOption) (DiagnoserEvaluation, error) {
	c := begin()
	defer c.end()
	model, n := d.handle.read(c), c.rows("rows", rows)
	truth := c.classes("labels", labels, n)
	info, _ := d.info(c, model)
	scores, confusion := make([]C.gridlens_diagnoser_scores, info.stages), newMatrix[uint64](len(d.classes), len(d.classes))
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_evaluate(model, doubles(rows.Values), size(n), size(rows.Cols), truth, first(scores), sizeOf(scores),
			bytesOf(first(scores)), (*C.uint64_t)(first(confusion.Values)), sizeOf(confusion.Values), control, e)
	})
	return result(c, DiagnoserEvaluation{each(scores, stageScores), confusion})
}
