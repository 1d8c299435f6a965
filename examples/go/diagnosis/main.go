// Learns the faults of simulated charging piles, diagnoses others, and says which signal gave each fault away.
package main

import (
	"context"
	"fmt"

	"examples/internal/sample"
	"gridlens"
)

var (
	states  = []string{"healthy", "worn contactor", "stuck lock", "failing rectifier"}
	signals = []string{"thdi_pct", "thdv_pct", "door_v", "k1k2_drive_v", "lock_drive_v", "emergency_stop_v"}
)

func main() {
	ctx := context.Background()
	trained := train(ctx)
	defer trained.Close()
	model := sample.Must(trained.Bind(signals, states))
	defer model.Close()

	piles := sample.Read("piles-test.csv")
	rows := piles.Numbers(signals...)
	probabilities := sample.Must(model.Predict(ctx, rows))
	faults, right := 0, 0
	for i, state := range sample.Must(model.Decide(probabilities)) {
		if state == trueState(piles.Rows[i]) {
			right++
		}
		if state == gridlens.NoClass || state == model.HealthyClass() {
			continue
		}
		if faults++; faults <= 5 {
			most := largest(sample.Must(model.Explain(ctx, rows.Slice(i, i+1), []int{state})).Values)
			fmt.Printf("%s  %-17s  p = %.3f  mostly from %s = %g\n",
				piles.Rows[i][piles.Header[0]], states[state], probabilities.Row(i)[state], signals[most], rows.Row(i)[most])
		}
	}
	fmt.Printf("%d faults called among %d simulated piles; %.1f %% of all verdicts are right\n",
		faults, rows.Rows(), 100*float64(right)/float64(rows.Rows()))

	unknown := 0
	for _, strangeness := range sample.Must(model.Strangeness(ctx, rows, probabilities)) {
		if strangeness > 1 {
			unknown++
		}
	}
	fmt.Printf("%d piles are unlike their class, and may have a fault that training never had\n", unknown)
}

// A product would load a model that `gridlens diagnose fit` wrote, with LoadDiagnoser.
func train(ctx context.Context) *gridlens.Diagnoser {
	piles := sample.Read("piles-train.csv")
	columns := piles.Header[1 : 1+len(signals)]
	data := gridlens.LabelledRows{Rows: piles.Numbers(columns...), Columns: columns, Classes: states}
	for _, pile := range piles.Rows {
		data.Labels = append(data.Labels, trueState(pile))
	}
	// A missed fault costs more than a false alarm.
	return sample.Must(gridlens.FitDiagnoser(ctx, data, &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, Threshold: 0.3}))
}

func trueState(pile map[string]string) int {
	for state, name := range states {
		if name == pile["state"] {
			return state
		}
	}
	return gridlens.NoClass
}

func largest(values []float64) (at int) {
	for i, value := range values {
		if value > values[at] {
			at = i
		}
	}
	return at
}
