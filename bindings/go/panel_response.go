package gridlens

// #include <gridlens.h>
import "C"

import "context"

// A Response holds the grades of a period.
type Response struct {
	handle handle[*C.gridlens_response]
	sites  []Site
}

// ResponseOptions say how to grade.
type ResponseOptions struct {
	// Clusters groups each day's sites by seven ratios, and grades a site by its cluster's median cut and not its own.
	Clusters bool
	// SilentIsFull grades a site that is silent, but had load in the last 30 days, as full. By default it has no grade.
	SilentIsFull bool
	DaysBefore   int    // For clusters: the days before the order that the first ratio compares with; 3 by default.
	Seed         uint64 // For clusters.
	// Baseline is what a cut is measured against; BaselineAdaptive by default.
	Baseline Baseline
	// Controls lets the sites that have no order on a day show the adaptive baseline what the day was like.
	Controls bool
	// Rule changes a market's rule.
	Rule RuleOptions
}

// Response grades each site on each of these days on which it is under an order. Judging a day uses no later day. It is
// an error when no order is in force then, or one lies outside the data or off the edges of its intervals.
func (p *Panel) Response(ctx context.Context, firstDay, lastDay Date, options *ResponseOptions, how ...CallOption) (*Response, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_response_options)
	c.initialized(C.gridlens_response_options_init(raw, bytesOf(raw)))
	if o.Clusters {
		raw.method = C.GRIDLENS_RESPONSE_METHOD_CLUSTERS
	}
	raw.silent_is_full, raw.seed = flag(o.SilentIsFull), C.uint64_t(o.Seed)
	c.setCount(&raw.days_before, "DaysBefore", o.DaysBefore)
	raw.baseline, raw.controls = C.uint32_t(o.Baseline), flag(o.Controls)
	c.setRule(raw, o.Rule)

	var out *C.gridlens_response
	panel := p.handle.read(c)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_panel_response(panel, C.int32_t(firstDay), C.int32_t(lastDay), raw, &out, control, e)
	})
	return built(c, out, func(response *C.gridlens_response) *Response {
		return &Response{own(response, func(r *C.gridlens_response) { C.gridlens_response_free(r) }), *p.sites}
	})
}

// ResponseCurves gives a site's load on an ordered day, and its baseline under the default options, which is NaN
// outside the ordered hours. Response.Curve has each interval, for any options.
func (p *Panel) ResponseCurves(site string, date Date) (load, baseline Curve, err error) {
	c := begin()
	defer c.end()
	panel, kw := p.handle.read(c), make([]float64, 2*len(load))
	if c.err != nil {
		return load, baseline, c.err
	}
	number, known := p.numbers[site]
	c.require(known, "the panel has no site %q", site)
	if c.do(func(e errorPointer) status {
		return C.gridlens_panel_response_curves(panel, number, C.int32_t(date), doubles(kw), sizeOf(kw), e)
	}) == nil {
		load, baseline = *(*Curve)(kw), *(*Curve)(kw[len(load):])
	}
	return load, baseline, c.err
}

// Close ends the grades.
func (r *Response) Close() error { return r.handle.close() }

// A Grade says how far a site met an order on one day.
type Grade uint32

const (
	GradeNoData     Grade = C.GRIDLENS_RESPONSE_GRADE_NO_DATA     // The meter gave too little to judge by.
	GradeNoBaseline Grade = C.GRIDLENS_RESPONSE_GRADE_NO_BASELINE // The site has no usable history.
	GradeNone       Grade = C.GRIDLENS_RESPONSE_GRADE_NONE        // It cut less than 0.3 of what was required.
	GradePartial    Grade = C.GRIDLENS_RESPONSE_GRADE_PARTIAL     // It cut more than that, but not enough.
	GradeFull       Grade = C.GRIDLENS_RESPONSE_GRADE_FULL        // It cut what was required, or 0.9 of its load.
)

// String is the grade as the tool writes it.
func (g Grade) String() string { return spell(g, "no_data", "no_baseline", "none", "partial", "full") }

// A Note says that a grade is confident, or why not.
type Note uint32

const (
	NoteConfident        Note = C.GRIDLENS_RESPONSE_NOTE_CONFIDENT          // Both ends of the saving's interval give it.
	NoteLowCoverage      Note = C.GRIDLENS_RESPONSE_NOTE_LOW_COVERAGE       // Under 80 % of the ordered hours were measured.
	NoteNoLoad           Note = C.GRIDLENS_RESPONSE_NOTE_NO_LOAD            // The meter read zero or less.
	NoteFewReferenceDays Note = C.GRIDLENS_RESPONSE_NOTE_FEW_REFERENCE_DAYS // There are too few.
	NoteTinyBaseline     Note = C.GRIDLENS_RESPONSE_NOTE_TINY_BASELINE      // It is under 0.5 % of capacity.
	NoteSilent           Note = C.GRIDLENS_RESPONSE_NOTE_SILENT             // The meter was silent, which the options count as full.
	NoteUntested         Note = C.GRIDLENS_RESPONSE_NOTE_UNTESTED           // The history is too short to test the baseline.
	NoteCutTooSmall      Note = C.GRIDLENS_RESPONSE_NOTE_CUT_TOO_SMALL      // The required cut is within ordinary variation.
	NoteNearBoundary     Note = C.GRIDLENS_RESPONSE_NOTE_NEAR_BOUNDARY      // Ordinary variation could change the grade.
	NoteSuspectMeter     Note = C.GRIDLENS_RESPONSE_NOTE_SUSPECT_METER      // It read zero or less, or stood still.
	NoteUnlikeCluster    Note = C.GRIDLENS_RESPONSE_NOTE_UNLIKE_CLUSTER     // The site's own cut would give another grade.
	NoteLoneSpike        Note = C.GRIDLENS_RESPONSE_NOTE_LONE_SPIKE         // A lone high reading was taken for a fault.
)

// A ResponseRow is one site under one order on one day. A number that could not be found is NaN.
type ResponseRow struct {
	Site          string
	Date          Date
	Grade         Grade
	Note          Note
	NoteWords     string  // Empty when the grade is confident.
	Cut           float64 // 1 - load / baseline; negative when the site drew more than usual.
	RequiredCut   float64
	LoadKW        float64 // Mean power over the measured part of the ordered hours.
	BaselineKW    float64 // What it would have drawn over the same hours without the order.
	BaselineError float64 // The baseline's RMS error on past days, as a share of it.
	Coverage      float64 // The share of the ordered hours that was measured.
	Hours         float64 // The ordered hours: a whole day has 23 or 25 when the clocks change.
	Order         int     // The order that bound the site, counted from 0 as they were added.
	ReferenceDays int     // How many days the baseline rests on.
	Cluster       int     // Its position in Clusters, or -1.
	ExcessKW      float64 // How far the mean load was above what the order allowed; negative when it was below.
	// ImpossibleReadings are those under the order that count as not measured.
	ImpossibleReadings int
	// LacksWeather says that the adaptive baseline had to do without weather.
	LacksWeather bool
	// From and To bound the ordered hours of that day. A whole day ends at the next midnight.
	From, To WallTime
	// SavedKWh is (BaselineKW - LoadKW) × Hours, and may be negative. The other two bound its 90 % interval.
	SavedKWh, SavedLowKWh, SavedHighKWh float64
}

// Rows lists each site, order and day, by day, then by site, and then by start. None is left out.
func (r *Response) Rows() ([]ResponseRow, error) {
	c := begin()
	defer c.end()
	response := r.handle.read(c)
	raw := list(c, func(rows *C.gridlens_response_row, room size, n *size, e errorPointer) status {
		return C.gridlens_response_rows(response, rows, room, bytesOf(rows), n, e)
	})
	return result(c, each(raw, func(row C.gridlens_response_row) ResponseRow {
		return ResponseRow{
			Site: r.sites[row.site].ID, Date: Date(row.date), Grade: Grade(row.grade), Note: Note(row.note),
			NoteWords: C.GoString(row.note_words), Cut: float64(row.cut), RequiredCut: float64(row.required_cut),
			LoadKW: float64(row.load_kw), BaselineKW: float64(row.baseline_kw), BaselineError: float64(row.baseline_error),
			Coverage: float64(row.coverage), Hours: float64(row.hours), Order: int(row.order),
			ReferenceDays: int(row.reference_days), Cluster: int(row.cluster), ExcessKW: float64(row.excess_kw),
			ImpossibleReadings: int(row.impossible_readings), LacksWeather: row.lacks_weather != 0,
			From: WallTime(row.from), To: WallTime(row.to), SavedKWh: float64(row.saved_kwh),
			SavedLowKWh: float64(row.saved_low_kwh), SavedHighKWh: float64(row.saved_high_kwh),
		}
	}))
}

// A Compliance says whether a site met its orders over a period.
type Compliance uint32

const (
	Complied  Compliance = C.GRIDLENS_RESPONSE_COMPLIANCE_COMPLIED   // Every day was judged, and graded full.
	NotJudged Compliance = C.GRIDLENS_RESPONSE_COMPLIANCE_NOT_JUDGED // No day failed, but some could not be judged.
	Failed    Compliance = C.GRIDLENS_RESPONSE_COMPLIANCE_FAILED     // Some day was graded none or partial.
)

// String is the compliance as the tool writes it.
func (c Compliance) String() string { return spell(c, "complied", "not_judged", "failed") }

// A ResponseTotal sums up a group of rows. Counts are of rows, unless they say otherwise.
type ResponseTotal struct {
	Group                                   string // The site's ID, the day, the region or the industry.
	Full, Partial, None, NoData, NoBaseline int
	ConfidentFailures                       int        // Those graded none or partial with confidence.
	LoadKWh, BaselineKWh                    float64    // On the days that have a cut.
	Cut                                     float64    // 1 - load / baseline; NaN when no day has a cut.
	SavedKWh                                float64    // BaselineKWh less LoadKWh.
	Compliance                              Compliance // By site, it says whether the site complied.
	// The sites by their compliance on the group's days.
	SitesComplied, SitesNotJudged, SitesFailed int
	// WorstRow is the position in Rows of the failure with the largest ExcessKW; without one, of a day that was not
	// judged; without one, of the narrowest success.
	WorstRow int
	// The sums of the ends of the savings' intervals. Errors at different sites partly cancel, so they err on the wide side.
	SavedLowKWh, SavedHighKWh float64
	// WithoutWeather counts the rows whose adaptive baseline had to do without weather.
	WithoutWeather int
}

// Totals lists the rows summed up.
func (r *Response) Totals(by Grouping) ([]ResponseTotal, error) {
	c := begin()
	defer c.end()
	response := r.handle.read(c)
	raw := list(c, func(totals *C.gridlens_response_total, room size, n *size, e errorPointer) status {
		return C.gridlens_response_totals(response, C.uint32_t(by), totals, room, bytesOf(totals), n, e)
	})
	return result(c, each(raw, func(t C.gridlens_response_total) ResponseTotal {
		return ResponseTotal{
			Group: by.name(r.sites[t.site], Date(t.date)), Full: int(t.full), Partial: int(t.partial), None: int(t.none),
			NoData: int(t.no_data), NoBaseline: int(t.no_baseline), ConfidentFailures: int(t.confident_failures),
			LoadKWh: float64(t.load_kwh), BaselineKWh: float64(t.baseline_kwh), Cut: float64(t.cut),
			SavedKWh: float64(t.saved_kwh), Compliance: Compliance(t.compliance), SitesComplied: int(t.sites_complied),
			SitesNotJudged: int(t.sites_not_judged), SitesFailed: int(t.sites_failed), WorstRow: int(t.worst_row),
			SavedLowKWh: float64(t.saved_low_kwh), SavedHighKWh: float64(t.saved_high_kwh),
			WithoutWeather: int(t.without_weather),
		}
	}))
}

// A Cluster is a kind of response on one day.
type Cluster struct {
	Date  Date
	Grade Grade
	Sites int
	Cut   float64 // Its members' median.
	// Centre holds its seven mean ratios, NaN for one that was screened out: the day's energy over that of the days
	// before the order, of last week, of last month and of the same day last month; the month's mean over last month's
	// peak day; the day's mean power over that of the week before the order, and of last week.
	Centre []float64
}

// Clusters lists each day's clusters, from the deepest cut to the shallowest, if the options asked for them.
func (r *Response) Clusters() ([]Cluster, error) {
	c := begin()
	defer c.end()
	response := r.handle.read(c)
	raw := list(c, func(clusters *C.gridlens_response_cluster, room size, n *size, e errorPointer) status {
		return C.gridlens_response_clusters(response, clusters, room, bytesOf(clusters), n, e)
	})
	return result(c, each(raw, func(k C.gridlens_response_cluster) Cluster {
		centre := each(k.centre[:], func(ratio C.double) float64 { return float64(ratio) })
		return Cluster{Date(k.date), Grade(k.grade), int(k.sites), float64(k.cut), centre}
	}))
}

// A ClusterTrial says how well one number of clusters fits one day.
type ClusterTrial struct {
	Date       Date
	K          int
	Silhouette float64
	SSE        float64 // The sum of squared distances to the centres, in standard deviations.
	Chosen     bool
}

// Trials lists every number of clusters that was tried on each day.
func (r *Response) Trials() ([]ClusterTrial, error) {
	c := begin()
	defer c.end()
	response := r.handle.read(c)
	raw := list(c, func(trials *C.gridlens_response_trial, room size, n *size, e errorPointer) status {
		return C.gridlens_response_trials(response, trials, room, bytesOf(trials), n, e)
	})
	return result(c, each(raw, func(t C.gridlens_response_trial) ClusterTrial {
		return ClusterTrial{Date(t.date), int(t.k), float64(t.silhouette), float64(t.sse), t.chosen != 0}
	}))
}
