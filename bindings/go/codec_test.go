package gridlens_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"testing/iotest"

	"gridlens"
)

// archive has a key frame in every three.
func archive(model *gridlens.Codec, frames int) []byte {
	var file bytes.Buffer
	writer := must(model.NewArchiveWriter(&file, &gridlens.EncoderOptions{KeyInterval: 3}))
	defer writer.Close()
	for i := 0; i < frames; i++ {
		check(writer.WriteFrame(ctx, thermal(i)))
	}
	return file.Bytes()
}

// story has each frame's tag, "!" for each loss and "?" for each timeout.
func story(t *testing.T, source io.Reader) (told string) {
	reader := must(gridlens.NewArchiveReader(source, nil))
	defer reader.Close()
	for {
		switch frame, err := reader.ReadFrame(ctx); {
		case err == io.EOF:
			return told
		case err == iotest.ErrTimeout:
			told += "?"
		case errors.Is(err, gridlens.ErrCorrupt):
			told += "!"
		default:
			check(err)
			same(t, frame.Frame, thermal(int(frame.Tag[0]-'0')))
			told += string(frame.Tag)
		}
	}
}

func TestAnArchiveIsReadHoweverItsBytesCome(t *testing.T) {
	file := archive(must(gridlens.BuiltinCodec()), 3)
	same(t, story(t, iotest.OneByteReader(bytes.NewReader(file))), "012")
	same(t, story(t, iotest.DataErrReader(bytes.NewReader(file))), "012")
	same(t, story(t, iotest.TimeoutReader(iotest.OneByteReader(bytes.NewReader(file)))), "?012")
	same(t, story(t, bytes.NewReader(archive(must(gridlens.BuiltinCodec()), 0))), "")
	same(t, story(t, bytes.NewReader([]byte("no archive at all"))), "!")
}

func TestEachFrameComesBackWithItsOwnAttachment(t *testing.T) {
	model, calibration := must(gridlens.BuiltinCodec()), bytes.Repeat([]byte{7}, 300)
	encoder, decoder := must(model.NewEncoder(nil)), must(model.NewDecoder(nil))
	for i, attachment := range [][]byte{calibration, calibration, nil, {1}} {
		frame := thermal(i)
		frame.Attachment = attachment
		same(t, must(decoder.Decode(ctx, must(encoder.Encode(ctx, frame)))).Frame, frame)
	}
}

func TestALossyStreamSaysSoAndKeepsItsRMSE(t *testing.T) {
	model, options := must(gridlens.BuiltinCodec()), &gridlens.EncoderOptions{MaxRMSE: 2, Preset: gridlens.CodecBest}
	info := must(gridlens.InspectPacket(must(must(model.NewEncoder(options)).Encode(ctx, thermal(0)))))
	same(t, []any{info.MaxRMSE, info.Unbounded, info.Preset}, []any{2.0, true, gridlens.CodecBest})
	footage := must(gridlens.NewFootage())
	check(footage.AddClip(thermal(0), thermal(1)))
	fitted := must(gridlens.FitCodec(ctx, footage, &gridlens.CodecOptions{Steps: 1, Preset: gridlens.CodecBest}))
	same(t, []gridlens.CodecPreset{model.Preset(), fitted.Preset()}, []gridlens.CodecPreset{gridlens.NoCodecPreset, gridlens.CodecBest})
	if rmse := must(fitted.Evaluate(ctx, footage, options)).RMSE; rmse <= 0 || rmse > 2 {
		t.Errorf("the RMSE is %v", rmse)
	}
}

func TestEveryLossInAnArchiveIsReported(t *testing.T) {
	file := archive(must(gridlens.BuiltinCodec()), 7)
	reader := must(gridlens.NewPacketReader(bytes.NewReader(file)))
	var packets []gridlens.Packet
	for i := 0; i < 7; i++ {
		packets = append(packets, must(reader.Next()))
	}
	same(t, packets[5].KeyOffset, packets[3].Offset)
	same(t, story(t, bytes.NewReader(file[packets[3].Offset:])), "3456")
	same(t, story(t, bytes.NewReader(file[:len(file)-1])), "012345!")
	file[packets[2].Offset+100]++
	same(t, story(t, bytes.NewReader(file)), "01!3456")
	file[packets[4].Offset+100]++
	same(t, story(t, bytes.NewReader(file)), "01!3!6")
}

// A fullDisk takes half of one write, when it is told to.
type fullDisk struct {
	bytes.Buffer
	full bool
}

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.full {
		return must(d.Buffer.Write(p[:len(p)/2])), os.ErrPermission
	}
	return d.Buffer.Write(p)
}

func TestAFailedWriteLosesOnlyItsFrame(t *testing.T) {
	disk := new(fullDisk)
	writer := must(must(gridlens.BuiltinCodec()).NewArchiveWriter(disk, nil))
	for i := 0; i < 4; i++ {
		disk.full = i == 1
		same(t, writer.WriteFrame(ctx, thermal(i)) == os.ErrPermission, disk.full)
	}
	same(t, story(t, disk), "0!23")
}

func TestPaddedPixelsMayLieBesideGoPointers(t *testing.T) {
	camera := &struct {
		name   *string
		pixels [14]byte
	}{new(string), [14]byte{1, 2, 3, 4, 5, 6, 99, 99, 7, 8, 9, 10, 11, 12}}
	model := must(gridlens.BuiltinCodec())
	encoder := must(model.NewEncoder(&gridlens.EncoderOptions{FirstSequence: 7}))
	packet := must(encoder.Encode(ctx, gridlens.Frame{Pixels: camera.pixels[:], Width: 2, Height: 2, Format: gridlens.RGB8, Stride: 8}))

	frame := must(must(model.NewDecoder(nil)).Decode(ctx, packet))
	same(t, frame.Pixels, "[1 2 3 4 5 6 7 8 9 10 11 12]")
	same(t, frame.Info, must(gridlens.InspectPacket(packet)))
	same(t, []any{frame.Info.Sequence, frame.Info.Key, frame.Info.ModelID, frame.Time.Unix()}, []any{7, true, model.ID(), 0})
	fails(t, errorOf(must(model.NewDecoder(&gridlens.DecoderOptions{MaxPixels: 3})).Decode(ctx, packet)), gridlens.ErrLimitExceeded)
}

func TestAStillSceneIsDroppedWithinTheBound(t *testing.T) {
	model := must(gridlens.BuiltinCodec())
	encoder, decoder := must(model.NewEncoder(&gridlens.EncoderOptions{MaxError: 30})), must(model.NewDecoder(&gridlens.DecoderOptions{Dropped: true}))
	for _, dropped := range []byte{0, 1} {
		frame := must(decoder.Decode(ctx, must(encoder.Encode(ctx, thermal(0)))))
		same(t, frame.Dropped, bytes.Repeat([]byte{dropped}, width*height))
		for i, sample := range thermal(0).Samples()[:width] {
			near(t, float64(frame.Samples()[i]), float64(sample), 30)
		}
	}
}

func TestAnArchiveCarriesASitesModel(t *testing.T) {
	clips, lossless := footage(16), 0
	fitted := must(gridlens.FitCodec(ctx, clips, &gridlens.CodecOptions{Steps: 50, MaxError: &lossless}))
	model := must(must(gridlens.LoadCodec(saved(fitted.Save))).Retain())
	same(t, []any{model.ID() == fitted.ID(), model.ID() == must(gridlens.BuiltinCodec()).ID(), model.GateAccuracy()}, "[true false NaN]")
	same(t, story(t, bytes.NewReader(archive(model, 2))), "01")

	evaluation := must(model.Evaluate(ctx, clips, &gridlens.EncoderOptions{MaxError: 2}))
	same(t, []any{evaluation.PlainBytes, evaluation.LargestError}, []any{16 * 2 * width * height, 2})
	near(t, evaluation.BitsPerPixel, 8*float64(evaluation.Bytes)/(16*width*height), 1e-9)
	if trials := must(model.TryGate(ctx, clips, []float64{0.1, 0.99})); !(trials[0].DroppedShare > trials[1].DroppedShare) {
		t.Errorf("a higher threshold should drop less: %+v", trials)
	}
}
