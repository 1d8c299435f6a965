package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"time"
)

// An AlarmReason says why an alarm is on.
type AlarmReason uint32

const (
	AlarmNone       AlarmReason = C.GRIDLENS_MONITOR_REASON_ORDINARY    // No alarm is on.
	AlarmNoReadings AlarmReason = C.GRIDLENS_MONITOR_REASON_EMPTY       // No alarm is on, and the row has no reading.
	AlarmErrorCode  AlarmReason = C.GRIDLENS_MONITOR_REASON_ERROR_CODE  // The tag sent an error code.
	AlarmFrozen     AlarmReason = C.GRIDLENS_MONITOR_REASON_FROZEN      // It has repeated its reading for far too long.
	AlarmStrayed    AlarmReason = C.GRIDLENS_MONITOR_REASON_STRAYED     // It has gone further than its drift explains.
	AlarmTooHigh    AlarmReason = C.GRIDLENS_MONITOR_REASON_TOO_HIGH    // It is higher than usual.
	AlarmTooLow     AlarmReason = C.GRIDLENS_MONITOR_REASON_TOO_LOW     // It is lower than usual.
	AlarmOutOfLine  AlarmReason = C.GRIDLENS_MONITOR_REASON_OUT_OF_LINE // It does not agree with the others.
	AlarmJumped     AlarmReason = C.GRIDLENS_MONITOR_REASON_JUMPED      // It changed more suddenly than its forecast allows.
	AlarmRestless   AlarmReason = C.GRIDLENS_MONITOR_REASON_RESTLESS    // It keeps missing its forecast.
	AlarmUnusual    AlarmReason = C.GRIDLENS_MONITOR_REASON_UNUSUAL     // No one tag is far out, but together they are unusual.
)

// String is a few words that follow the tag's name well. They are empty for AlarmNone.
func (r AlarmReason) String() string {
	return C.GoString(C.gridlens_monitor_reason_text(C.uint32_t(r)))
}

// A MonitorVerdict is what a monitor says of a row.
type MonitorVerdict struct {
	Score   float64 // Larger is stranger, and 1 is the threshold. It is NaN for a row with no reading.
	Alarm   bool
	Started bool // This is the first row of an alarm.
	Ended   bool // This is the first row after one.
	Reason  AlarmReason
	Tag     string // The tag that is most to blame or, between the alarms of a series, furthest out.
	// Expected is what the other tags suggest that it should read; NaN with no such tag or no reading.
	Expected float64
}

func verdictOf(raw *C.gridlens_monitor_verdict, columns []string) MonitorVerdict {
	verdict := MonitorVerdict{
		Score: float64(raw.score), Alarm: raw.alarm != 0, Reason: AlarmReason(raw.reason), Expected: float64(raw.expected),
		Started: raw.change == C.GRIDLENS_MONITOR_CHANGE_STARTED, Ended: raw.change == C.GRIDLENS_MONITOR_CHANGE_ENDED,
	}
	if raw.tag >= 0 {
		verdict.Tag = columns[raw.tag]
	}
	return verdict
}

func (m *Monitor) verdicts(raw []C.gridlens_monitor_verdict) []MonitorVerdict {
	return each(raw, func(v C.gridlens_monitor_verdict) MonitorVerdict { return verdictOf(&v, m.columns) })
}

// Run gives the verdict on each row, as a new stream would. A monitor of independent rows needs no times.
func (m *Monitor) Run(ctx context.Context, times []time.Time, rows Matrix, how ...CallOption) ([]MonitorVerdict, error) {
	c := begin()
	defer c.end()
	model, raw := m.handle.read(c), make([]C.gridlens_monitor_verdict, c.rows("rows", rows))
	timesMs := c.rowTimes(times, len(raw))
	if err := c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_monitor_run(model, timesMs, doubles(rows.Values), sizeOf(raw), size(rows.Cols), first(raw), sizeOf(raw), bytesOf(first(raw)), control, e)
	}); err != nil {
		return nil, err
	}
	return m.verdicts(raw), nil
}

// A Plant is one plant's rows, with the monitor that judges them.
type Plant struct {
	Monitor *Monitor
	Times   []time.Time // A monitor of independent rows needs none.
	Rows    Matrix
}

// RunPlants runs many plants side by side, each as [Monitor.Run] would alone. Give it [Threads].
func RunPlants(ctx context.Context, plants []Plant, how ...CallOption) ([][]MonitorVerdict, error) {
	c := begin()
	defer c.end()
	var timesMs []C.int64_t
	models, lengths := make([]*C.gridlens_monitor, len(plants)), make([]size, len(plants))
	for i, plant := range plants {
		if c.require(plant.Monitor != nil, "plant %d has no monitor", i); c.err != nil {
			return nil, c.err
		}
		n, about := c.rowsOf("a plant's rows", plant.Rows, len(plant.Monitor.columns)), new(C.gridlens_monitor_description)
		models[i], lengths[i] = plant.Monitor.handle.read(c), size(n)
		c.do(func(e errorPointer) status { return C.gridlens_monitor_describe(models[i], about, bytesOf(about), e) })
		if about.step_ms == 0 {
			timesMs = append(timesMs, make([]C.int64_t, n)...)
			continue
		}
		c.length("a plant's times", len(plant.Times), n)
		for _, at := range plant.Times {
			timesMs = append(timesMs, c.instant("a time", at))
		}
	}
	values, _ := joined(plants, func(plant Plant) []float64 { return plant.Rows.Values })
	raw := make([]C.gridlens_monitor_verdict, len(timesMs))
	if err := c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_monitor_run_fleet(first(models), first(lengths), sizeOf(plants), first(timesMs), sizeOf(timesMs),
			doubles(values), sizeOf(values), first(raw), sizeOf(raw), bytesOf(first(raw)), control, e)
	}); err != nil {
		return nil, err
	}
	verdicts := make([][]MonitorVerdict, len(plants))
	for i, plant := range plants {
		verdicts[i], raw = plant.Monitor.verdicts(raw[:lengths[i]]), raw[lengths[i]:]
	}
	return verdicts, nil
}
