package gridlens_test

import (
	"testing"
	"time"

	"gridlens"
)

func TestACodeIsFoundUnlessReadingsAreKept(t *testing.T) {
	times, watts := []time.Time{minute(0), minute(1), minute(2), minute(3)}, []float64{100, 65535, 120, 9000}
	same(t, must(gridlens.Screen(times, watts, &gridlens.ResampleOptions{Rating: 1000})), []int{1, 3})
	same(t, len(must(gridlens.Screen(times, watts, &gridlens.ResampleOptions{KeepReadings: true}))), 0)
	same(t, must(fhmm().Screen(watts[:3])), []int{1})
	same(t, len(must(must(fhmm().KeepReadings()).Screen(watts))), 0)
}

func TestFitsCountWhatTheyLeftOut(t *testing.T) {
	dirty := home(830, 2000)
	dirty.Mains[7] = -9999
	rows := gridlens.Matrix{Values: dirty.Mains, Cols: 1}
	for keep, want := range map[bool]int{false: 1, true: 0} {
		options := &gridlens.FHMMOptions{Method: gridlens.MethodEdges, KeepReadings: keep}
		same(t, must(gridlens.FitFHMM(ctx, []gridlens.Home{dirty}, appliances, time.Minute, options)).ImpossibleReadings(), want)
		same(t, must(gridlens.FitIForest(ctx, rows, nil, &gridlens.IForestOptions{KeepReadings: keep})).ImpossibleReadings(), want)
	}
}

func TestAStreamCountsCodesAndRestarts(t *testing.T) {
	stream := must(fhmm().NewStream(nil))
	check(stream.Push(minute(100_000), 65535))
	for i := 0; i < 40; i++ {
		check(stream.Push(minute(i), 100))
	}
	status := must(stream.Status())
	same(t, []int{status.ImpossibleReadings, status.Restarts}, []int{1, 1})
}

func TestAPanelCountsACodeInItsRows(t *testing.T) {
	panel := panel(time.UTC)
	check(panel.AddLoad("a", []time.Time{time.Date(2021, time.February, 10, 12, 0, 0, 0, time.UTC)}, []float64{65535}, time.Hour))
	graded := must(must(panel.Response(ctx, orderedDay, orderedDay, nil)).Rows())[0]
	scored := must(must(panel.Abnormal(ctx, orderedDay, orderedDay, nil)).Rows())[0]
	same(t, []any{must(panel.ImpossibleReadings()), graded.ImpossibleReadings, scored.ImpossibleReadings, graded.Grade}, "[1 1 1 full]")
	check(panel.KeepReadings(true))
	same(t, must(panel.ImpossibleReadings()), 0)
}
