// Fills a panel of factories, lists those that failed an order to cut load, and those that produced abnormally.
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
	var times []time.Time
	for _, seconds := range load.Numbers("timestamp").Values {
		times = append(times, time.Unix(int64(seconds), 0).UTC()) // The simulated sites keep UTC.
	}
	for _, site := range load.Header[1:] {
		sample.Check(panel.AddLoad(site, times, load.Numbers(site).Values, time.Hour))
	}
}

func day(text string) gridlens.Date {
	return gridlens.DateOf(sample.Must(time.Parse("2006-01-02", text)))
}
