package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"unsafe"
)

// An Encoder makes one camera's stream of packets. Its first frame settles the size and the format.
type Encoder struct{ handle handle[*C.gridlens_encoder] }

// EncoderOptions say how a stream is coded. By default it is lossless.
type EncoderOptions struct {
	MaxError    int // No decoded sample is further than this from the original; at most 4095. When lossy, 0 is no bound.
	KeyInterval int // The most frames from one key frame to the next, and so that a damaged packet loses; 300 by default.
	// Gate lets blocks that look like sensor noise be MaxError off, and all others only KeptError, which must be less.
	Gate          bool
	KeptError     int
	GateThreshold float64     // Up to 1: the higher, the more blocks are kept. 0.6 by default.
	FirstSequence uint64      // The first frame's number: one more than the last in an archive that is being continued.
	Preset        CodecPreset // CodecFast by default.
	// MaxRMSE above 0 turns on the lossy mode: the fewest bytes whose root mean square error in counts, from a key frame
	// up to any later frame, is at most this. MinPSNR is the same in dB, for 8-bit frames. Set one of them at most.
	MaxRMSE, MinPSNR float64
}

func (c *call) encoderOptions(options *EncoderOptions) *C.gridlens_encoder_options {
	o, raw := orZero(options), new(C.gridlens_encoder_options)
	c.initialized(C.gridlens_encoder_options_init(raw, bytesOf(raw)))
	raw.max_error, raw.kept_error = c.count("MaxError", o.MaxError), c.count("KeptError", o.KeptError)
	raw.gate, raw.first_sequence = flag(o.Gate), C.uint64_t(o.FirstSequence)
	raw.preset, raw.max_rmse, raw.min_psnr_db = c.count("Preset", int(o.Preset)), C.double(o.MaxRMSE), C.double(o.MinPSNR)
	c.setCount(&raw.key_interval, "KeyInterval", o.KeyInterval)
	if o.GateThreshold != 0 {
		raw.gate_threshold = C.double(o.GateThreshold)
	}
	return raw
}

// NewEncoder makes an encoder, whose first frame will be a key frame.
func (m *Codec) NewEncoder(options *EncoderOptions) (*Encoder, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_encoder
	model, raw := m.handle.read(c), c.encoderOptions(options)
	c.do(func(e errorPointer) status { return C.gridlens_encoder_new(model, raw, &out, e) })
	return built(c, out, func(encoder *C.gridlens_encoder) *Encoder {
		return &Encoder{own(encoder, func(p *C.gridlens_encoder) { C.gridlens_encoder_free(p) })}
	})
}

// Encode turns a frame into one packet, to send or to append to an archive.
func (en *Encoder) Encode(ctx context.Context, frame Frame, how ...CallOption) ([]byte, error) {
	c := begin()
	defer c.end()
	var timeMs C.int64_t
	if !frame.Time.IsZero() {
		timeMs = c.instant("Time", frame.Time)
	}
	var packet C.gridlens_buffer
	encoder, f := en.handle.change(c), c.frame(frame)
	c.do(func(e errorPointer) status {
		return C.gridlens_encoder_attach(encoder, octets(frame.Attachment), sizeOf(frame.Attachment), e)
	})
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_encoder_encode(encoder, unsafe.Pointer(&frame.Pixels[0]), sizeOf(frame.Pixels), f.width, f.height,
			f.format, f.stride, timeMs, octets(frame.Tag), sizeOf(frame.Tag), &packet, control, e)
	})
	return result(c, taken(&packet))
}

// RequestKey makes the next frame a key frame, as when a receiver joins or has lost a packet.
func (en *Encoder) RequestKey() error {
	c := begin()
	defer c.end()
	encoder := en.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_encoder_request_key(encoder, e) })
}

// Close ends the encoder. It holds no frame back, so there is nothing to flush.
func (en *Encoder) Close() error { return en.handle.close() }
