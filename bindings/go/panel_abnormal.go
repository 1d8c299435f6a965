package gridlens

// #include <gridlens.h>
import "C"

import "context"

// An Abnormal holds the scores and flags of a period.
type Abnormal struct {
	handle handle[*C.gridlens_abnormal]
	sites  []Site
}

// AbnormalOptions say how to find abnormal production.
type AbnormalOptions struct {
	Seed uint64 // Of each day's forest.
}

// Abnormal scores each site on each of these days, against its own history and its peers. Judging a day uses no later
// day. It walks from 26 weeks before the half-year of firstDay, and further back by any days under an order.
func (p *Panel) Abnormal(ctx context.Context, firstDay, lastDay Date, options *AbnormalOptions, how ...CallOption) (*Abnormal, error) {
	c := begin()
	defer c.end()
	raw := new(C.gridlens_abnormal_options)
	c.initialized(C.gridlens_abnormal_options_init(raw, bytesOf(raw)))
	raw.seed = C.uint64_t(orZero(options).Seed)

	var out *C.gridlens_abnormal
	panel := p.handle.read(c)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_panel_abnormal(panel, C.int32_t(firstDay), C.int32_t(lastDay), raw, &out, control, e)
	})
	return built(c, out, func(abnormal *C.gridlens_abnormal) *Abnormal {
		return &Abnormal{own(abnormal, func(a *C.gridlens_abnormal) { C.gridlens_abnormal_free(a) }), *p.sites}
	})
}

// Close ends the scores.
func (a *Abnormal) Close() error { return a.handle.close() }

// A Reason says why a site's day is flagged, or has no verdict.
type Reason uint32

const (
	ReasonOrdinary    Reason = C.GRIDLENS_ABNORMAL_REASON_ORDINARY     // Nothing stands out.
	ReasonLowCoverage Reason = C.GRIDLENS_ABNORMAL_REASON_LOW_COVERAGE // No verdict: under 80 % of the day was measured.
	ReasonNoLoad      Reason = C.GRIDLENS_ABNORMAL_REASON_NO_LOAD      // No verdict: the meter read zero or less.
	ReasonNoHistory   Reason = C.GRIDLENS_ABNORMAL_REASON_NO_HISTORY   // No verdict: it has no history yet, and too few peers.
	ReasonNeverMoved  Reason = C.GRIDLENS_ABNORMAL_REASON_NEVER_MOVED  // No verdict: it has only ever given one reading.
	ReasonMoreLoad    Reason = C.GRIDLENS_ABNORMAL_REASON_MORE_LOAD    // It drew more than usual.
	ReasonNightLoad   Reason = C.GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD   // It drew more than usual from 00:00 to 06:00.
	ReasonOtherShape  Reason = C.GRIDLENS_ABNORMAL_REASON_OTHER_SHAPE  // Its curve has another shape.
	ReasonFlatCurve   Reason = C.GRIDLENS_ABNORMAL_REASON_FLAT_CURVE   // Its curve is flatter than usual.
	ReasonStuckMeter  Reason = C.GRIDLENS_ABNORMAL_REASON_STUCK_METER  // Its reading stood still all day.
	ReasonUnlikePeers Reason = C.GRIDLENS_ABNORMAL_REASON_UNLIKE_PEERS // It has no history yet, and is unlike its peers.
)

// A Production says when a site worked.
type Production uint32

const (
	ProductionUnknown    Production = C.GRIDLENS_ABNORMAL_PRODUCTION_UNKNOWN    // The day has too little load to say.
	ProductionStopped    Production = C.GRIDLENS_ABNORMAL_PRODUCTION_STOPPED    // It drew under 2 % of its capacity.
	ProductionDay        Production = C.GRIDLENS_ABNORMAL_PRODUCTION_DAY        // From 08:00 to 20:00 it drew 1.2 times as much.
	ProductionNight      Production = C.GRIDLENS_ABNORMAL_PRODUCTION_NIGHT      // The other way round.
	ProductionContinuous Production = C.GRIDLENS_ABNORMAL_PRODUCTION_CONTINUOUS // Day and night were alike.
)

func (p Production) String() string {
	return spell(p, "unknown", "stopped", "day", "night", "continuous")
}

// Deviations say how far a day is from the site's history, in its own spreads.
type Deviations struct{ Level, Night, Shape, Flatness float64 }

func deviations(d [4]C.double) Deviations {
	return Deviations{float64(d[0]), float64(d[1]), float64(d[2]), float64(d[3])}
}

// An AbnormalRow is one site on one day. A number that could not be found is NaN.
type AbnormalRow struct {
	Site                string
	Date                Date
	Abnormal            bool
	Reason              Reason
	ReasonWords         string  // Empty when nothing stands out.
	Score               float64 // From 0 to 1; larger is stranger.
	LoadKW              float64 // The day's mean power.
	UsualKW             float64 // The mean of its usual curve.
	Own                 Deviations
	Adjusted            Deviations // Own, after the median of its peers is taken off.
	ActivityVsIndustry  float64    // Its mean power over capacity, over its industry's mean.
	ActivityVsClass     float64    // The same over the mean of its capacity class.
	PeerCorrelation     float64    // Of its curve with its peers' mean curve.
	Production          Production
	SameProductionShare float64 // The share of its industry with the same Production.
	// ImpossibleReadings are those of the day that count as not measured.
	ImpossibleReadings int
}

// Rows lists each site and day, by day and then by site. None is left out.
func (a *Abnormal) Rows() ([]AbnormalRow, error) {
	c := begin()
	defer c.end()
	abnormal := a.handle.read(c)
	raw := list(c, func(rows *C.gridlens_abnormal_row, room size, n *size, e errorPointer) status {
		return C.gridlens_abnormal_rows(abnormal, rows, room, bytesOf(rows), n, e)
	})
	return result(c, each(raw, func(row C.gridlens_abnormal_row) AbnormalRow {
		return AbnormalRow{
			Site: a.sites[row.site].ID, Date: Date(row.date), Abnormal: row.abnormal != 0, Reason: Reason(row.reason),
			ReasonWords: C.GoString(row.reason_words), Score: float64(row.score), LoadKW: float64(row.load_kw),
			UsualKW: float64(row.usual_kw), Own: deviations(row.own), Adjusted: deviations(row.adjusted),
			ActivityVsIndustry: float64(row.activity_vs_industry), ActivityVsClass: float64(row.activity_vs_class),
			PeerCorrelation: float64(row.peer_correlation), Production: Production(row.production),
			SameProductionShare: float64(row.same_production_share), ImpossibleReadings: int(row.impossible_readings),
		}
	}))
}

// An AbnormalTotal sums up a group of rows. Counts are of site-days, unless they say otherwise.
type AbnormalTotal struct {
	Group                        string // The site's ID, the day, the region or the industry.
	Abnormal, Ordinary, Unjudged int
	TopScore                     float64 // NaN when none was judged.
	Sites, SitesFlagged          int     // The group's sites, and those that were flagged on any of its days.
	StrangestRow                 int     // The position in Rows of the flagged day with the highest score, or -1.
}

// Totals lists the rows summed up.
func (a *Abnormal) Totals(by Grouping) ([]AbnormalTotal, error) {
	c := begin()
	defer c.end()
	abnormal := a.handle.read(c)
	raw := list(c, func(totals *C.gridlens_abnormal_total, room size, n *size, e errorPointer) status {
		return C.gridlens_abnormal_totals(abnormal, C.uint32_t(by), totals, room, bytesOf(totals), n, e)
	})
	return result(c, each(raw, func(t C.gridlens_abnormal_total) AbnormalTotal {
		return AbnormalTotal{
			Group: by.name(a.sites[t.site], Date(t.date)), Abnormal: int(t.abnormal), Ordinary: int(t.ordinary),
			Unjudged: int(t.unjudged), TopScore: float64(t.top_score), Sites: int(t.sites),
			SitesFlagged: int(t.sites_flagged), StrangestRow: int(t.strangest_row),
		}
	}))
}

// Curves gives the load of the flagged row at this position in Rows, its usual load, and its peers' load scaled to its
// capacity.
func (a *Abnormal) Curves(row int) (load, usual, peers Curve, err error) {
	c := begin()
	defer c.end()
	abnormal, position, kw := a.handle.read(c), size(c.count("row", row)), make([]float64, 3*len(load))
	if c.do(func(e errorPointer) status {
		return C.gridlens_abnormal_curves(abnormal, position, doubles(kw), sizeOf(kw), e)
	}) == nil {
		load, usual, peers = *(*Curve)(kw), *(*Curve)(kw[len(load):]), *(*Curve)(kw[2*len(load):])
	}
	return load, usual, peers, c.err
}
