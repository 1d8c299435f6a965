package gridlens

// #include <gridlens.h>
import "C"

import "io"

// A CodecPreset says how much time the codec spends to save bytes.
type CodecPreset int32

const (
	CodecFast     CodecPreset = C.GRIDLENS_CODEC_PRESET_FAST // For live cameras.
	CodecBest     CodecPreset = C.GRIDLENS_CODEC_PRESET_BEST // For archives: a few per cent smaller, and about six times as slow.
	NoCodecPreset CodecPreset = -1                           // Of a stream from release 1.0, and of a model that was fitted for neither.
)

func (p CodecPreset) String() string { return spell(p+1, "none", "fast", "best") }

// A Codec is the image codec's model, which an encoder and its decoder must share.
type Codec struct {
	handle       handle[*C.gridlens_codec]
	id           uint64
	preset       CodecPreset
	gateAccuracy float64
}

func wrapCodec(model *C.gridlens_codec) *Codec {
	return &Codec{
		id:           uint64(C.gridlens_codec_id(model)),
		preset:       CodecPreset(C.gridlens_codec_preset(model)),
		gateAccuracy: float64(C.gridlens_codec_gate_accuracy(model)),
		handle:       own(model, func(p *C.gridlens_codec) { C.gridlens_codec_free(p) }),
	}
}

// BuiltinCodec gives the general model that every gridlens has.
func BuiltinCodec() (*Codec, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_codec
	c.do(func(e errorPointer) status { return C.gridlens_codec_builtin(&out, e) })
	return built(c, out, wrapCodec)
}

// LoadCodec reads a model that Save or the tool wrote.
func LoadCodec(r io.Reader) (*Codec, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_codec
	stored := c.readAll(r)
	c.do(func(e errorPointer) status {
		return C.gridlens_codec_load(octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, wrapCodec)
}

// Save writes the model.
func (m *Codec) Save(w io.Writer) error {
	return save(w, m.handle, func(model *C.gridlens_codec, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_codec_save(model, out, e)
	})
}

// WriteArchiveHeader writes the bytes that start an archive; the rest of it is packets, end to end. They carry a site's
// model, in about 12 kB for grey frames and CodecFast, so a lost model file loses no footage.
func (m *Codec) WriteArchiveHeader(w io.Writer) error {
	return save(w, m.handle, func(model *C.gridlens_codec, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_codec_archive_header(model, out, e)
	})
}

// Retain gives another reference to the model, which has its own Close.
func (m *Codec) Retain() (*Codec, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_codec
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_codec_retain(model, &out, e) })
	return built(c, out, wrapCodec)
}

// Close ends this reference to the model. Encoders and decoders that use it live on.
func (m *Codec) Close() error { return m.handle.close() }

// ID is the hash by which key packets name this model.
func (m *Codec) ID() uint64 { return m.id }

// Preset is the preset that the model was fitted for, or NoCodecPreset if it has no starting weights of its own.
func (m *Codec) Preset() CodecPreset { return m.preset }

// GateAccuracy is the share of held-out blocks that the model's own gate judged rightly; NaN with the built-in gate.
func (m *Codec) GateAccuracy() float64 { return m.gateAccuracy }
