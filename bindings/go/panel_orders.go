package gridlens

// #include <gridlens.h>
import "C"

import (
	"fmt"
	"time"
)

// A WallTime is a minute on a site's wall clock, written as the number YYYYMMDDhhmm.
type WallTime int64

// WallTimeOf is the minute of a time, by that time's own clock.
func WallTimeOf(t time.Time) WallTime {
	return WallTime(DateOf(t))*10000 + WallTime(t.Hour()*100+t.Minute())
}

// Date is its day.
func (w WallTime) Date() Date { return Date(w / 10000) }

// String is the time as the tool writes it, such as 2023-01-16T06:00.
func (w WallTime) String() string { return fmt.Sprintf("%vT%02d:%02d", w.Date(), w/100%100, w%100) }

// A TimedOrder is an order to cut load between two times. Each time's own zone is taken as the site's clock, so give
// them In its location.
type TimedOrder struct {
	From, To    time.Time // Both must lie on edges of the load's intervals. To is not included.
	Notice      time.Time // When the site was told, if that is known. No later load enters the adaptive baseline.
	RequiredCut float64   // The share of its usual energy that a site must give up: above 0, and at most 1.
}

// AddTimedOrder gives a site, or EverySite, an order with times. Overlaps are settled as in AddOrder.
func (p *Panel) AddTimedOrder(site string, order TimedOrder) error {
	c := begin()
	defer c.end()
	panel, id := p.handle.change(c), c.siteOrEvery(site)
	from, to, notice := c.edge("From", order.From), c.edge("To", order.To), C.int64_t(0)
	if !order.Notice.IsZero() {
		notice = c.wallTime("Notice", order.Notice)
	}
	return c.do(func(e errorPointer) status {
		return C.gridlens_panel_add_timed_order(panel, id, from, to, notice, C.double(order.RequiredCut), e)
	})
}

// wallTime refuses a year whose digits could wrap around. The library checks the rest.
func (c *call) wallTime(name string, t time.Time) C.int64_t {
	c.require(t.Year() > 1 && t.Year() <= 9999, "%s is unset or out of range: %v", name, t)
	return C.int64_t(WallTimeOf(t))
}

// edge is wallTime for an end of an order, which would be moved if its seconds were dropped.
func (c *call) edge(name string, t time.Time) C.int64_t {
	c.require(t.Second() == 0 && t.Nanosecond() == 0, "%s is %v, which is not a whole minute", name, t)
	return c.wallTime(name, t)
}

// DefaultStation stands for a station's name where its weather serves each site that names no station.
const DefaultStation = EverySite

// AddWeather adds reports of the outside temperature at a station, or the DefaultStation, in any order and at most six
// hours apart. A new station is made, even with no reports.
//
// Each time's own zone is taken as the clock of the station's sites. A report for a minute that the panel holds replaces
// it, unless it is NaN or an error code. Temperatures that cannot be in degrees Celsius are refused.
func (p *Panel) AddWeather(station string, times []time.Time, celsius []float64) error {
	c := begin()
	defer c.end()
	c.length("celsius", len(celsius), len(times))
	timesMs, name, panel := c.instants(times), c.siteOrEvery(station), p.handle.change(c)
	return c.do(func(e errorPointer) status {
		return C.gridlens_panel_add_weather(panel, name, timesMs, utcOffsets(times), doubles(celsius), sizeOf(celsius), e)
	})
}

// SetStation says which station's weather a site has. AddWeather must have made the station.
func (p *Panel) SetStation(site, station string) error {
	c := begin()
	defer c.end()
	panel, id, name := p.handle.change(c), c.text(site), c.text(station)
	return c.do(func(e errorPointer) status { return C.gridlens_panel_set_station(panel, id, name, e) })
}
