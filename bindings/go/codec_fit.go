package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"unsafe"
)

// Footage holds clips of consecutive frames, from one camera or many, to fit or evaluate a model on: up to 1 GiB.
type Footage struct{ handle handle[*C.gridlens_footage] }

// NewFootage makes empty footage.
func NewFootage() (*Footage, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_footage
	c.do(func(e errorPointer) status { return C.gridlens_footage_new(&out, e) })
	return built(c, out, func(footage *C.gridlens_footage) *Footage {
		return &Footage{own(footage, func(p *C.gridlens_footage) { C.gridlens_footage_free(p) })}
	})
}

// AddClip copies frames of one size and format into a new clip. If one is refused, those before it stay.
func (f *Footage) AddClip(frames ...Frame) error { return f.add(frames, true) }

// Extend copies frames to the end of the last clip.
func (f *Footage) Extend(frames ...Frame) error { return f.add(frames, false) }

func (f *Footage) add(frames []Frame, startsClip bool) error {
	c := begin()
	defer c.end()
	footage := f.handle.change(c)
	for i, frame := range frames {
		raw := c.frame(frame)
		c.do(func(e errorPointer) status {
			return C.gridlens_footage_add(footage, unsafe.Pointer(&frame.Pixels[0]), sizeOf(frame.Pixels), raw.width, raw.height,
				raw.format, raw.stride, flag(startsClip && i == 0), e)
		})
	}
	return c.err
}

// Close ends the footage. Models that were fitted to it do not need it.
func (f *Footage) Close() error { return f.handle.close() }

// CodecOptions say how a codec model is fitted.
type CodecOptions struct {
	Steps         int  // The predictor's training steps, of about 0.1 ms each; 40,000 by default.
	KeepPredictor bool // Keeps the built-in predictor, whatever Steps is.
	GateSteps     int  // The gate's training steps, of about 10 ms each. By default the built-in gate is kept.
	MaxError      *int // The bound to do best at; by default, all. The model works at any either way.
	FromScratch   bool // Starts from random weights, and not from the built-in model.
	Seed          uint64
	Preset        CodecPreset // The preset to do best with. The model works with either.
}

// FitCodec fits a model to a site's cameras. It takes some seconds of one thread, and about 100 MB.
func FitCodec(ctx context.Context, footage *Footage, options *CodecOptions, how ...CallOption) (*Codec, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_codec_options)
	c.initialized(C.gridlens_codec_options_init(raw, bytesOf(raw)))
	c.setCount(&raw.steps, "Steps", o.Steps)
	if o.KeepPredictor {
		raw.steps = 0
	}
	if o.MaxError != nil {
		raw.max_error = C.int32_t(c.count("MaxError", *o.MaxError))
	}
	raw.gate_steps, raw.from_scratch, raw.seed = c.count("GateSteps", o.GateSteps), flag(o.FromScratch), C.uint64_t(o.Seed)
	raw.preset = c.count("Preset", int(o.Preset))

	var out *C.gridlens_codec
	clips := orClosed(footage).handle.read(c)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_codec_fit(clips, raw, &out, control, e)
	})
	return built(c, out, wrapCodec)
}

// A CodecEvaluation is what some options make of some footage. Each clip is one stream, without times or tags.
type CodecEvaluation struct {
	Bytes        int64   // Of all packets.
	PlainBytes   int64   // Of the plain samples.
	LargestError int     // The furthest that any decoded sample is from its original.
	BitsPerPixel float64 // A colour pixel counts once.
	PSNR         float64 // In dB, with a peak of 255 or the range of 16-bit samples; infinite when nothing is lost.
	RMSE         float64 // The root mean square error over all samples, in counts.
	DroppedShare float64 // The share of pixels that were copied from the frame before.

	// The correlations of a sample with the one to its right, below it and in the next frame; NaN if there is none.
	CorrelationAcross, CorrelationDown, CorrelationBetweenFrames float64
}

// Evaluate encodes and decodes all of the footage, and measures the result.
func (m *Codec) Evaluate(ctx context.Context, footage *Footage, options *EncoderOptions, how ...CallOption) (CodecEvaluation, error) {
	c := begin()
	defer c.end()
	model, clips, raw, r := m.handle.read(c), orClosed(footage).handle.read(c), c.encoderOptions(options), new(C.gridlens_codec_evaluation)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_codec_evaluate(model, clips, raw, r, bytesOf(r), control, e)
	})
	return result(c, CodecEvaluation{
		Bytes: int64(r.bytes), PlainBytes: int64(r.plain_bytes), LargestError: int(r.largest_error),
		BitsPerPixel: float64(r.bits_per_pixel), PSNR: float64(r.psnr_db), DroppedShare: float64(r.dropped_share),
		CorrelationAcross: float64(r.correlation_across), CorrelationDown: float64(r.correlation_down),
		CorrelationBetweenFrames: float64(r.correlation_between_frames), RMSE: float64(r.rmse),
	})
}

// A GateTrial is what the gate does with faint warm patches planted in still blocks, beside plain thresholds that drop
// as many blocks.
type GateTrial struct {
	DroppedShare  float64 // Of the still blocks.
	KeptByGate    float64 // The share of the patches that the gate keeps.
	KeptByLargest float64 // The same for a threshold on a block's largest difference.
	KeptByMean    float64 // The same for a threshold on its mean difference, plain or absolute.
}

// TryGate tries the model's gate at each threshold. The footage needs a clip of 15 frames or more.
func (m *Codec) TryGate(ctx context.Context, footage *Footage, thresholds []float64, how ...CallOption) ([]GateTrial, error) {
	c := begin()
	defer c.end()
	model, clips, raw := m.handle.read(c), orClosed(footage).handle.read(c), make([]C.gridlens_gate_trial, len(thresholds))
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_codec_try_gate(model, clips, doubles(thresholds), sizeOf(thresholds), first(raw), sizeOf(raw), bytesOf(first(raw)), control, e)
	})
	return result(c, each(raw, func(t C.gridlens_gate_trial) GateTrial {
		return GateTrial{float64(t.dropped_share), float64(t.kept_by_gate), float64(t.kept_by_largest), float64(t.kept_by_mean)}
	}))
}
