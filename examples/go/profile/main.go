// Fills a panel of factories, lists those that failed an order to cut load, and those that produced abnormally. Then
// gives the kWh that heated estates saved under orders of a few cold hours.
package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"examples/internal/sample"
	"gridlens"
)

func main() {
	ctx := context.Background()
	panel := sample.Must(gridlens.NewPanel())
	defer panel.Close()
	fill(panel)

	response := sample.Must(panel.Response(ctx, 20250301, 20250331, nil))
	defer response.Close()
	totals := sample.Must(response.Totals(gridlens.BySite))
	fmt.Printf("Of %d simulated sites, these did not meet the order in March:\n", len(totals))
	fmt.Printf("%-14s %11s %15s %6s\n", "site", "days failed", "days not judged", "cut")
	for _, total := range totals {
		failed, unjudged, cut := total.None+total.Partial, total.NoData+total.NoBaseline, ""
		if !math.IsNaN(total.Cut) {
			cut = fmt.Sprintf(" %4.0f %%", 100*total.Cut)
		}
		if failed+unjudged > 0 {
			fmt.Printf("%-14s %11d %15d%s\n", total.Group, failed, unjudged, cut)
		}
	}

	abnormal := sample.Must(panel.Abnormal(ctx, 20250225, 20250225, nil))
	defer abnormal.Close()
	fmt.Println("\nThese produced abnormally on 25 February:")
	for _, row := range sample.Must(abnormal.Rows()) {
		if row.Abnormal {
			fmt.Printf("%-14s %.2f  %s\n", row.Site, row.Score, row.ReasonWords)
		}
	}
	listSavings(ctx)
}

func listSavings(ctx context.Context) {
	panel := sample.Must(gridlens.NewPanel())
	defer panel.Close()
	load, weather := sample.Read("profile/estates.csv"), sample.Read("profile/weather.csv")
	for _, site := range load.Header[1:] {
		sample.Check(panel.AddSite(gridlens.Site{ID: site}))
		sample.Check(panel.AddLoad(site, timesOf(load), load.Numbers(site).Values, time.Hour))
	}
	sample.Check(panel.AddWeather(gridlens.DefaultStation, timesOf(weather), weather.Numbers("temperature").Values))
	for _, row := range sample.Read("profile/peaks.csv").Rows {
		at := func(column string) time.Time { return sample.Must(time.Parse("2006-01-02T15:04", row[column])) }
		sample.Check(panel.AddTimedOrder(gridlens.EverySite, gridlens.TimedOrder{
			From: at("from"), To: at("to"), Notice: at("notice"), RequiredCut: sample.Number(row["required_cut"]),
		}))
	}

	response := sample.Must(panel.Response(ctx, 20250101, 20250131, nil))
	defer response.Close()
	fmt.Println("\nSimulated estates saved this much in January's cold spell:")
	for _, total := range sample.Must(response.Totals(gridlens.BySite)) {
		fmt.Printf("%-14s %5.0f kWh (%.0f to %.0f)\n", total.Group, total.SavedKWh, total.SavedLowKWh, total.SavedHighKWh)
	}
}

func fill(panel *gridlens.Panel) {
	for _, row := range sample.Read("profile/sites.csv").Rows {
		capacity := sample.Number(row["capacity_kw"])
		sample.Check(panel.AddSite(gridlens.Site{ID: row["id"], Industry: row["industry"], Region: row["region"], CapacityKW: capacity}))
	}
	for _, row := range sample.Read("profile/holidays.csv").Rows {
		kind := gridlens.Holiday
		if row["kind"] == "working" {
			kind = gridlens.WorkingDay
		}
		sample.Check(panel.SetDay(gridlens.EverySite, day(row["date"]), kind))
	}
	for _, row := range sample.Read("profile/orders.csv").Rows {
		sample.Check(panel.AddOrder(gridlens.EverySite, day(row["from"]), day(row["to"]), sample.Number(row["required_cut"])))
	}

	load := sample.Read("profile/load.csv")
	times := timesOf(load)
	for _, site := range load.Header[1:] {
		sample.Check(panel.AddLoad(site, times, load.Numbers(site).Values, time.Hour))
	}
}

func timesOf(table sample.Table) (times []time.Time) {
	for _, seconds := range table.Numbers("timestamp").Values {
		times = append(times, time.Unix(int64(seconds), 0).UTC()) // The simulated sites keep UTC.
	}
	return times
}

func day(text string) gridlens.Date {
	return gridlens.DateOf(sample.Must(time.Parse("2006-01-02", text)))
}
