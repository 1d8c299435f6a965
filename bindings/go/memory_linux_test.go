package gridlens_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"gridlens"
)

func TestRefusedMemoryIsAnErrorAndTheEncoderGoesOn(t *testing.T) {
	// Encoding this takes about a gigabyte. The room that is left is for Go's runtime, which cannot survive a refusal.
	const width, height, roomBytes = 8192, 4096, 200 << 20
	large := gridlens.Frame{Pixels: make([]byte, 3*width*height), Width: width, Height: height, Format: gridlens.RGB8}
	encoder := must(must(gridlens.BuiltinCodec()).NewEncoder(nil))
	defer encoder.Close()

	var pages uint64
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &pages))
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &usual); err != nil {
		t.Fatal(err)
	}
	capped := syscall.Rlimit{Cur: pages*uint64(os.Getpagesize()) + roomBytes, Max: usual.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &capped); err != nil {
		t.Fatal(err)
	}
	_, refusal := encoder.Encode(ctx, large)
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &usual); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(refusal, gridlens.ErrOutOfMemory) || !strings.Contains(refusal.Error(), "of memory") {
		t.Fatalf("got %v", refusal)
	}

	small := gridlens.Frame{Pixels: make([]byte, 64), Width: 8, Height: 8, Format: gridlens.Grey8}
	if info := must(gridlens.InspectPacket(must(encoder.Encode(ctx, small)))); !info.Key {
		t.Error("the encoder did not resume at a key frame")
	}
}
