// Learns a pumping station's healthy weeks, then lists the alarms of the next one.
package main

import (
	"context"
	"fmt"
	"time"

	"examples/internal/sample"
	"gridlens"
)

func timesOf(table sample.Table) (times []time.Time) {
	for _, row := range table.Rows {
		times = append(times, sample.Must(time.Parse("2006-01-02 15:04", row["timestamp"])))
	}
	return times
}

func main() {
	ctx := context.Background()
	healthy, week := sample.Read("monitor/healthy.csv"), sample.Read("monitor/week.csv")
	tags, options := healthy.Header[1:], &gridlens.MonitorOptions{FalseAlarmsPerDay: 1.0 / 7}
	monitor := sample.Must(gridlens.FitMonitor(ctx, timesOf(healthy), healthy.Numbers(tags...), tags, options))
	defer monitor.Close()

	// A stream gives the same verdicts a row at a time: see the service.
	verdicts := sample.Must(monitor.Run(ctx, timesOf(week), week.Numbers(tags...)))
	fmt.Printf("%d simulated rows\n", len(verdicts))
	for _, alarm := range sample.Must(monitor.Alarms(ctx, verdicts)) {
		fmt.Printf("%s to %s  %s: %s\n", week.Rows[alarm.FirstRow]["timestamp"], week.Rows[alarm.LastRow]["timestamp"], alarm.Tags[0], alarm.Reason)
	}
}
