package gridlens_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"gridlens"
)

func ExampleResample() {
	noon := time.Date(2025, time.March, 3, 12, 0, 0, 0, time.UTC)
	times := []time.Time{noon, noon.Add(30 * time.Second), noon.Add(time.Minute), noon.Add(90 * time.Second)}
	power := make([]float64, 2)
	if err := gridlens.Resample(power, noon, time.Minute, times, []float64{100, 300, 2000, 2000}, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(power)
	// Output: [200 2000]
}

func ExampleFHMM_NewStream() {
	model := fhmm() // Fitted to a simulated fridge and kettle.
	defer model.Close()
	stream, err := model.NewStream(&gridlens.StreamOptions{LiveOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()

	for i, watts := range []float64{60, 60, 2060, 2060} {
		if err := stream.Push(time.Unix(60*int64(i), 0), watts); err != nil {
			log.Fatal(err)
		}
	}
	now, err := stream.Live()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s %.1f kW\n", now.Time.Format("15:04"), model.Appliances()[1], now.Watts[1]/1000)
	// Output: 00:03: kettle 2.0 kW
}

func ExampleIForest_Judge() {
	forest := iforest() // Fitted to simulated volts and amps.
	defer forest.Close()
	verdicts, err := forest.Judge(context.Background(), gridlens.Row(230, 400))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdicts[0].Column, "is", verdicts[0].Reason)
	// Output: amps is out of range
}

func ExamplePanel_Response() {
	panel := panel(time.UTC) // Twelve simulated sites under an order.
	defer panel.Close()
	response, err := panel.Response(context.Background(), 20210201, 20210228, nil, gridlens.Threads(2))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Close()
	totals, err := response.Totals(gridlens.ByRegion)
	if err != nil {
		log.Fatal(err)
	}
	for _, total := range totals {
		fmt.Printf("%s: %d met the order, %d did not\n", total.Group, total.Full, total.None+total.Partial)
	}
	// Output:
	// north: 6 met the order, 0 did not
	// south: 0 met the order, 6 did not
}

func ExampleDiagnoser_Predict() {
	model := diagnoser() // Fitted to simulated volts and amps.
	defer model.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	probabilities, err := model.Predict(ctx, gridlens.Row(261, 16))
	if err != nil {
		log.Fatal(err)
	}
	classes, err := model.Decide(probabilities)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Classes()[classes[0]])
	// Output: surge
}

func ExampleArchiveReader() {
	file := archive(must(gridlens.BuiltinCodec()), 3)
	cutShort := bytes.NewReader(file[:len(file)-10])

	reader, err := gridlens.NewArchiveReader(cutShort, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	for {
		switch frame, err := reader.ReadFrame(context.Background()); {
		case err == io.EOF:
			return
		case errors.Is(err, gridlens.ErrCorrupt):
			fmt.Println("something is lost")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Printf("frame %d is %dx%d\n", frame.Info.Sequence, frame.Width, frame.Height)
		}
	}
	// Output:
	// frame 0 is 48x32
	// frame 1 is 48x32
	// something is lost
}

func ExampleCode() {
	_, err := gridlens.LoadDiagnoser(strings.NewReader("not a model"))
	fmt.Println(errors.Is(err, gridlens.ErrCorrupt))
	// Output: true
}
