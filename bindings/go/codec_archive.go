package gridlens

import (
	"context"
	"io"
	"sync"
)

// An ArchiveWriter writes one camera's frames as an archive, which the tool reads too.
type ArchiveWriter struct {
	encoder Encoder
	turn    sync.Mutex // Packets must be written in the order of their making.
	w       io.Writer
}

// NewArchiveWriter starts an archive.
func (m *Codec) NewArchiveWriter(w io.Writer, options *EncoderOptions) (*ArchiveWriter, error) {
	encoder, err := m.NewEncoder(options)
	if err != nil {
		return nil, err
	}
	if err := m.WriteArchiveHeader(w); err != nil {
		encoder.Close()
		return nil, err
	}
	return &ArchiveWriter{encoder: *encoder, w: w}, nil
}

// WriteFrame encodes a frame and writes its packet in one Write. If that fails, as on a full disk, only this frame is
// lost: the next is a key frame.
func (a *ArchiveWriter) WriteFrame(ctx context.Context, frame Frame, how ...CallOption) error {
	a.turn.Lock()
	defer a.turn.Unlock()
	packet, err := a.encoder.Encode(ctx, frame, how...)
	if err != nil {
		return err
	}
	if _, err = a.w.Write(packet); err != nil {
		_ = a.encoder.RequestKey() // It fails only after Close, when there is no next frame.
	}
	return err
}

// Close ends the writer, which holds nothing back. It does not close what it writes to.
func (a *ArchiveWriter) Close() error { return a.encoder.Close() }

// An ArchiveReader decodes an archive's frames in order, with the model that it carries.
type ArchiveReader struct {
	packets PacketReader
	options DecoderOptions

	turn    sync.Mutex
	waiting Packet // Read and not yet decoded, if it has Bytes.
	ended   bool

	// Close must not wait for a read of the source, so the decoder has a lock of its own.
	decoderTurn sync.Mutex
	decoder     *Decoder
}

// NewArchiveReader makes a reader of r's frames. For an archive that does not carry its model, use a [PacketReader].
func NewArchiveReader(r io.Reader, options *DecoderOptions) (*ArchiveReader, error) {
	packets, err := NewPacketReader(r)
	if err != nil {
		return nil, err
	}
	return &ArchiveReader{packets: *packets, options: orZero(options)}, nil
}

// ReadFrame gives the next frame, and io.EOF after the last.
//
// No loss passes quietly. Each stretch of damage, each frame that cannot be decoded because of it, and an end that was
// cut short is one ErrCorrupt; the next call goes on after it. A call that is cancelled while it decodes may cost the
// frames up to the next key frame, each of which is then ErrOutOfOrder.
func (a *ArchiveReader) ReadFrame(ctx context.Context, how ...CallOption) (DecodedFrame, error) {
	a.turn.Lock()
	defer a.turn.Unlock()
	if a.waiting.Bytes == nil {
		if err := a.advance(); err != nil {
			return DecodedFrame{}, err
		}
	}
	decoder, err := a.openDecoder()
	if err != nil {
		a.waiting = Packet{}
		return DecodedFrame{}, err
	}
	frame, err := decoder.Decode(ctx, a.waiting.Bytes, how...)
	if err == nil || ctx.Err() == nil {
		a.waiting = Packet{}
	}
	return frame, err
}

// advance reads a packet, and reports what was lost before it.
func (a *ArchiveReader) advance() error {
	packet, err := a.packets.Next()
	if err == io.EOF && !a.ended {
		a.ended = true
		if whole, read, _ := a.packets.WholeBytes(); whole < read {
			return failure(ErrCorrupt, "the last %d bytes of the archive are no whole packet", read-whole)
		}
	}
	if err != nil {
		return err
	}
	if packet.KeyOffset < 0 {
		return failure(ErrCorrupt, "the frame at byte %d rests on one that is lost", packet.Offset)
	}
	a.waiting = packet
	if packet.SkippedBytes > 0 || packet.MissingFrames > 0 {
		return failure(ErrCorrupt, "before byte %d, %d bytes are damaged and %d frames are missing",
			packet.Offset, packet.SkippedBytes, packet.MissingFrames)
	}
	return nil
}

func (a *ArchiveReader) openDecoder() (*Decoder, error) {
	a.decoderTurn.Lock()
	defer a.decoderTurn.Unlock()
	if a.decoder != nil {
		return a.decoder, nil
	}
	model, err := a.packets.Model()
	if err != nil {
		return nil, err
	}
	defer model.Close()
	a.decoder, err = model.NewDecoder(&a.options)
	return a.decoder, err
}

// Close ends the reader. It neither closes the source nor interrupts a read of it.
func (a *ArchiveReader) Close() error {
	a.decoderTurn.Lock()
	defer a.decoderTurn.Unlock()
	if a.decoder != nil {
		a.decoder.Close()
	}
	return a.packets.Close()
}
