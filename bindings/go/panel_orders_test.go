package gridlens_test

import (
	"errors"
	"testing"
	"time"

	"gridlens"
)

var montreal = time.FixedZone("Montréal", -5*3600)

func onOrderedDay(hour int) time.Time {
	return time.Date(2021, time.February, 10, hour, 0, 0, 0, montreal)
}

// heatedEstates draw 100 kW, and 4 kW more for each degree below 15 °C. The first, which alone has weather, cuts 30 kW
// for three cold hours.
func heatedEstates() *gridlens.Panel {
	panel := must(gridlens.NewPanel())
	var times []time.Time
	var celsius, usual, cut []float64
	for hour := 0; hour < 38*24; hour++ {
		day := hour / 24
		degrees := float64(day*7%17 - 14)
		if day >= 36 {
			degrees = -15
		}
		times, celsius = append(times, time.Date(2021, time.January, 4, hour, 0, 0, 0, montreal)), append(celsius, degrees)
		usual, cut = append(usual, 100+4*(15-degrees)), append(cut, 100+4*(15-degrees))
		if day == 37 && hour%24 >= 17 && hour%24 < 20 {
			cut[hour] -= 30
		}
	}
	check(panel.AddWeather("airport", times, celsius))
	check(panel.AddWeather(gridlens.DefaultStation, nil, nil))
	check(panel.AddSite(gridlens.Site{ID: "near"}))
	check(panel.AddSite(gridlens.Site{ID: "far"}))
	check(panel.SetStation("near", "airport"))
	check(panel.AddLoad("near", times, cut, time.Hour))
	check(panel.AddLoad("far", times, usual, time.Hour))
	order := gridlens.TimedOrder{From: onOrderedDay(17), To: onOrderedDay(20), Notice: onOrderedDay(9), RequiredCut: 0.1}
	check(panel.AddTimedOrder("near", order))
	return panel
}

func TestAnOrderOfThreeColdHoursHasASavingAndAnAuditTrail(t *testing.T) {
	panel := heatedEstates()
	response := must(panel.Response(ctx, orderedDay, orderedDay, nil))
	row, all := must(response.Rows())[0], must(response.Totals(gridlens.ByAll))[0]
	same(t, []any{row.From, row.To, row.Hours, row.LacksWeather}, "[2021-02-10T17:00 2021-02-10T20:00 3 false]")
	near(t, row.SavedKWh, 90, 5)
	same(t, []any{row.SavedLowKWh < 90, 90 < row.SavedHighKWh, all.WithoutWeather}, "[true true 0]")
	same(t, []float64{all.SavedLowKWh, all.SavedHighKWh}, []float64{row.SavedLowKWh, row.SavedHighKWh})

	p := must(response.Curve(panel, 0))[2]
	same(t, []any{p.Time, p.LoadKW, p.ControlsKW, p.AdjustmentKW}, "[2021-02-10T19:00 190 0 0]")
	near(t, p.UsualKW+p.WeatherKW+p.LastHoursKW+p.LastDayKW+p.NewestDayKW+p.MedianKW, p.BaselineKW, 1e-9)
	days := must(response.ReferenceDays(panel, 0))
	same(t, []any{len(days), days[len(days)-1].Date}, "[27 2021-02-09]")

	helped := must(panel.Response(ctx, orderedDay, orderedDay, &gridlens.ResponseOptions{Controls: true}))
	near(t, must(helped.Rows())[0].SavedKWh, 90, 5)
}

func TestAMarketsRuleTakesOtherCountsAndHours(t *testing.T) {
	panel := heatedEstates()
	baseline := func(rule gridlens.RuleOptions) float64 {
		options := &gridlens.ResponseOptions{Baseline: gridlens.BaselineCAISO10In10, Rule: rule}
		return must(must(panel.Response(ctx, orderedDay, orderedDay, options)).Rows())[0].BaselineKW
	}
	// The last two working days drew 188 and 220 kW, and the hours before the order 220.
	near(t, baseline(gridlens.RuleOptions{WorkingDays: 2, NoAdjustment: true}), 204, 1e-6)
	near(t, baseline(gridlens.RuleOptions{WorkingDays: 2, WorkingKept: 1, NoAdjustment: true}), 220, 1e-6)
	near(t, baseline(gridlens.RuleOptions{WorkingDays: 2, AdjustFromHours: 1, AdjustCap: 0.05}), 214.2, 1e-6)
}

func TestAnOrderIsNeverMovedToFit(t *testing.T) {
	panel := heatedEstates()
	for _, order := range []gridlens.TimedOrder{
		{From: onOrderedDay(6).Add(time.Second), To: onOrderedDay(9), RequiredCut: 0.1},
		{From: onOrderedDay(9), To: onOrderedDay(6), RequiredCut: 0.1},
		{To: onOrderedDay(9), RequiredCut: 0.1},
	} {
		same(t, errors.Is(panel.AddTimedOrder("far", order), gridlens.ErrInvalidArgument), true)
	}
}
