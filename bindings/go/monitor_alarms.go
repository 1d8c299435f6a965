package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"time"
)

// rawVerdicts turns verdicts back into those of the library, which numbers the tags.
func (m *Monitor) rawVerdicts(c *call, verdicts []MonitorVerdict) []C.gridlens_monitor_verdict {
	m.handle.read(c)
	columns := map[string]C.int64_t{}
	for column, name := range m.columns {
		columns[name] = C.int64_t(column)
	}
	columns[""] = -1
	return each(verdicts, func(v MonitorVerdict) C.gridlens_monitor_verdict {
		tag, known := columns[v.Tag]
		if !known {
			c.fail(ErrInvalidArgument, "a verdict blames %q, which is not one of the monitor's tags", v.Tag)
		}
		return C.gridlens_monitor_verdict{score: C.double(v.Score), tag: tag, alarm: flag(v.Alarm), reason: C.uint32_t(v.Reason)}
	})
}

// An Alarm is an unbroken stretch of rows with the alarm on.
type Alarm struct {
	FirstRow, LastRow int
	Peak              float64     // Its highest score.
	Tags              []string    // Up to three, the most often blamed first.
	Reason            AlarmReason // The one most often given for the first of them.
	Open              bool        // It was still on at the last row.
}

// Alarms groups this monitor's verdicts into alarms.
func (m *Monitor) Alarms(ctx context.Context, verdicts []MonitorVerdict, how ...CallOption) ([]Alarm, error) {
	c := begin()
	defer c.end()
	var n size
	var found []C.gridlens_monitor_alarm
	raw := m.rawVerdicts(c, verdicts)
	find := func(control controlPointer, e errorPointer) status {
		return C.gridlens_monitor_alarms(first(raw), sizeOf(raw), bytesOf(first(raw)), first(found), sizeOf(found), bytesOf(first(found)), &n, control, e)
	}
	c.run(ctx, nil, find)
	found = make([]C.gridlens_monitor_alarm, n)
	if err := c.run(ctx, how, find); err != nil {
		return nil, err
	}
	return each(found, func(a C.gridlens_monitor_alarm) Alarm {
		return Alarm{int(a.first_row), int(a.last_row), float64(a.peak), m.named(a.tags[:]), AlarmReason(a.reason), a.open != 0}
	}), nil
}

// An Incident is a span in which something is known to be wrong. It includes both of its ends.
type Incident struct{ From, To time.Time }

// An IncidentOutcome is what the monitor made of one incident.
type IncidentOutcome struct {
	Rows, AlarmRows int           // The rows in its span, and those of them in alarm.
	Caught          bool          // An alarm starts in it. One that was already on does not count.
	Delay           time.Duration // From its start to that alarm.
	Peak            float64       // The highest score of its rows; NaN with none.
	Tags            []string      // Up to three, the most often blamed first.
	Reason          AlarmReason   // The one most often given for the first of them.
}

// A MonitorEvaluation says how well a monitor did on one run. Rows outside every incident are healthy.
type MonitorEvaluation struct {
	AUC            float64 // The chance that a row in an incident scores higher than a healthy one.
	Caught         int     // The incidents in which an alarm starts.
	FalseAlarms    int     // The alarms that start on a healthy row.
	FalseAlarmRate float64 // The same for each 1,000 healthy rows.
	HealthyRows    int
	Covered        float64 // The share of the rows in incidents that are in alarm.
	Standing       float64 // The share of the healthy rows that are in alarm.
	Outcomes       []IncidentOutcome
}

// Evaluate holds this monitor's verdicts on rows at these times against known incidents.
func (m *Monitor) Evaluate(ctx context.Context, times []time.Time, verdicts []MonitorVerdict, incidents []Incident, how ...CallOption) (MonitorEvaluation, error) {
	c := begin()
	defer c.end()
	raw := m.rawVerdicts(c, verdicts)
	c.length("times", len(times), len(verdicts))
	timesMs := c.instants(times)
	from := c.instants(each(incidents, func(incident Incident) time.Time { return incident.From }))
	to := c.instants(each(incidents, func(incident Incident) time.Time { return incident.To }))
	all, outcomes := new(C.gridlens_monitor_evaluation), make([]C.gridlens_monitor_outcome, len(incidents))
	if err := c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_monitor_evaluate(timesMs, first(raw), sizeOf(raw), bytesOf(first(raw)), from, to, sizeOf(incidents),
			all, bytesOf(all), first(outcomes), sizeOf(outcomes), bytesOf(first(outcomes)), control, e)
	}); err != nil {
		return MonitorEvaluation{}, err
	}
	return MonitorEvaluation{
		AUC: float64(all.auc), Caught: int(all.caught), FalseAlarms: int(all.false_alarms), FalseAlarmRate: float64(all.false_alarm_rate),
		HealthyRows: int(all.healthy_rows), Covered: float64(all.covered), Standing: float64(all.standing),
		Outcomes: each(outcomes, func(o C.gridlens_monitor_outcome) IncidentOutcome {
			outcome := IncidentOutcome{
				Rows: int(o.rows), AlarmRows: int(o.alarm_rows), Caught: o.caught != 0,
				Peak: float64(o.peak), Tags: m.named(o.tags[:]), Reason: AlarmReason(o.reason),
			}
			if outcome.Caught {
				outcome.Delay = time.Duration(o.delay_ms) * time.Millisecond
			}
			return outcome
		}),
	}, nil
}
