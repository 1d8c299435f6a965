package gridlens

// #include <gridlens.h>
import "C"

import (
	"time"
	"unsafe"
)

// A PixelFormat says what a pixel's bytes mean.
type PixelFormat uint32

const (
	Grey8  PixelFormat = C.GRIDLENS_PIXELS_GREY8  // One byte.
	Grey16 PixelFormat = C.GRIDLENS_PIXELS_GREY16 // One uint16, in this machine's byte order.
	RGB8   PixelFormat = C.GRIDLENS_PIXELS_RGB8   // Three bytes: red, green, blue.
)

// MaxTagBytes is the longest tag of a frame.
const MaxTagBytes = C.GRIDLENS_TAG_BYTES

// A Frame is one picture.
type Frame struct {
	Pixels        []byte // Rows from the top.
	Width, Height int
	Format        PixelFormat
	Stride        int       // The bytes from one row's start to the next; 0 for rows without padding.
	Time          time.Time // It may step backwards. The zero time is stored as the Unix epoch.
	Tag           []byte    // Such as a file name or a calibration. Do not trust a decoded one as a file name.
	Attachment    []byte    // Longer data, such as a mask or EXIF. Only key frames store it, and frames at which it changes.
}

// Grey16Frame makes a frame that shares these samples, such as a thermal camera's.
func Grey16Frame(samples []uint16, width, height int) Frame {
	return Frame{Pixels: bytesOfSamples(samples), Width: width, Height: height, Format: Grey16}
}

func bytesOfSamples(samples []uint16) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(first(samples))), 2*len(samples))
}

// Samples copies the Pixels of a Grey16 frame, with any padding. It is nil for other formats.
func (f Frame) Samples() []uint16 {
	if f.Format != Grey16 {
		return nil
	}
	samples := make([]uint16, len(f.Pixels)/2)
	copy(bytesOfSamples(samples), f.Pixels)
	return samples
}

// A rawFrame is a frame as C takes it. The library checks the pixels' length against the rest.
type rawFrame struct {
	width, height, format C.uint32_t
	stride                size
}

// frame also makes sure that &f.Pixels[0] exists. Written out in a call, that tells cgo to check the slice alone for Go
// pointers, and not whatever struct it may be part of.
func (c *call) frame(f Frame) rawFrame {
	c.require(len(f.Pixels) > 0, "the frame has no Pixels")
	return rawFrame{c.count("Width", f.Width), c.count("Height", f.Height), C.uint32_t(f.Format), size(c.count("Stride", f.Stride))}
}

// A PacketInfo is what a packet says of its frame. The fields from ModelID on come from key packets: for other packets
// they are 0 from InspectPacket, and their key's from a decoder.
type PacketInfo struct {
	Sequence uint64 // The frame's number in its stream.
	Time     time.Time
	Tag      []byte
	Key      bool // Decoding can start here.

	ModelID       uint64
	Width, Height int
	Format        PixelFormat
	MaxError      int // No decoded sample is further than this from the original.
	KeptError     int // The bound within the blocks that were kept: MaxError, or less with the gate.
	// MaxRMSE is, in the lossy mode, the most root mean square error from the key frame up to this one; otherwise 0.
	MaxRMSE   float64
	Unbounded bool // The stream is lossy and keeps no bound. MaxError is then the format's largest sample.
	Preset    CodecPreset
}

func packetInfo(info *C.gridlens_frame_info) PacketInfo {
	return PacketInfo{
		Sequence: uint64(info.sequence), Time: timeOf(info.time_ms), Key: info.is_key != 0,
		Tag:     clone(unsafe.Slice((*byte)(&info.tag[0]), info.tag_len)),
		ModelID: uint64(info.model_id), Width: int(info.width), Height: int(info.height), Format: PixelFormat(info.format),
		MaxError: int(info.max_error), KeptError: int(info.kept_error),
		MaxRMSE: float64(info.max_rmse), Unbounded: info.is_unbounded != 0, Preset: CodecPreset(info.preset),
	}
}

// InspectPacket checks one packet and describes it, without decoding it.
func InspectPacket(packet []byte) (PacketInfo, error) {
	c := begin()
	defer c.end()
	info := new(C.gridlens_frame_info)
	if err := c.do(func(e errorPointer) status {
		return C.gridlens_packet_inspect(octets(packet), sizeOf(packet), info, bytesOf(info), e)
	}); err != nil {
		return PacketInfo{}, err
	}
	return packetInfo(info), nil
}
