// Compresses a simulated thermal camera into an archive, reads the archive back, and proves the bound.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"time"

	"examples/internal/sample"
	"gridlens"
)

const width, height = 160, 120

func main() {
	ctx := context.Background()
	file := sample.File("codec/thermal.raw")
	frames := make([][width * height]uint16, len(file)/(2*width*height))
	for i, r := 0, bytes.NewReader(file); i < len(frames); i++ {
		sample.Check(binary.Read(r, binary.LittleEndian, frames[i][:]))
	}
	model := sample.Must(gridlens.BuiltinCodec())
	defer model.Close()

	fmt.Printf("%d simulated thermal frames of %dx%d, %d bytes\n", len(frames), width, height, len(file))
	fmt.Println("bound     bytes  times smaller  largest error")
	for _, bound := range []int{0, 2, 8} {
		var archive bytes.Buffer
		writer := sample.Must(model.NewArchiveWriter(&archive, &gridlens.EncoderOptions{MaxError: bound}))
		for i := range frames {
			frame := gridlens.Grey16Frame(frames[i][:], width, height)
			frame.Time = time.Unix(int64(i), 0)
			sample.Check(writer.WriteFrame(ctx, frame))
		}
		writer.Close()

		size := archive.Len()
		largest := largestError(ctx, &archive, frames)
		fmt.Printf("%5d  %8d  %13.1f  %13.0f\n", bound, size, float64(len(file))/float64(size), largest)
		if largest > float64(bound) {
			log.Fatal("the codec broke its bound")
		}
	}
}

func largestError(ctx context.Context, archive io.Reader, frames [][width * height]uint16) (largest float64) {
	reader := sample.Must(gridlens.NewArchiveReader(archive, nil))
	defer reader.Close()
	for i := range frames {
		for at, decoded := range sample.Must(reader.ReadFrame(ctx)).Samples() {
			largest = math.Max(largest, math.Abs(float64(decoded)-float64(frames[i][at])))
		}
	}
	return largest
}
