// Times batch calls through the Go binding beside bare cgo calls, and prints the CPU seconds of each as JSON lines.
//
// The bare call reuses its output and has no control. The binding watches a context that could be cancelled and, but
// for the Into methods, allocates its result and pays for collecting it.
package main

// #cgo pkg-config: gridlens
// #include <gridlens.h>
// #include <time.h>
// static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }
import "C"

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"math/rand"
	"os"
	"time"
	"unsafe"

	"gridlens"
)

// Times are added up over all turns, as the best turn would leave garbage collection out.
const turns = 100

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func check(status C.gridlens_status) {
	if status != C.GRIDLENS_OK {
		log.Fatal(gridlens.Code(status))
	}
}

func compare(work string, bare, binding func()) {
	var seconds [2]float64
	for turn := 0; turn < 2*turns; turn++ {
		side := (turn + 1) / 2 % 2 // Each goes first as often as the other.
		start := C.cpu_seconds()
		[]func(){bare, binding}[side]()
		seconds[side] += float64(C.cpu_seconds() - start)
	}
	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{"work": work, "bare": seconds[0] / turns, "binding": seconds[1] / turns}))
}

func stored(model interface{ Save(io.Writer) error }) (*C.uint8_t, C.size_t) {
	var file bytes.Buffer
	must(0, model.Save(&file))
	return (*C.uint8_t)(&file.Bytes()[0]), C.size_t(file.Len())
}

func doubles(values []float64) *C.double { return (*C.double)(&values[0]) }

const rowCount, cols = 20_000, 8

func table(random *rand.Rand) gridlens.LabelledRows {
	data := gridlens.LabelledRows{Rows: gridlens.Matrix{Cols: cols}, Classes: []string{"healthy", "faulty"}}
	for i := 0; i < rowCount; i++ {
		data.Labels = append(data.Labels, i%2)
		for j := 0; j < cols; j++ {
			data.Rows.Values = append(data.Rows.Values, random.NormFloat64()+float64(i%2))
		}
	}
	return data
}

func iforest(ctx context.Context, rows gridlens.Matrix) {
	model := must(gridlens.FitIForest(ctx, rows, nil, nil))
	var bare *C.gridlens_iforest
	file, size := stored(model)
	check(C.gridlens_iforest_load(file, size, &bare, nil))
	scores := make([]float64, rowCount)
	score := func() {
		check(C.gridlens_iforest_score(bare, doubles(rows.Values), rowCount, cols, doubles(scores), rowCount, nil, nil))
	}
	// Score returns a new slice, so its peer makes one too.
	compare("Score, 20,000 rows", func() { scores = make([]float64, rowCount); score() }, func() { must(model.Score(ctx, rows)) })
	compare("ScoreInto, 20,000 rows", score, func() { must(0, model.ScoreInto(ctx, scores, rows)) })
}

func diagnosis(ctx context.Context, data gridlens.LabelledRows) {
	model := must(gridlens.FitDiagnoser(ctx, data, &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, Rounds: 100}))
	var bare *C.gridlens_diagnoser
	file, size := stored(model)
	check(C.gridlens_diagnoser_load(file, size, &bare, nil))
	rows, p := data.Rows, gridlens.Matrix{Values: make([]float64, 2*rowCount), Cols: 2}
	predict := func() {
		check(C.gridlens_diagnoser_predict(bare, doubles(rows.Values), rowCount, cols, doubles(p.Values), 2*rowCount, nil, nil))
	}
	compare("Predict, 20,000 rows", func() { p.Values = make([]float64, 2*rowCount); predict() },
		func() { must(model.Predict(ctx, rows)) })
	compare("PredictInto, 20,000 rows", predict, func() { must(0, model.PredictInto(ctx, p, rows)) })
}

func fhmm(ctx context.Context, random *rand.Rand) {
	const samples, appliances = 30 * 24 * 60, 4
	home := gridlens.Home{Appliances: gridlens.Matrix{Cols: appliances}}
	var on [appliances]bool
	for i := 0; i < samples; i++ {
		mains := 100 + 10*random.Float64()
		for j, watts := range [appliances]float64{120, 500, 1200, 2500} {
			if on[j] = on[j] != (random.Intn(30) == 0); !on[j] {
				watts = 0
			}
			mains += watts
			home.Appliances.Values = append(home.Appliances.Values, watts)
		}
		home.Mains = append(home.Mains, mains)
	}
	options := &gridlens.FHMMOptions{Method: gridlens.MethodEdges}
	model := must(gridlens.FitFHMM(ctx, []gridlens.Home{home}, []string{"a", "b", "c", "d"}, time.Minute, options))
	var bare *C.gridlens_fhmm
	file, size := stored(model)
	check(C.gridlens_fhmm_load(file, size, &bare, nil))
	compare("Decode, 30 days of minutes",
		func() {
			watts := make([]float64, samples*appliances)
			check(C.gridlens_fhmm_decode(bare, doubles(home.Mains), samples, 60000, doubles(watts), samples*appliances, nil, nil))
		},
		func() { must(model.Decode(ctx, home.Mains, time.Minute)) })
}

func codec(ctx context.Context, random *rand.Rand) {
	const width, height = 320, 240
	var frames [2][]uint16
	for i := 0; i < 2*width*height; i++ {
		frames[i%2] = append(frames[i%2], uint16(3000+i/2%width+random.Intn(16)))
	}
	encoder := must(must(gridlens.BuiltinCodec()).NewEncoder(nil))
	var model *C.gridlens_codec
	var bare *C.gridlens_encoder
	check(C.gridlens_codec_builtin(&model, nil))
	check(C.gridlens_encoder_new(model, nil, &bare, nil))
	compare("Encode, two 320x240 frames", func() {
		for _, samples := range frames {
			var packet C.gridlens_buffer
			check(C.gridlens_encoder_encode(bare, unsafe.Pointer(&samples[0]), 2*width*height, width, height, C.GRIDLENS_PIXELS_GREY16,
				0, 0, nil, 0, &packet, nil, nil))
			C.gridlens_buffer_free(&packet)
		}
	}, func() {
		for _, samples := range frames {
			must(encoder.Encode(ctx, gridlens.Grey16Frame(samples, width, height)))
		}
	})
}

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	random := rand.New(rand.NewSource(1))
	data := table(random)
	iforest(ctx, data.Rows)
	diagnosis(ctx, data)
	fhmm(ctx, random)
	codec(ctx, random)
}
