package gridlens_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand"
	"testing"
	"time"

	"gridlens"
)

var (
	ctx = context.Background()
	nan = math.NaN()
	// A Monday.
	start = time.Date(2021, time.January, 4, 0, 0, 0, 0, time.UTC)
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// same compares as text, in which NaN equals NaN and a float64 keeps all its bits.
func same(t *testing.T, got, want any) {
	t.Helper()
	if got, want := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); got != want {
		t.Errorf("got %.300s, want %.300s", got, want)
	}
}

func near(t *testing.T, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("got %v, want %v within %v", got, want, tolerance)
	}
}

func fails(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func saved(save func(io.Writer) error) *bytes.Buffer {
	file := new(bytes.Buffer)
	check(save(file))
	return file
}

func minute(i int) time.Time { return start.Add(time.Duration(i) * time.Minute) }

var appliances = []string{"fridge", "kettle"}

// home has a fridge of 120 W that runs for 19 minutes in 47, and a kettle that runs for 4 in 83.
func home(minutes int, kettleWatts float64) gridlens.Home {
	random := rand.New(rand.NewSource(1))
	home := gridlens.Home{Appliances: gridlens.Matrix{Cols: 2}}
	for i := 0; i < minutes; i++ {
		fridge, kettle := 0.0, 0.0
		if i%47 < 19 {
			fridge = 120 + random.NormFloat64()
		}
		if i%83 >= 79 {
			kettle = kettleWatts + 10*random.NormFloat64()
		}
		home.Appliances.Values = append(home.Appliances.Values, fridge, kettle)
		home.Mains = append(home.Mains, fridge+kettle+60+random.NormFloat64())
	}
	return home
}

func fhmm() *gridlens.FHMM {
	options := &gridlens.FHMMOptions{Method: gridlens.MethodEdges, States: map[string]int{"fridge": 2, "kettle": 2}}
	return must(gridlens.FitFHMM(ctx, []gridlens.Home{home(3000, 2000)}, appliances, time.Minute, options))
}

// chargers read 230 V and 16 A, but every fourth has a surge to 260 V.
func chargers(n int) gridlens.LabelledRows {
	random := rand.New(rand.NewSource(1))
	data := gridlens.LabelledRows{Rows: gridlens.Matrix{Cols: 2}, Columns: []string{"volts", "amps"}, Classes: []string{"fine", "surge"}}
	for i := 0; i < n; i++ {
		surge := i % 4 / 3
		data.Rows.Values = append(data.Rows.Values, 230+30*float64(surge)+random.NormFloat64(), 16+random.NormFloat64())
		data.Labels = append(data.Labels, surge)
	}
	return data
}

func iforest() *gridlens.IForest {
	data := chargers(400)
	return must(gridlens.FitIForest(ctx, data.Rows, data.Columns, nil))
}

func diagnoser() *gridlens.Diagnoser {
	options := &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, Rounds: 40, HealthyClass: "fine"}
	return must(gridlens.FitDiagnoser(ctx, chargers(400), options))
}

// The panel's sites are told to halve their load on its 38th day, a Wednesday.
const orderedDay = 20210210

// panel has six weeks of twelve sites, which draw 200 kW on working days from 08:00 to 20:00 by their own clock, and
// else 40 kW. The even ones obey the order. Site "d" works through the night of 8 February.
func panel(zone *time.Location) *gridlens.Panel {
	random := rand.New(rand.NewSource(1))
	panel := must(gridlens.NewPanel())
	check(panel.AddOrder(gridlens.EverySite, orderedDay, orderedDay, 0.5))
	for site := 0; site < 12; site++ {
		times, kw := make([]time.Time, 42*24), make([]float64, 42*24)
		for hour := range times {
			day := hour / 24
			times[hour], kw[hour] = time.Date(2021, time.January, 4, hour, 0, 0, 0, zone), 40+random.Float64()
			if day%7 < 5 && hour%24 >= 8 && hour%24 < 20 || site == 3 && day == 35 {
				kw[hour] += 160
			}
			if day == 37 && site%2 == 0 {
				kw[hour] *= 0.4
			}
		}
		id := string(rune('a' + site))
		check(panel.AddSite(gridlens.Site{ID: id, Industry: "steel", Region: []string{"north", "south"}[site%2], CapacityKW: 300}))
		check(panel.AddLoad(id, times, kw, time.Hour))
	}
	return panel
}

const width, height = 48, 32

// thermal is a still ramp under sensor noise, tagged with its number.
func thermal(number int) gridlens.Frame {
	random := rand.New(rand.NewSource(int64(number)))
	samples := make([]uint16, width*height)
	for i := range samples {
		samples[i] = uint16(3000 + 5*(i%width) + random.Intn(8))
	}
	frame := gridlens.Grey16Frame(samples, width, height)
	frame.Time, frame.Tag = minute(number), []byte(fmt.Sprint(number))
	return frame
}

func footage(frames int) *gridlens.Footage {
	footage := must(gridlens.NewFootage())
	check(footage.AddClip(thermal(0), thermal(1)))
	for i := 2; i < frames; i++ {
		check(footage.Extend(thermal(i)))
	}
	return footage
}
