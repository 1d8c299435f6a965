package gridlens

// #include <gridlens.h>
import "C"

import "context"

// DiagnoserDetails are a [DiagnoserEvaluation] with each class's figures and the curves of a report.
type DiagnoserDetails struct {
	DiagnoserEvaluation
	Classes []ClassScores
	// Thresholds says what each Threshold of [DiagnoserOptions] would bring in telling any fault from health, from the
	// highest down. It is empty if no class is healthy.
	Thresholds  []OperatingPoint
	Calibration []CalibrationBand // The tenths of probability that hold any forecasts, rising.
}

// ClassScores are the figures of one class against the rest. A share of no rows is 0.
type ClassScores struct {
	Class                 string
	Rows, Verdicts        int // The rows that are of the class, and those that were given it.
	Precision, Recall, F1 float64
	Curve                 []OperatingPoint // Precision against recall, from the highest threshold down.
}

// An OperatingPoint says what raising an alarm from the probability Threshold on would bring.
type OperatingPoint struct{ Threshold, Precision, Recall float64 }

// A CalibrationBand holds the forecasts of a fault that lie in one tenth of probability.
type CalibrationBand struct {
	Rows     int     // Each row gives a forecast for each class but the healthy one.
	Stated   float64 // Their mean probability.
	Observed float64 // The share of them that came true.
	Margin   float64 // How far from Stated chance alone may put Observed: two standard errors.
}

// EvaluateDetails is Evaluate with more results.
func (d *Diagnoser) EvaluateDetails(ctx context.Context, rows Matrix, labels []int, how ...CallOption) (DiagnoserDetails, error) {
	c := begin()
	defer c.end()
	var record *C.gridlens_diagnoser_evaluation
	model, n := d.handle.read(c), c.rows("rows", rows)
	truth := c.classes("labels", labels, n)
	// This runs even if a Progress function panics after the library has made the record.
	defer func() { C.gridlens_diagnoser_evaluation_free(record) }()
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_evaluate_details(model, doubles(rows.Values), size(n), size(rows.Cols), truth, &record, control, e)
	})
	return d.details(c, record)
}

// HeldOutDetails gives the same on the training rows that fitting held out. Only a diagnoser straight from
// [FitDiagnoser], or retained from one, has them.
func (d *Diagnoser) HeldOutDetails() (DiagnoserDetails, error) {
	c := begin()
	defer c.end()
	var record *C.gridlens_diagnoser_evaluation
	model := d.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_diagnoser_held_out_details(model, &record, e) })
	defer C.gridlens_diagnoser_evaluation_free(record)
	return d.details(c, record)
}

func (d *Diagnoser) details(c *call, record *C.gridlens_diagnoser_evaluation) (DiagnoserDetails, error) {
	curve := func(class int) []OperatingPoint {
		raw := list(c, func(points *C.gridlens_diagnoser_operating_point, room size, n *size, e errorPointer) status {
			return C.gridlens_diagnoser_evaluation_curve(record, C.int32_t(class), points, room, bytesOf(points), n, e)
		})
		return each(raw, func(p C.gridlens_diagnoser_operating_point) OperatingPoint {
			return OperatingPoint{float64(p.threshold), float64(p.precision), float64(p.recall)}
		})
	}
	stages := list(c, func(scores *C.gridlens_diagnoser_scores, room size, n *size, e errorPointer) status {
		return C.gridlens_diagnoser_evaluation_stages(record, scores, room, bytesOf(scores), n, e)
	})
	classes := list(c, func(classes *C.gridlens_diagnoser_class_scores, room size, n *size, e errorPointer) status {
		return C.gridlens_diagnoser_evaluation_classes(record, classes, room, bytesOf(classes), n, e)
	})
	bands := list(c, func(bands *C.gridlens_diagnoser_calibration_band, room size, n *size, e errorPointer) status {
		return C.gridlens_diagnoser_evaluation_calibration(record, bands, room, bytesOf(bands), n, e)
	})
	confusion := newMatrix[uint64](len(d.classes), len(d.classes))
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_evaluation_confusion(record, (*C.uint64_t)(first(confusion.Values)), sizeOf(confusion.Values), e)
	})

	found := DiagnoserDetails{DiagnoserEvaluation: DiagnoserEvaluation{each(stages, stageScores), confusion}, Thresholds: curve(C.GRIDLENS_ANY_FAULT)}
	for i, s := range classes {
		found.Classes = append(found.Classes, ClassScores{
			Class: d.classes[i], Rows: int(s.rows), Verdicts: int(s.verdicts), Precision: float64(s.precision),
			Recall: float64(s.recall), F1: float64(s.f1), Curve: curve(i),
		})
	}
	found.Calibration = each(bands, func(b C.gridlens_diagnoser_calibration_band) CalibrationBand {
		return CalibrationBand{int(b.rows), float64(b.stated), float64(b.observed), float64(b.margin)}
	})
	return result(c, found)
}
