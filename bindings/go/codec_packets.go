package gridlens

// #include <gridlens.h>
import "C"

import "io"

// A PacketReader finds the whole packets in an archive or in the bytes from a link, from any point, and steps over
// damage. It decodes nothing: to seek, note each packet's KeyOffset in one pass, and start a new reader there.
type PacketReader struct {
	handle handle[*C.gridlens_reader]
	source *packetSource // Under the handle's lock.
}

type packetSource struct {
	io.Reader
	piece     [32 << 10]byte
	bytesRead int64
	ended     bool
	failure   error // It waits until the packets that came with it have been given.
}

// A Packet is one frame's bytes, and where they stand among those that were read.
type Packet struct {
	Bytes         []byte
	Offset        int64
	KeyOffset     int64  // Where decoding must start to reach it; -1 if a packet since its key is lost.
	SkippedBytes  int64  // The damaged bytes between it and the packet before.
	MissingFrames uint64 // The frames that its number shows to be missing just before it.
}

// NewPacketReader makes a reader of r's packets.
func NewPacketReader(r io.Reader) (*PacketReader, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_reader
	c.do(func(e errorPointer) status { return C.gridlens_reader_new(&out, e) })
	return built(c, out, func(reader *C.gridlens_reader) *PacketReader {
		return &PacketReader{own(reader, func(p *C.gridlens_reader) { C.gridlens_reader_free(p) }), &packetSource{Reader: r}}
	})
}

// Next gives the next packet as soon as it has come, and io.EOF after the last. Damage is no error: the packet after it
// tells of it. After an error of the source, such as a timeout, Next may be called again.
func (r *PacketReader) Next() (Packet, error) {
	c := begin()
	defer c.end()
	var buffer C.gridlens_buffer
	reader, entry := r.handle.change(c), new(C.gridlens_reader_entry)
	for c.do(func(e errorPointer) status {
		return C.gridlens_reader_next(reader, &buffer, entry, bytesOf(entry), e)
	}) == nil {
		if buffer.len > 0 {
			return Packet{
				Bytes: taken(&buffer), Offset: int64(entry.offset), KeyOffset: int64(entry.key_offset),
				SkippedBytes: int64(entry.skipped_bytes), MissingFrames: uint64(entry.missing_frames),
			}, nil
		}
		r.source.feed(c, reader)
	}
	return Packet{}, c.err
}

func (s *packetSource) feed(c *call, reader *C.gridlens_reader) {
	switch {
	case s.ended:
		c.err = io.EOF
	case s.failure == io.EOF:
		s.ended = true
		c.do(func(e errorPointer) status { return C.gridlens_reader_finish(reader, e) })
	case s.failure != nil:
		c.err, s.failure = s.failure, nil
	default:
		var n int
		n, s.failure = s.Read(s.piece[:])
		s.bytesRead += int64(n)
		c.do(func(e errorPointer) status {
			return C.gridlens_reader_feed(reader, octets(s.piece[:n]), size(n), e)
		})
	}
}

// Model gives the model that the archive carries, or else the built-in one. Call it after the first packet.
func (r *PacketReader) Model() (*Codec, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_codec
	reader := r.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_reader_model(reader, &out, e) })
	return built(c, out, wrapCodec)
}

// WholeBytes gives where the last whole packet so far ends, and how many bytes have been read.
//
// To go on after a power cut, read the archive to its end, cut it to its whole bytes, and append the packets of an
// encoder whose FirstSequence follows the last packet's.
func (r *PacketReader) WholeBytes() (whole, read int64, err error) {
	c := begin()
	defer c.end()
	reader := r.handle.read(c)
	if c.err != nil {
		return 0, 0, c.err
	}
	return int64(C.gridlens_reader_whole_bytes(reader)), r.source.bytesRead, nil
}

// Close ends the reader. It neither closes the source nor interrupts a read of it.
func (r *PacketReader) Close() error { return r.handle.close() }
