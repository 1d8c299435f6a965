package gridlens_test

import (
	"testing"
	"time"

	"gridlens"
)

func TestEnergyStampedAtItsEndBecomesPower(t *testing.T) {
	power := make([]float64, 3)
	options := &gridlens.ResampleOptions{Quantity: gridlens.QuantityEnergy, StampAtEnd: true, Interval: 30 * time.Minute}
	check(gridlens.Resample(power, start, 30*time.Minute, []time.Time{minute(30), minute(60)}, []float64{100, 250}, options))
	same(t, power, []float64{200, 500, nan})
}

func TestAnFHMMDescribesItsAppliances(t *testing.T) {
	options := &gridlens.FHMMOptions{Method: gridlens.MethodLevels, States: map[string]int{"kettle": 2}, OnWatts: map[string]float64{"kettle": 700}}
	fitted := must(gridlens.FitFHMM(ctx, []gridlens.Home{home(830, 2000), home(415, 2000)}, appliances, time.Minute, options))
	model := must(must(gridlens.LoadFHMM(saved(fitted.Save))).Retain())
	same(t, []any{model.Method(), model.Period(), model.Appliances()}, "[levels 1m0s [fridge kettle]]")
	kettle := must(model.Describe())[1]
	same(t, []any{kettle.Name, kettle.OnWatts, kettle.MissingShare, kettle.Finding, len(kettle.StateWatts)}, "[kettle 700 0 thin 2]")
	near(t, float64(kettle.Runs), 15, 1)
	near(t, kettle.StateWatts[1], 2000, 10)
}

func TestDecodingFindsTheKettlesRuns(t *testing.T) {
	model, test := must(fhmm().Bind([]string{"kettle"})), home(200, 2000)
	test.Mains[5] = nan
	details := must(model.DecodeDetails(ctx, test.Mains, time.Minute))
	same(t, details.Watts, must(model.Decode(ctx, test.Mains, time.Minute)))
	same(t, []uint8{details.States.Row(5)[0], details.States.Row(78)[0], details.States.Row(79)[0]}, []uint8{gridlens.MissingState, 0, 1})
	near(t, details.OnProbability.Row(79)[0], 1, 0.01)

	runs := must(model.Runs(details.Watts))
	same(t, []any{len(runs), runs[1].Appliance, runs[1].Start, runs[1].End}, "[2 kettle 162 166]")
	near(t, runs[1].KWh, 2.0*4/60, 0.005)
	score := must(model.Evaluate(gridlens.Matrix{Values: test.Appliances.Column(1), Cols: 1}, details.Watts))[0]
	same(t, []any{score.Appliance, score.F1, score.OnRows}, "[kettle 1 8]")
	near(t, score.TrueKWh, 2.0*8/60, 0.005)
}

func TestEnergyAndScoresAreSummedUpWithoutAnExtraColumn(t *testing.T) {
	model := must(fhmm().Bind([]string{"sauna", "kettle", "fridge"}))
	same(t, must(model.Decode(ctx, []float64{100}, time.Minute)).Row(0)[0], nan)
	same(t, len(must(model.Describe())[0].StateWatts), 0)

	found := must(model.Breakdown([]float64{6000, nan}, gridlens.Matrix{Values: []float64{500, 1500, 0, nan, nan, nan}, Cols: 3}))
	kettle := found.Appliances[1]
	same(t, []any{found.MainsKWh, found.OtherShare, found.MissingRows, kettle.Appliance, kettle.KWh}, "[0.1 0.75 1 kettle 0.025]")
	same(t, kettle.OnRows[int(1500/kettle.BinWatts)], "1")

	scores := []gridlens.ApplianceScore{{NMAE: 9, OnRows: 19}, {NMAE: 0.25, F1: 1, OnRows: 20}, {NMAE: 0.75, F1: 0.5, OnRows: 99}}
	same(t, must(model.MeanScores(scores)), gridlens.MeanScores{NMAE: 0.5, F1: 0.75, Appliances: 2})
}

func TestAFleetDecodesEachMeterAsItsOwnModelWould(t *testing.T) {
	shared, other := fhmm(), home(4000, 2400).Mains
	adapted := must(shared.Adapt(ctx, other, time.Minute))
	near(t, must(adapted.Scales())[1], 1.2, 0.03)
	adaptation := saved(adapted.SaveAdaptation).Bytes()
	same(t, must(must(shared.LoadAdaptation(saved(adapted.SaveAdaptation))).Scales()), must(adapted.Scales()))

	meters := []gridlens.Meter{{Mains: other[:300]}, {Mains: other[:200], Adaptation: adaptation}}
	fleet := must(shared.DecodeFleet(ctx, meters, time.Minute, gridlens.Threads(2)))
	for i, model := range []*gridlens.FHMM{shared, adapted} {
		alone := must(model.DecodeDetails(ctx, meters[i].Mains, time.Minute))
		same(t, fleet[i], gridlens.DecodedMeter{Watts: alone.Watts, LogLikelihood: alone.LogLikelihood})
	}
	same(t, must(shared.DecodeFleet(ctx, meters[:1], time.Minute)), fleet[:1])
}

func TestChainsFromElsewhereDecode(t *testing.T) {
	chain := func(watts float64) gridlens.Chain {
		return gridlens.Chain{
			Means: []float64{0, watts}, Variances: []float64{4, 4}, Initial: []float64{0.5, 0.5},
			Transitions: gridlens.Matrix{Values: []float64{0.9, 0.1, 0.1, 0.9}, Cols: 2},
		}
	}
	model := must(gridlens.FHMMFromChains([]gridlens.Chain{chain(100), chain(2000)}, appliances, time.Second))
	same(t, must(model.DecodeDetails(ctx, []float64{0, 100, 2100, 2000}, time.Second)).States.Values, "[0 0 1 0 1 1 0 1]")
}

func TestAStreamSettlesAsTheBatchDoesAcrossARestart(t *testing.T) {
	model, mains := fhmm(), home(900, 2000).Mains
	stream := must(model.NewStream(nil))
	same(t, must(stream.Live()).Time.IsZero() && must(stream.Status()).SettledUntil.IsZero(), true)
	same(t, len(must(stream.Take())), 0)
	for i, watts := range mains {
		if i == 500 {
			stream = must(model.LoadStream(saved(stream.Save)))
		}
		check(stream.Push(minute(i), watts))
	}
	same(t, must(stream.Live()).Time, minute(899))
	fails(t, stream.Push(minute(0), 1), gridlens.ErrOutOfOrder)
	check(stream.Flush())
	status := must(stream.Status())
	same(t, []any{status.Waiting, status.SettledUntil}, []any{900, minute(900)})

	batch, settled := must(model.DecodeDetails(ctx, mains, time.Minute)), must(stream.Take())
	same(t, len(settled), 900)
	for i, sample := range settled {
		same(t, sample, gridlens.Sample{Time: minute(i), Watts: batch.Watts.Row(i), States: batch.States.Row(i), OnProbability: batch.OnProbability.Row(i)})
	}
	check(stream.Reset())
	check(stream.Push(minute(0), 1))
}

func TestABatchAndAStreamBillEachPeriodWithAnInput(t *testing.T) {
	const day = 1440
	trained := home(4*day, 2000)
	trained.Inputs = gridlens.Inputs{Start: start, Values: gridlens.Matrix{Values: trained.Appliances.Column(0), Cols: 1}}
	options := &gridlens.FHMMOptions{Inputs: []string{"var"}, Steps: 2}
	model := must(gridlens.FitFHMM(ctx, []gridlens.Home{trained}, appliances, time.Minute, options))
	same(t, []any{model.Inputs(), model.Exports(), must(model.Describe())[1].Visibility}, "[[var] false clear]")
	fails(t, errorOf(model.Decode(ctx, trained.Mains, time.Minute)), gridlens.ErrInvalidArgument)

	mains, inputs := trained.Mains[:830], gridlens.Inputs{Start: start, Values: trained.Inputs.Values.Slice(0, 830)}
	periods := []gridlens.BillingPeriod{{Start: start, End: minute(415)}, {Start: minute(415), End: minute(830)}}
	bills := must(model.Energy(ctx, mains, inputs, time.Minute, periods))
	kettle := bills[1].Appliances[1]
	same(t, []any{kettle.Appliance, bills[1].Coverage, kettle.LowKWh <= kettle.KWh && kettle.KWh <= kettle.HighKWh}, "[kettle 1 true]")
	near(t, kettle.KWh, 2.0*20/60, 0.03)

	stream := must(model.NewStream(nil))
	check(stream.EndPeriod(minute(415)))
	same(t, must(stream.EndedEnergy()).Start.IsZero(), true)
	for i, watts := range mains {
		check(stream.PushInputs(minute(i), watts, inputs.Values.Row(i)))
	}
	check(stream.Flush())
	same(t, []gridlens.Bill{must(stream.EndedEnergy()), must(stream.Energy())}, bills)
	same(t, must(stream.Take())[500].Watts, must(model.DecodeInputs(ctx, mains, inputs, time.Minute)).Watts.Row(500))
}

func TestADelayBringsSettledSamplesSooner(t *testing.T) {
	stream := must(fhmm().NewStream(&gridlens.StreamOptions{Delay: 20 * time.Minute}))
	for i, watts := range home(101, 2000).Mains {
		check(stream.Push(minute(i), watts))
	}
	same(t, must(stream.Status()).SettledUntil.Before(minute(80)), false)
}
