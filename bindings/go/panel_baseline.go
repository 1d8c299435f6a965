package gridlens

// #include <gridlens.h>
import "C"

// A Baseline is a way to estimate what a site would have drawn without the order. The last three are after the rules of
// markets. They are no settlement: a tariff has conditions that they lack.
type Baseline uint32

const (
	BaselineAdaptive    Baseline = C.GRIDLENS_RESPONSE_BASELINE_ADAPTIVE       // The usual load, corrected for weather and recent load.
	BaselineMedian      Baseline = C.GRIDLENS_RESPONSE_BASELINE_MEDIAN         // The weighted median of recent days of the same class.
	BaselineCAISO10In10 Baseline = C.GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10 // The last 10 working days, scaled by up to 20 %.
	BaselinePJM4Of5     Baseline = C.GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5     // The highest 4 of the last 5, plus a difference.
	BaselineNYISO5Of10  Baseline = C.GRIDLENS_RESPONSE_BASELINE_NYISO_5_OF_10  // The highest 5 of the last 10.
)

// String is the baseline as the tool names it.
func (b Baseline) String() string {
	return spell(b, "adaptive", "median", "caiso-10-in-10", "pjm-4-of-5", "nyiso-5-of-10")
}

// RuleOptions change a market's rule, for a programme that words it otherwise. A field left at zero keeps the rule's own.
type RuleOptions struct {
	// For a working day, the WorkingKept with the most load among the last WorkingDays are averaged.
	WorkingDays, WorkingKept int
	OtherDays, OtherKept     int // The same for any other day.
	LookBackDays             int // How old a reference day may be, up to 180.
	// The adjustment compares the load from AdjustFromHours (up to 24) until AdjustToHours before the order. Once
	// AdjustFromHours is set, an AdjustToHours of zero means the order's start.
	AdjustFromHours, AdjustToHours int
	AdjustCap                      float64 // The most that it may change a baseline, as a share. Infinity lifts the cap.
	NoAdjustment                   bool    // Turns it off.
}

func (c *call) setRule(raw *C.gridlens_response_options, rule RuleOptions) {
	c.setCount(&raw.working_days, "WorkingDays", rule.WorkingDays)
	c.setCount(&raw.working_kept, "WorkingKept", rule.WorkingKept)
	c.setCount(&raw.other_days, "OtherDays", rule.OtherDays)
	c.setCount(&raw.other_kept, "OtherKept", rule.OtherKept)
	c.setCount(&raw.look_back_days, "LookBackDays", rule.LookBackDays)
	if rule.AdjustFromHours != 0 {
		raw.adjust_from_hours = C.int32_t(c.count("AdjustFromHours", rule.AdjustFromHours))
	}
	if rule.AdjustFromHours != 0 || rule.AdjustToHours != 0 {
		raw.adjust_to_hours = C.int32_t(c.count("AdjustToHours", rule.AdjustToHours))
	}
	c.require(!rule.NoAdjustment || rule.AdjustCap == 0, "AdjustCap is set together with NoAdjustment")
	if rule.AdjustCap != 0 || rule.NoAdjustment {
		raw.adjust_cap = C.double(rule.AdjustCap)
	}
}

// A ResponsePoint is one interval under an order. BaselineKW is the sum of all that follows it. A number that could not
// be found is NaN.
type ResponsePoint struct {
	Time         WallTime // Its start. Where the clocks go back, two points have the same.
	LoadKW       float64
	BaselineKW   float64
	UsualKW      float64 // The weighted mean of the reference days, or for BaselineMedian their weighted median.
	WeatherKW    float64 // The correction for weather unlike that of the reference days.
	LastHoursKW  float64 // That for unusual load in the 2 hours before the cut-off.
	LastDayKW    float64 // That for unusual load in the 22 hours before those.
	NewestDayKW  float64 // That towards the newest reference day.
	MedianKW     float64 // That towards the median of the reference days.
	ControlsKW   float64 // That for what the control sites did.
	AdjustmentKW float64 // A market rule's adjustment.
}

// Curve lists the intervals of a position in Rows. Over those that have a load, the means are the row's load and baseline.
// They are worked out from the panel, so it is an error if that no longer gives the row.
func (r *Response) Curve(from *Panel, row int) ([]ResponsePoint, error) {
	c := begin()
	defer c.end()
	position, response, panel := size(c.count("row", row)), r.handle.read(c), orClosed(from).handle.read(c)
	raw := list(c, func(points *C.gridlens_response_point, room size, n *size, e errorPointer) status {
		return C.gridlens_response_curve(response, panel, position, points, room, bytesOf(points), n, e)
	})
	return result(c, each(raw, func(p C.gridlens_response_point) ResponsePoint {
		return ResponsePoint{
			Time: WallTime(p.time), LoadKW: float64(p.load_kw), BaselineKW: float64(p.baseline_kw),
			UsualKW: float64(p.usual_kw), WeatherKW: float64(p.weather_kw), LastHoursKW: float64(p.last_hours_kw),
			LastDayKW: float64(p.last_day_kw), NewestDayKW: float64(p.newest_day_kw), MedianKW: float64(p.median_kw),
			ControlsKW: float64(p.controls_kw), AdjustmentKW: float64(p.adjustment_kw),
		}
	}))
}

// A ReferenceDay is a day that a baseline rests on.
type ReferenceDay struct {
	Date   Date
	Weight float64 // Its share of the usual load. The shares of a row's days add up to 1.
}

// ReferenceDays lists the days of a position in Rows, oldest first. It needs the panel as Curve does.
func (r *Response) ReferenceDays(from *Panel, row int) ([]ReferenceDay, error) {
	c := begin()
	defer c.end()
	position, response, panel := size(c.count("row", row)), r.handle.read(c), orClosed(from).handle.read(c)
	raw := list(c, func(days *C.gridlens_response_reference_day, room size, n *size, e errorPointer) status {
		return C.gridlens_response_reference_days(response, panel, position, days, room, bytesOf(days), n, e)
	})
	return result(c, each(raw, func(day C.gridlens_response_reference_day) ReferenceDay {
		return ReferenceDay{Date(day.date), float64(day.weight)}
	}))
}
