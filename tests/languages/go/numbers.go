// Prints what ../numbers.c prints, through the Go binding. Usage: numbers GOLDEN_FOLDER
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"time"

	"gridlens"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func golden(name string) io.Reader {
	return bytes.NewReader(must(os.ReadFile(filepath.Join(os.Args[1], name))))
}

// generator gives a function that draws a whole number below n.
func generator() func(n int) int {
	state := uint64(1)
	return func(n int) int {
		state = state*6364136223846793005 + 1442695040888963407
		return int(state >> 33 % uint64(n))
	}
}

func printBytes(label string, data []byte) {
	hash := fnv.New64a()
	hash.Write(data)
	fmt.Printf("%s %016x\n", label, hash.Sum64())
}

func printNumbers[T int | uint16 | float64](label string, numbers []T) {
	var data []byte
	for _, number := range numbers {
		bits := math.Float64bits(float64(number))
		if math.IsNaN(float64(number)) {
			bits = math.MaxUint64
		}
		data = binary.LittleEndian.AppendUint64(data, bits)
	}
	printBytes(label, data)
}

func resample() {
	draw := generator()
	times, values, power := make([]time.Time, 200), make([]float64, 200), make([]float64, 60)
	for i := range times {
		times[i] = time.UnixMilli(int64(17000*i + draw(5000)))
		values[i] = float64(draw(3000))
	}
	check(gridlens.Resample(power, time.Unix(0, 0), time.Minute, times, values, nil))
	printNumbers("resample", power)
}

func fhmm() {
	draw := generator()
	home := gridlens.Home{Appliances: gridlens.Matrix{Cols: 2}}
	for i := 0; i < 3000; i++ {
		fridge, kettle := 0, 0
		if i%47 < 19 {
			fridge = 120 + draw(8)
		}
		if i%83 < 4 {
			kettle = 2000 + draw(64)
		}
		home.Appliances.Values = append(home.Appliances.Values, float64(fridge), float64(kettle))
		home.Mains = append(home.Mains, float64(fridge+kettle+60+draw(8)))
	}
	options := &gridlens.FHMMOptions{Method: gridlens.MethodEdges}
	var file bytes.Buffer
	check(must(gridlens.FitFHMM(ctx, []gridlens.Home{home}, []string{"fridge", "kettle"}, time.Minute, options)).Save(&file))
	printBytes("fhmm.fit", file.Bytes())

	model := must(gridlens.LoadFHMM(&file))
	home.Mains[100] = math.NaN()
	printNumbers("fhmm.decode", must(model.Decode(ctx, home.Mains, time.Minute)).Values)

	stream := must(model.NewStream(nil))
	var live []float64
	for i, watts := range home.Mains {
		check(stream.Push(time.Unix(60*int64(i), 0), watts))
		live = append(live, must(stream.Live()).Watts...)
	}
	printNumbers("fhmm.live", live)
}

func iforest() {
	draw := generator()
	rows := gridlens.Matrix{Values: make([]float64, 300*3), Cols: 3}
	for i := range rows.Values {
		rows.Values[i] = math.NaN()
		if i%41 != 40 {
			rows.Values[i] = []float64{218, 1, 22}[i%3] + float64(draw(256))/8
		}
	}
	forest := must(gridlens.LoadIForest(golden("iforest/forest.model")))
	printNumbers("iforest.score", must(forest.Score(ctx, rows)))
	printNumbers("iforest.explain", must(forest.Explain(ctx, rows)).Values)
}

func monitor() {
	const healthy, columns = 300, 3
	draw := generator()
	times, rows := make([]time.Time, 400), gridlens.Matrix{Cols: columns}
	for i := range times {
		load := draw(64)
		times[i] = time.Unix(60*int64(i), 0)
		for j := 0; j < columns; j++ {
			value := float64(load) + float64(draw(32))/8
			if i >= healthy && j == 1 {
				value += 20
			}
			rows.Values = append(rows.Values, value)
		}
	}
	history := gridlens.Matrix{Values: rows.Values[:healthy*columns], Cols: columns}
	model := must(gridlens.FitMonitor(ctx, times[:healthy], history, nil, nil))
	var file bytes.Buffer
	check(model.Save(&file))
	printBytes("monitor.fit", file.Bytes())
	var judged []float64
	for _, verdict := range must(model.Run(ctx, times, rows)) {
		judged = append(judged, verdict.Score, verdict.Expected, float64(verdict.Reason))
	}
	printNumbers("monitor.run", judged)
}

func profile() {
	const orderedDay = 20210210
	draw := generator()
	panel := must(gridlens.NewPanel())
	check(panel.AddOrder(gridlens.EverySite, orderedDay, orderedDay, 0.5))
	for site := 0; site < 12; site++ {
		times, kw := make([]time.Time, 42*24), make([]float64, 42*24)
		for hour := range times {
			day, usual, quarters := hour/24, 40, 4
			if day%7 < 5 && hour%24 >= 8 && hour%24 < 20 {
				usual = 200
			}
			if day == 37 {
				quarters = 1 + site%4
			}
			times[hour] = time.Date(2021, time.January, 4, hour, 0, 0, 0, time.UTC)
			kw[hour] = float64((usual+draw(16))*quarters) / 4
		}
		id := string(rune('a' + site))
		check(panel.AddSite(gridlens.Site{ID: id, Industry: "steel", Region: "north", CapacityKW: 300}))
		check(panel.AddLoad(id, times, kw, time.Hour))
	}

	var graded, saved, scored []float64
	for _, row := range must(must(panel.Response(ctx, orderedDay, orderedDay, nil)).Rows()) {
		graded = append(graded, float64(row.Grade), row.Cut, row.BaselineKW)
		saved = append(saved, row.SavedKWh, row.SavedLowKWh, row.SavedHighKWh)
	}
	printNumbers("profile.response", graded)
	printNumbers("profile.savings", saved)
	for _, row := range must(must(panel.Abnormal(ctx, 20210208, 20210208, nil)).Rows()) {
		scored = append(scored, float64(row.Reason), row.Score, row.PeerCorrelation)
	}
	printNumbers("profile.abnormal", scored)
}

func diagnosis() {
	draw := generator()
	rows := gridlens.Matrix{Values: make([]float64, 100*6), Cols: 6}
	for i := range rows.Values {
		if i%6 < 4 {
			rows.Values[i] = 11 + float64(draw(64))/32
		} else {
			rows.Values[i] = float64(draw(64)) / 4
		}
	}
	model := must(gridlens.LoadDiagnoser(golden("diagnosis/stack.model")))
	probabilities := must(model.Predict(ctx, rows))
	printNumbers("diagnosis.predict", probabilities.Values)
	printNumbers("diagnosis.decide", must(model.Decide(probabilities)))
}

func codec() {
	const width, height = 48, 32
	draw := generator()
	model := must(gridlens.BuiltinCodec())
	encoder, decoder := must(model.NewEncoder(&gridlens.EncoderOptions{MaxError: 2})), must(model.NewDecoder(nil))
	for second := 0; second < 3; second++ {
		samples := make([]uint16, width*height)
		for i := range samples {
			samples[i] = uint16(3000 + 5*(i%width) + i/width*second + draw(8))
		}
		frame := gridlens.Grey16Frame(samples, width, height)
		frame.Time = time.Unix(int64(second), 0)
		packet := must(encoder.Encode(ctx, frame))
		printBytes("codec.packet", packet)
		printNumbers("codec.pixels", must(decoder.Decode(ctx, packet)).Samples())
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: numbers GOLDEN_FOLDER")
	}
	resample()
	fhmm()
	iforest()
	monitor()
	profile()
	diagnosis()
	codec()
}
