package gridlens

// #include <gridlens.h>
import "C"

import (
	"fmt"
	"math"
	"time"
)

// A Date is a local day, written as the number YYYYMMDD.
type Date int32

// DateOf is the day of a time, by that time's own clock.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date(year*10000 + int(month)*100 + day)
}

func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d/10000, d/100%100, d%100) }

// A Panel holds sites with their calendar, their orders to cut load, their interval load and their weather. Analyses of
// it run side by side, and a change waits for them.
type Panel struct {
	handle handle[*C.gridlens_panel]
	// The library knows sites by number. These follow it, under the handle's lock; sites are only ever appended.
	sites   *[]Site
	numbers map[string]C.uint32_t
}

// A Site is a metered customer. All but its ID may be left out.
type Site struct {
	ID, Industry, Region string
	CapacityKW           float64 // The contract capacity.
}

// EverySite stands for a site's ID where something holds for all. What is said of one site overrides it. It is not the
// empty string, so that an ID that is missing from a record is an error, and not an order to everyone.
const EverySite = "\x00every site"

func (c *call) siteOrEvery(id string) *C.char {
	if id == EverySite {
		return nil
	}
	return c.text(id)
}

func (c *call) label(text string) *C.char {
	if text == "" {
		return nil
	}
	return c.text(text)
}

// NewPanel makes an empty panel, whose weekend is Saturday and Sunday.
func NewPanel() (*Panel, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_panel
	c.do(func(e errorPointer) status { return C.gridlens_panel_new(&out, e) })
	return built(c, out, func(panel *C.gridlens_panel) *Panel {
		return &Panel{own(panel, func(p *C.gridlens_panel) { C.gridlens_panel_free(p) }), new([]Site), map[string]C.uint32_t{}}
	})
}

// Close ends the panel. Results that came from it live on.
func (p *Panel) Close() error { return p.handle.close() }

// AddSite adds a site.
func (p *Panel) AddSite(site Site) error {
	c := begin()
	defer c.end()
	panel, id, industry, region := p.handle.change(c), c.text(site.ID), c.label(site.Industry), c.label(site.Region)
	capacity := C.double(site.CapacityKW)
	if capacity == 0 {
		capacity = C.double(math.NaN())
	}
	if c.do(func(e errorPointer) status {
		return C.gridlens_panel_add_site(panel, id, industry, region, capacity, e)
	}) == nil {
		p.numbers[site.ID] = C.uint32_t(len(*p.sites))
		*p.sites = append(*p.sites, site)
	}
	return c.err
}

// SetWeekend says which days of the week a site, or EverySite, does not work.
func (p *Panel) SetWeekend(site string, days ...time.Weekday) error {
	c := begin()
	defer c.end()
	panel, id := p.handle.change(c), c.siteOrEvery(site)
	var bits C.uint32_t
	for _, day := range days {
		c.require(day >= time.Sunday && day <= time.Saturday, "%d is no day of the week", day)
		bits |= 1 << (uint(day+6) % 7) // The library's week starts on Monday.
	}
	return c.do(func(e errorPointer) status { return C.gridlens_panel_set_weekend(panel, id, bits, e) })
}

// A DayKind sets a day apart from the weekly round.
type DayKind uint32

const (
	Holiday    DayKind = C.GRIDLENS_DAY_HOLIDAY // A day that is not worked. It is compared with the weekend.
	WorkingDay DayKind = C.GRIDLENS_DAY_WORKING // A day that is worked, although it may fall on the weekend.
)

// SetDay makes a day a holiday or a working day for a site, or EverySite.
func (p *Panel) SetDay(site string, date Date, kind DayKind) error {
	c := begin()
	defer c.end()
	panel, id := p.handle.change(c), c.siteOrEvery(site)
	return c.do(func(e errorPointer) status {
		return C.gridlens_panel_set_day(panel, id, C.int32_t(date), C.uint32_t(kind), e)
	})
}

// AddOrder orders a site, or EverySite, to give up requiredCut (above 0, at most 1) of its usual energy on each day.
//
// Where orders overlap, a site's own comes before a general one, and otherwise the stricter holds. Add past orders too:
// their days are no part of any baseline.
func (p *Panel) AddOrder(site string, firstDay, lastDay Date, requiredCut float64) error {
	c := begin()
	defer c.end()
	panel, id := p.handle.change(c), c.siteOrEvery(site)
	return c.do(func(e errorPointer) status {
		return C.gridlens_panel_add_order(panel, id, C.int32_t(firstDay), C.int32_t(lastDay), C.double(requiredCut), e)
	})
}

// AddLoad adds readings of one site, in any order: kw[i] is the mean power over the interval from times[i].
//
// Each time's own zone is taken as the site's clock, so give them In its location. The interval is a whole number of
// minutes that divides an hour. A reading for an interval that the panel holds replaces it, unless it is NaN.
func (p *Panel) AddLoad(site string, times []time.Time, kw []float64, interval time.Duration) error {
	c := begin()
	defer c.end()
	c.length("kw", len(kw), len(times))
	timesMs, intervalMs, id, panel := c.instants(times), c.millis("interval", interval), c.text(site), p.handle.change(c)
	return c.do(func(e errorPointer) status {
		return C.gridlens_panel_add_load(panel, id, timesMs, utcOffsets(times), doubles(kw), sizeOf(kw), intervalMs, e)
	})
}

// utcOffsets gives the seconds by which each time's zone is ahead of UTC.
func utcOffsets(times []time.Time) *C.int32_t {
	return first(each(times, func(t time.Time) C.int32_t {
		_, seconds := t.Zone()
		return C.int32_t(seconds)
	}))
}

// KeepReadings says whether the analyses take error codes and spikes for real load. By default they do not.
func (p *Panel) KeepReadings(keep bool) error {
	c := begin()
	defer c.end()
	panel := p.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_panel_keep_readings(panel, flag(keep), e) })
}

// ImpossibleReadings counts the error codes and spikes of all sites and days that the panel holds.
func (p *Panel) ImpossibleReadings() (int, error) {
	c := begin()
	defer c.end()
	panel := p.handle.read(c)
	if c.err != nil {
		return 0, c.err
	}
	return int(C.gridlens_panel_impossible_count(panel)), nil
}

// ForgetBefore drops the load and the weather of earlier days, so that a panel fed for years stays the same size. Keep
// at least 90 days before the first day of any order that is still to be judged; the adaptive baseline uses up to 130.
func (p *Panel) ForgetBefore(date Date) error {
	c := begin()
	defer c.end()
	panel := p.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_panel_forget_before(panel, C.int32_t(date), e) })
}

// A Grouping says what each total is of. Regions and industries come in the order of their names.
type Grouping uint32

const (
	BySite     Grouping = C.GRIDLENS_BY_SITE
	ByDay      Grouping = C.GRIDLENS_BY_DAY
	ByRegion   Grouping = C.GRIDLENS_BY_REGION
	ByIndustry Grouping = C.GRIDLENS_BY_INDUSTRY
	ByAll      Grouping = C.GRIDLENS_BY_ALL // One total, whose group is "all".
)

// name names a group from its first row.
func (by Grouping) name(site Site, date Date) string {
	switch by {
	case ByDay:
		return date.String()
	case ByRegion:
		return site.Region
	case ByIndustry:
		return site.Industry
	case ByAll:
		return "all"
	}
	return site.ID
}

// A Curve is a day's hourly means, in kW.
type Curve [24]float64
