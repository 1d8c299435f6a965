package gridlens_test

import (
	"math"
	"testing"
	"time"

	"gridlens"
)

// pump is a log of minutes in which the flow is twice the speed.
func pump(minutes int) (times []time.Time, rows gridlens.Matrix) {
	rows.Cols = 2
	for i := 0; i < minutes; i++ {
		speed := float64(50 + i*7%31)
		times, rows.Values = append(times, minute(i)), append(rows.Values, speed, 2*speed+float64(i%3)/4)
	}
	return times, rows
}

func monitor() *gridlens.Monitor {
	times, rows := pump(310)
	return must(gridlens.FitMonitor(ctx, times, rows, []string{"speed", "flow"}, nil))
}

func TestAMonitorDescribesItsOptionsAndTags(t *testing.T) {
	times, rows := pump(310)
	options := &gridlens.MonitorOptions{FalseAlarmsPerDay: 2.88, OnDelay: 4 * time.Minute, OffDelayRows: 9, Linear: true}
	fitted := must(gridlens.FitMonitor(ctx, times, rows, []string{"speed", "flow"}, options))
	bound := must(must(must(gridlens.LoadMonitor(saved(fitted.Save))).Retain()).Bind([]string{"flow", "note", "speed"}))
	about := must(bound.Describe())
	near(t, about.FalseAlarms, 2, 1e-9)
	same(t, []any{about.Step, about.OnDelayRows, about.OffDelayRows, about.HistoryRows, len(about.Tags)}, "[1m0s 4 9 310 2]")
	same(t, []any{about.Tags[1].Name, about.Tags[1].Mean, about.Tags[1].Range}, "[speed 65 {Least:50 Most:80}]")
	fails(t, errorOf(gridlens.FitMonitor(ctx, times[1:], rows, nil, nil)), gridlens.ErrInvalidArgument)
}

func TestARunGivesAlarmsThatAreHeldAgainstIncidents(t *testing.T) {
	model := monitor()
	times, rows := pump(40)
	rows.Row(20)[1] = 65535
	verdicts := must(model.Run(ctx, times, rows))
	same(t, []any{verdicts[20].Started, verdicts[20].Tag, verdicts[20].Reason, verdicts[26].Ended}, "[true flow error code true]")
	same(t, must(model.Alarms(ctx, verdicts)), "[{FirstRow:20 LastRow:25 Peak:10 Tags:[flow] Reason:error code Open:false}]")

	found := must(model.Evaluate(ctx, times, verdicts, []gridlens.Incident{{minute(0), minute(1)}, {minute(19), minute(21)}}))
	same(t, []any{found.Caught, found.FalseAlarms, found.HealthyRows, found.Outcomes[0].Caught, found.Outcomes[1].Delay}, "[1 0 35 false 1m0s]")

	_, history := pump(310)
	independent := must(gridlens.FitMonitor(ctx, nil, history, nil, nil))
	plants := []gridlens.Plant{{model, times, rows}, {independent, nil, rows.Slice(0, 21)}, {model, times[:9], rows.Slice(0, 9)}}
	same(t, must(gridlens.RunPlants(ctx, plants, gridlens.Threads(2))),
		[][]gridlens.MonitorVerdict{verdicts, must(independent.Run(ctx, nil, rows.Slice(0, 21))), verdicts[:9]})
	fails(t, errorOf(gridlens.RunPlants(ctx, []gridlens.Plant{{model, nil, rows}})), gridlens.ErrInvalidArgument)
	fails(t, errorOf(gridlens.RunPlants(ctx, make([]gridlens.Plant, 1))), gridlens.ErrInvalidArgument)
}

func TestAMonitorStreamIsShelvedAndRestored(t *testing.T) {
	model := monitor()
	stream := must(model.NewStream())
	same(t, must(stream.Push(minute(0), []float64{60, 65535})).Started, true)
	near(t, must(stream.Expected())[1], 120.25, 0.5)
	check(stream.Shelve("flow"))
	fails(t, stream.Shelve("flwo"), gridlens.ErrInvalidArgument)

	restored := must(model.LoadStream(saved(stream.Save)))
	same(t, must(restored.Push(minute(1), []float64{67, math.Inf(1)})).Ended, true)
	must(restored.Push(minute(9999), []float64{74, nan}))
	must(restored.Push(minute(2), []float64{74, nan}))
	same(t, must(restored.Status()), gridlens.MonitorStatus{Shelved: []string{"flow"}, WrongTimes: 1})
	check(restored.Unshelve("flow"))
	same(t, must(restored.Push(minute(3), []float64{50, 65535})).Started, true)
	fails(t, errorOf(restored.Push(minute(0), []float64{50, 100})), gridlens.ErrOutOfOrder)
	check(restored.Reset())
	same(t, must(restored.Push(minute(0), []float64{50, 100})).Alarm, false)
}
