package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"unsafe"
)

// A Decoder follows one stream of packets, from any key packet on.
type Decoder struct {
	handle      handle[*C.gridlens_decoder]
	withDropped bool
}

// DecoderOptions say what a decoder accepts and gives.
type DecoderOptions struct {
	// MaxPixels refuses larger frames. A decoder holds up to about 60 bytes a sample, and a few bytes can describe a large
	// flat frame, so lower this for packets from elsewhere. The default is the library's limit, 33,554,432.
	MaxPixels int
	// Dropped asks for each frame's mask of dropped blocks.
	Dropped bool
}

// NewDecoder makes a decoder for packets that were made with this model.
func (m *Codec) NewDecoder(options *DecoderOptions) (*Decoder, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_decoder_options)
	c.initialized(C.gridlens_decoder_options_init(raw, bytesOf(raw)))
	c.setCount(&raw.max_pixels, "MaxPixels", o.MaxPixels)
	var out *C.gridlens_decoder
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_decoder_new(model, raw, &out, e) })
	return built(c, out, func(decoder *C.gridlens_decoder) *Decoder {
		return &Decoder{own(decoder, func(p *C.gridlens_decoder) { C.gridlens_decoder_free(p) }), o.Dropped}
	})
}

// A DecodedFrame is a frame in rows without padding, and what else its packet held.
type DecodedFrame struct {
	Frame
	Info PacketInfo
	// Dropped has a byte for each pixel, if the options ask for it: 1 where it was copied from the frame before.
	Dropped []byte
}

// Decode decodes a key packet, or the one after the last. Any other is ErrOutOfOrder, a damaged one ErrCorrupt, and one
// for another model ErrInvalidArgument: never a wrong picture.
func (d *Decoder) Decode(ctx context.Context, packet []byte, how ...CallOption) (DecodedFrame, error) {
	c := begin()
	defer c.end()
	decoder, raw := d.handle.change(c), new(C.gridlens_frame_info)
	if err := c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_decoder_decode(decoder, octets(packet), sizeOf(packet), raw, bytesOf(raw), control, e)
	}); err != nil {
		return DecodedFrame{}, err
	}
	info, pixels := packetInfo(raw), make([]byte, raw.frame_bytes)
	c.do(func(e errorPointer) status {
		return C.gridlens_decoder_pixels(decoder, unsafe.Pointer(first(pixels)), sizeOf(pixels), 0, e)
	})
	var dropped []byte
	if d.withDropped {
		dropped = make([]byte, info.Width*info.Height)
		c.do(func(e errorPointer) status {
			return C.gridlens_decoder_dropped(decoder, octets(dropped), sizeOf(dropped), e)
		})
	}
	frame := Frame{Pixels: pixels, Width: info.Width, Height: info.Height, Format: info.Format, Time: info.Time, Tag: info.Tag}
	var attachment C.gridlens_buffer
	c.do(func(e errorPointer) status { return C.gridlens_decoder_attachment(decoder, &attachment, e) })
	if attachment.len > 0 {
		frame.Attachment = taken(&attachment)
	}
	return result(c, DecodedFrame{frame, info, dropped})
}

// Close ends the decoder.
func (d *Decoder) Close() error { return d.handle.close() }
