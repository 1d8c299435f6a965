// Learns what ordinary transformer readings look like, then judges new ones.
package main

import (
	"bytes"
	"context"
	"fmt"

	"examples/internal/sample"
	"gridlens"
)

func main() {
	ctx := context.Background()

	// Fit once, and keep the bytes. `gridlens iforest fit` writes the same ones.
	history := sample.Read("iforest/history.csv")
	columns := history.Header[1:6]
	fitted := sample.Must(gridlens.FitIForest(ctx, history.Numbers(columns...), columns, nil))
	defer fitted.Close()
	var file bytes.Buffer
	sample.Check(fitted.Save(&file))

	// In service: load the bytes, and say in which order the columns will come.
	today := sample.Read("iforest/today.csv")
	loaded := sample.Must(gridlens.LoadIForest(&file))
	defer loaded.Close()
	forest := sample.Must(loaded.Bind(today.Header[1:6]))
	defer forest.Close()

	fmt.Printf("%d simulated readings; a score above %.3f is an anomaly\n", len(today.Rows), forest.Threshold())
	fmt.Printf("%-12s %-6s %-13s %-13s %s\n", "transformer", "score", "because", "of", "planted")
	for i, verdict := range sample.Must(forest.Judge(ctx, today.Numbers(forest.Columns()...))) {
		if row := today.Rows[i]; verdict.Anomaly {
			fmt.Printf("%-12s %-6.3f %-13s %-13s %s\n", row[today.Header[0]], verdict.Score, verdict.Reason, verdict.Column, row["planted"])
		}
	}
}
