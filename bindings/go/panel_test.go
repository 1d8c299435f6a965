package gridlens_test

import (
	"testing"
	"time"

	"gridlens"
)

func TestSitesAreGradedByTheirOwnClock(t *testing.T) {
	panel := panel(time.FixedZone("east", 8*3600))
	load, baseline, err := panel.ResponseCurves("a", orderedDay)
	check(err)
	near(t, baseline[7], 40, 2)
	near(t, baseline[8], 200, 2)
	near(t, load[8], 80, 2)

	response := must(panel.Response(ctx, orderedDay, orderedDay, nil))
	panel.Close()
	rows := must(response.Rows())
	a, b := rows[0], rows[1]
	same(t, []any{len(rows), a.Site, a.Date, a.Grade, a.RequiredCut, a.Coverage, a.Hours, a.Cluster}, "[12 a 2021-02-10 full 0.5 1 24 -1]")
	same(t, []any{b.Site, b.Grade, b.Note}, []any{"b", gridlens.GradeNone, gridlens.NoteConfident})
	near(t, a.Cut, 0.6, 0.01)
	near(t, a.BaselineKW, 120.5, 1)

	south := must(response.Totals(gridlens.ByRegion))[1]
	same(t, []any{south.Group, south.Full, south.None}, "[south 0 6]")
	sites, all := must(response.Totals(gridlens.BySite)), must(response.Totals(gridlens.ByAll))[0]
	same(t, []any{sites[0].Compliance, sites[1].Compliance, sites[1].WorstRow}, "[complied failed 1]")
	same(t, []any{all.Group, all.SitesComplied, all.SitesNotJudged, all.SitesFailed}, "[all 6 0 6]")
	near(t, sites[0].SavedKWh, 0.6*120.5*24, 30)
	near(t, b.ExcessKW, 0.5*120.5, 2)
	for by, want := range map[gridlens.Grouping]string{gridlens.BySite: "a", gridlens.ByDay: "2021-02-10", gridlens.ByIndustry: "steel"} {
		same(t, must(response.Totals(by))[0].Group, want)
	}
}

func TestClustersPartThoseThatObeyedFromTheRest(t *testing.T) {
	response := must(panel(time.UTC).Response(ctx, orderedDay, orderedDay, &gridlens.ResponseOptions{Clusters: true}))
	clusters := must(response.Clusters())
	same(t, []any{clusters[0].Grade, clusters[0].Sites, clusters[len(clusters)-1].Grade}, "[full 6 none]")
	var chosen []int
	for _, trial := range must(response.Trials()) {
		if trial.Chosen {
			chosen = append(chosen, trial.K)
		}
	}
	same(t, chosen, []int{len(clusters)})
}

func TestTheCalendarChoosesTheBaseline(t *testing.T) {
	panel := panel(time.UTC)
	check(panel.SetDay("a", orderedDay, gridlens.Holiday))
	check(panel.SetWeekend("b", time.Sunday, time.Saturday))
	check(panel.SetDay("b", orderedDay, gridlens.Holiday))
	check(panel.SetWeekend("c", time.Wednesday))
	median := &gridlens.ResponseOptions{Baseline: gridlens.BaselineMedian}
	rows := must(must(panel.Response(ctx, orderedDay, orderedDay, median)).Rows())
	for i, want := range []float64{40.5, 40.5, 120.5} {
		near(t, rows[i].BaselineKW, want, 1)
	}
	check(panel.ForgetBefore(orderedDay))
	same(t, must(must(panel.Response(ctx, orderedDay, orderedDay, nil)).Rows())[0].Grade, gridlens.GradeNoBaseline)
}

func TestANightShiftIsAbnormal(t *testing.T) {
	abnormal := must(panel(time.UTC).Abnormal(ctx, 20210208, 20210208, nil))
	row := must(abnormal.Rows())[3]
	same(t, []any{row.Site, row.Abnormal, row.Production}, "[d true continuous]")
	load, usual, peers, err := abnormal.Curves(3)
	check(err)
	near(t, load[2], 200, 2)
	near(t, usual[2], 40, 2)
	near(t, peers[12], 200, 2)
	total := must(abnormal.Totals(gridlens.ByDay))[0]
	same(t, total, gridlens.AbnormalTotal{Group: "2021-02-08", Abnormal: 1, Ordinary: 11, TopScore: row.Score, Sites: 12, SitesFlagged: 1, StrangestRow: 3})
}
