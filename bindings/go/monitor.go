package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"io"
	"time"
)

// A Monitor knows what healthy operation of one plant looks like, and raises few, explained alarms on its telemetry.
// A tag is one measured signal, and a column of the rows.
type Monitor struct {
	handle  handle[*C.gridlens_monitor]
	columns []string
}

func wrapMonitor(model *C.gridlens_monitor) *Monitor {
	return &Monitor{
		columns: namesOf(C.gridlens_monitor_column_count(model), func(i size) *C.char { return C.gridlens_monitor_column_name(model, i) }),
		handle:  own(model, func(p *C.gridlens_monitor) { C.gridlens_monitor_free(p) }),
	}
}

// MonitorOptions say how to fit a monitor.
type MonitorOptions struct {
	// FalseAlarms is the budget: the false alarms that 1,000 healthy rows may raise. It is 1 by default.
	FalseAlarms float64
	// FalseAlarmsPerDay gives the budget in time instead.
	FalseAlarmsPerDay float64
	// An alarm starts when the score has been over 1 for OnDelayRows, 3 by default, or at once over 3. It ends when the
	// score has been under 0.8 for OffDelayRows, 6 by default.
	OnDelayRows, OffDelayRows int
	// OnDelay and OffDelay give them in time instead, at the history's usual step.
	OnDelay, OffDelay time.Duration
	Seed              uint64
	// KeepReadings takes error codes and far values for real readings.
	KeepReadings bool
	// Linear keeps every relation linear. By default a tag gets a curve where that predicts it clearly better.
	Linear bool
}

// FitMonitor learns from a healthy history. With times, which must be in order, the rows are a series. With nil they
// are independent. With nil columns, the tags are named x0, x1 and so on.
func FitMonitor(ctx context.Context, times []time.Time, rows Matrix, columns []string, options *MonitorOptions, how ...CallOption) (*Monitor, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_monitor_options)
	c.initialized(C.gridlens_monitor_options_init(raw, bytesOf(raw)))
	if o.FalseAlarms != 0 {
		raw.false_alarms = C.double(o.FalseAlarms)
	}
	c.setCount(&raw.on_delay_rows, "OnDelayRows", o.OnDelayRows)
	c.setCount(&raw.off_delay_rows, "OffDelayRows", o.OffDelayRows)
	raw.on_delay_ms, raw.off_delay_ms = c.millis("OnDelay", o.OnDelay), c.millis("OffDelay", o.OffDelay)
	raw.false_alarms_per_day, raw.seed = C.double(o.FalseAlarmsPerDay), C.uint64_t(o.Seed)
	raw.keep_readings, raw.linear = flag(o.KeepReadings), flag(o.Linear)

	var out *C.gridlens_monitor
	n, names := c.rows("rows", rows), c.columnNames(columns, rows)
	timesMs := c.rowTimes(times, n)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_monitor_fit(timesMs, doubles(rows.Values), size(n), size(rows.Cols), names, raw, &out, control, e)
	})
	return built(c, out, wrapMonitor)
}

// rowTimes is NULL for nil, and otherwise a time for each of n rows.
func (c *call) rowTimes(times []time.Time, n int) *C.int64_t {
	if times != nil {
		c.length("times", len(times), n)
	}
	return c.instants(times)
}

// LoadMonitor reads a monitor that Save or the tool wrote.
func LoadMonitor(r io.Reader) (*Monitor, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_monitor
	stored := c.readAll(r)
	c.do(func(e errorPointer) status {
		return C.gridlens_monitor_load(octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, wrapMonitor)
}

// Save writes the monitor.
func (m *Monitor) Save(w io.Writer) error {
	return save(w, m.handle, func(model *C.gridlens_monitor, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_monitor_save(model, out, e)
	})
}

// Bind makes a monitor for rows with these columns. It is an error if one of its tags is missing. Any other columns are
// ignored, whatever they hold.
func (m *Monitor) Bind(columns []string) (*Monitor, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_monitor
	model, names := m.handle.read(c), c.names(columns)
	c.do(func(e errorPointer) status {
		return C.gridlens_monitor_bind(model, names, sizeOf(columns), &out, e)
	})
	return built(c, out, wrapMonitor)
}

// Retain gives another reference to the monitor, which has its own Close.
func (m *Monitor) Retain() (*Monitor, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_monitor
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_monitor_retain(model, &out, e) })
	return built(c, out, wrapMonitor)
}

// Close ends this reference to the monitor.
func (m *Monitor) Close() error { return m.handle.close() }

// Columns names the columns, in the order in which the monitor takes them.
func (m *Monitor) Columns() []string { return clone(m.columns) }

// A MonitorDescription says what a monitor has learned.
type MonitorDescription struct {
	HistoryRows int
	// VouchingRows is what a history needs to vouch for the budget. With fewer, the thresholds are raised by a guess.
	VouchingRows       int
	ImpossibleReadings int           // Those that FitMonitor left out; 0 for a monitor that was loaded.
	Step               time.Duration // The usual time between rows; 0 for independent rows.
	// The budget, in 1,000 rows and in a day. The second is NaN for independent rows.
	FalseAlarms, FalseAlarmsPerDay float64
	OnDelayRows, OffDelayRows      int
	Tags                           []Tag // The columns that it watches.
}

// A Tag is what the history showed of one signal.
type Tag struct {
	Name            string
	Mean, Deviation float64
	Range
	Constant    bool     // It never changed, so any change raises an alarm.
	Drifting    bool     // It moved too slowly for the history to show its range, so it is held more loosely.
	CurveInputs []string // The tags from which its curve predicts it; none if its relation is linear.
}

// Describe gives the history, the budget, the delays and the tags.
func (m *Monitor) Describe() (MonitorDescription, error) {
	c := begin()
	defer c.end()
	model, raw, tags := m.handle.read(c), new(C.gridlens_monitor_description), make([]C.gridlens_monitor_tag, len(m.columns))
	c.do(func(e errorPointer) status { return C.gridlens_monitor_describe(model, raw, bytesOf(raw), e) })
	c.do(func(e errorPointer) status {
		return C.gridlens_monitor_tags(model, first(tags), sizeOf(tags), bytesOf(first(tags)), e)
	})
	description := MonitorDescription{
		HistoryRows: int(raw.history_rows), VouchingRows: int(raw.vouching_rows), ImpossibleReadings: int(raw.impossible_readings),
		Step:        time.Duration(raw.step_ms) * time.Millisecond,
		FalseAlarms: float64(raw.false_alarms), FalseAlarmsPerDay: float64(raw.false_alarms_per_day),
		OnDelayRows: int(raw.on_delay_rows), OffDelayRows: int(raw.off_delay_rows),
	}
	for column, t := range tags {
		if t.watched != 0 {
			description.Tags = append(description.Tags, Tag{
				Name: m.columns[column], Mean: float64(t.mean), Deviation: float64(t.deviation), Range: Range{float64(t.least), float64(t.most)},
				Constant: t.constant != 0, Drifting: t.drifting != 0, CurveInputs: m.named(t.curve_inputs[:]),
			})
		}
	}
	return result(c, description)
}

// named gives the names of some columns, up to the first -1.
func (m *Monitor) named(columns []C.int64_t) (names []string) {
	for _, column := range columns {
		if column >= 0 {
			names = append(names, m.columns[column])
		}
	}
	return names
}
