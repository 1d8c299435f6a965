package gridlens_test

import (
	"context"
	"errors"
	"io"
	"math"
	"reflect"
	"sort"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"gridlens"
)

func together(goroutines int, work func(i int)) {
	var running sync.WaitGroup
	for i := 0; i < goroutines; i++ {
		running.Add(1)
		go func(i int) {
			defer running.Done()
			work(i)
		}(i)
	}
	running.Wait()
}

func TestEveryMethodIsAnErrorAfterCloseAndOnAZeroValue(t *testing.T) {
	model, panel, codec, clips := fhmm(), panel(time.UTC), must(gridlens.BuiltinCodec()), footage(2)
	values := []io.Closer{
		must(model.NewStream(nil)), model, iforest(), diagnoser(), monitor(), must(monitor().NewStream()),
		must(panel.Response(ctx, orderedDay, orderedDay, nil)), must(panel.Abnormal(ctx, orderedDay, orderedDay, nil)), panel,
		must(codec.NewEncoder(nil)), must(codec.NewDecoder(nil)), must(codec.NewArchiveWriter(io.Discard, nil)), codec, clips,
		must(gridlens.NewPacketReader(strings.NewReader(""))), must(gridlens.NewArchiveReader(strings.NewReader(""), nil)),
	}
	for _, value := range values {
		for _, value := range []io.Closer{value, reflect.New(reflect.TypeOf(value).Elem()).Interface().(io.Closer)} {
			check(value.Close())
			check(value.Close())
			for i, v := 0, reflect.ValueOf(value); i < v.NumMethod(); i++ {
				results := v.Method(i).Call(arguments(v.Method(i).Type(), ctx, strings.NewReader(""), io.Discard, clips))
				last, name := results[len(results)-1], v.Type().Method(i).Name
				if err, _ := last.Interface().(error); last.Type().Name() == "error" && name != "Close" && !errors.Is(err, gridlens.ErrClosed) {
					t.Errorf("%T.%s gave %v", value, name, err)
				}
			}
		}
	}
}

// arguments gives each fixed parameter the first of the offers that fits it, or else its zero value.
func arguments(method reflect.Type, offers ...any) (values []reflect.Value) {
	for i := 0; i < method.NumIn() && !(method.IsVariadic() && i == method.NumIn()-1); i++ {
		value := reflect.Zero(method.In(i))
		for _, offer := range offers {
			if reflect.TypeOf(offer).AssignableTo(method.In(i)) {
				value = reflect.ValueOf(offer)
				break
			}
		}
		values = append(values, value)
	}
	return values
}

func TestWrongArgumentsAreRefused(t *testing.T) {
	model, forest, diagnoser, panel, codec := fhmm(), iforest(), diagnoser(), panel(time.UTC), must(gridlens.BuiltinCodec())
	data, two, ragged := chargers(40), gridlens.Row(1, 2), gridlens.Matrix{Values: []float64{1, 2, 3}, Cols: 2}
	fitDiagnoser := func(change func(*gridlens.LabelledRows)) error {
		changed := data
		change(&changed)
		return errorOf(gridlens.FitDiagnoser(ctx, changed, nil))
	}
	fitFHMM := func(home gridlens.Home, options *gridlens.FHMMOptions) error {
		return errorOf(gridlens.FitFHMM(ctx, []gridlens.Home{home}, appliances, time.Minute, options))
	}
	encode := func(frame gridlens.Frame) error { return errorOf(must(codec.NewEncoder(nil)).Encode(ctx, frame)) }

	for words, err := range map[string]error{
		"not whole rows of 2":         errorOf(forest.Score(ctx, ragged)),
		"not whole rows of 0":         errorOf(forest.Judge(ctx, gridlens.Matrix{Values: []float64{1}})),
		"not whole rows of -1":        errorOf(forest.Explain(ctx, gridlens.Matrix{Cols: -1})),
		"columns":                     errorOf(forest.Score(ctx, gridlens.Row(1, 2, 3))),
		"columns has 1 elements":      errorOf(gridlens.FitIForest(ctx, two, []string{"volts"}, nil)),
		"scores has 2":                forest.ScoreInto(ctx, make([]float64, 2), two),
		"probabilities has 3 columns": diagnoser.PredictInto(ctx, gridlens.Row(0, 0, 0), two),
		"Trees is -1":                 errorOf(gridlens.FitIForest(ctx, two, nil, &gridlens.IForestOptions{Trees: -1})),
		"Threads is -1":               errorOf(forest.Score(ctx, two, gridlens.Threads(-1))),
		"has a NUL":                   errorOf(forest.Bind([]string{"volts\x00x", "amps"})),
		"volts":                       errorOf(diagnoser.Bind([]string{}, nil)),
		"Labels has 39":               fitDiagnoser(func(d *gridlens.LabelledRows) { d.Labels = d.Labels[1:] }),
		"Weights has 0":               fitDiagnoser(func(d *gridlens.LabelledRows) { d.Weights = []float64{} }),
		"not among the classes":       errorOf(gridlens.FitDiagnoser(ctx, data, &gridlens.DiagnoserOptions{HealthyClass: "Fine"})),
		"classes has 0":               errorOf(diagnoser.Explain(ctx, two, nil)),
		"labels has 2":                errorOf(diagnoser.Evaluate(ctx, two, []int{0, 1})),
		"Mains has 2":                 fitFHMM(gridlens.Home{Mains: []float64{1, 2}, Appliances: two}, nil),
		"not among the appliances":    fitFHMM(home(9, 1), &gridlens.FHMMOptions{States: map[string]int{"ketle": 2}}),
		"Variances has 0":             errorOf(gridlens.FHMMFromChains([]gridlens.Chain{{Means: []float64{1}}}, appliances, time.Second)),
		"watts has 1 columns":         errorOf(model.Runs(gridlens.Row(1))),
		"truth has 0":                 errorOf(model.Evaluate(gridlens.Matrix{}, two)),
		"number of milliseconds":      errorOf(model.Decode(ctx, nil, 60000)),
		"unset":                       must(model.NewStream(nil)).Push(time.Time{}, 1),
		"values has 0":                gridlens.Resample(nil, start, time.Minute, []time.Time{start}, nil, nil),
		"kw has 0":                    panel.AddLoad("a", []time.Time{start}, nil, time.Hour),
		`""`:                          panel.AddOrder("", orderedDay, orderedDay, 0.5),
		"no day of the week":          panel.SetWeekend("a", 7),
		"no Pixels":                   encode(gridlens.Frame{Width: 1, Height: 1, Format: gridlens.Grey8}),
		"Width is -2":                 encode(gridlens.Grey16Frame(make([]uint16, 4), -2, 2)),
	} {
		if !errors.Is(err, gridlens.ErrInvalidArgument) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an invalid argument with %q", err, words)
		}
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	forest := iforest()
	fails(t, errorOf(forest.Score(ctx, gridlens.Row(math.Inf(1), 0))), gridlens.ErrBadData)
	fails(t, errorOf(gridlens.LoadIForest(io.LimitReader(saved(forest.Save), 99))), gridlens.ErrCorrupt)
	fails(t, errorOf(gridlens.LoadFHMM(iotest.ErrReader(io.ErrNoProgress))), io.ErrNoProgress)
	fails(t, must(gridlens.NewFootage()).AddClip(gridlens.Grey16Frame(make([]uint16, 3), 2, 2)), gridlens.ErrBufferTooSmall)
	_, closed := io.Pipe()
	closed.Close()
	fails(t, forest.Save(closed), io.ErrClosedPipe)
}

func TestManyGoroutinesShareAModelUntilItIsClosed(t *testing.T) {
	rows := chargers(200).Rows
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	for round := 0; round < 10; round++ {
		model := diagnoser()
		want := must(model.Predict(ctx, rows))
		together(16, func(i int) {
			for call := 0; ; call++ {
				if i < 2 && call == round {
					model.Close()
				}
				got, err := model.Predict([]context.Context{ctx, cancellable}[i%2], rows, gridlens.Threads(1+i%3))
				if err != nil {
					fails(t, err, gridlens.ErrClosed)
					return
				}
				if !reflect.DeepEqual(got, want) {
					t.Error("the probabilities differ")
				}
			}
		})
	}
}

func TestChangesFromManyGoroutinesTakeTurns(t *testing.T) {
	encoder, panel := must(must(gridlens.BuiltinCodec()).NewEncoder(nil)), panel(time.UTC)
	stream := must(fhmm().NewStream(nil))
	check(stream.Push(start, 60))
	sequences := make([]int, 8)
	together(8, func(i int) {
		sequences[i] = int(must(gridlens.InspectPacket(must(encoder.Encode(ctx, thermal(i))))).Sequence)
		check(stream.Push(minute(1+i), 60))
		check(panel.AddSite(gridlens.Site{ID: string(rune('A' + i))}))
		must(must(panel.Response(ctx, orderedDay, orderedDay, nil)).Rows())
	})
	sort.Ints(sequences)
	same(t, sequences, "[0 1 2 3 4 5 6 7]")
	check(stream.Flush())
	same(t, len(must(stream.Take())), 9)
	same(t, len(must(must(panel.Response(ctx, orderedDay, orderedDay, nil)).Rows())), 20)
}

func TestCloseDoesNotWaitForABlockedRead(t *testing.T) {
	source, link := io.Pipe()
	reader := must(gridlens.NewArchiveReader(source, nil))
	together(2, func(i int) {
		if i == 0 {
			fails(t, errorOf(reader.ReadFrame(ctx)), io.ErrNoProgress)
			return
		}
		must(link.Write([]byte{0})) // Once this returns, ReadFrame is under way.
		reader.Close()
		link.CloseWithError(io.ErrNoProgress)
	})
}

// endlessFit would take minutes.
func endlessFit(ctx context.Context, clips *gridlens.Footage, how ...gridlens.CallOption) error {
	return errorOf(gridlens.FitCodec(ctx, clips, &gridlens.CodecOptions{KeepPredictor: true, GateSteps: 50_000}, how...))
}

func TestARunningCallIsCancelledAndOutlivesClose(t *testing.T) {
	clips := footage(20)
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	reports := 0
	err := endlessFit(cancellable, clips, gridlens.Progress(func(fraction float64) {
		if clips.Close(); fraction > 0 {
			if reports++; reports == 2 {
				cancel()
			}
		}
	}))
	fails(t, err, gridlens.ErrCancelled)
	fails(t, err, context.Canceled)

	// The cancelled control is recycled, and must not stop the next call.
	var last float64
	must(iforest().Score(ctx, chargers(5000).Rows, gridlens.Progress(func(fraction float64) { last = fraction })))
	same(t, last, 1)
}

func TestADeadlineStopsACall(t *testing.T) {
	clips := footage(20)
	brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	fails(t, endlessFit(brief, clips, gridlens.Threads(2)), context.DeadlineExceeded)
	err := errorOf(iforest().Score(brief, gridlens.Row(230, 16)))
	fails(t, err, gridlens.ErrCancelled)
	fails(t, err, context.DeadlineExceeded)
}
