package gridlens

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"
)

func TestEveryExportOfTheHeaderIsCalled(t *testing.T) {
	packages, err := parser.ParseDir(token.NewFileSet(), ".", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	called := map[string]bool{}
	ast.Inspect(packages["gridlens"], func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if function, ok := call.Fun.(*ast.SelectorExpr); ok {
				called[function.Sel.Name] = true
			}
		}
		return true
	})
	header, err := os.ReadFile("../../include/gridlens.h")
	if err != nil {
		t.Fatal(err)
	}
	exports := regexp.MustCompile(`(?m)^\w.*\b(gridlens_\w+)\(`).FindAllSubmatch(header, -1)
	if len(exports) < 100 {
		t.Fatalf("only %d exports were found in the header", len(exports))
	}
	for _, export := range exports {
		if !called[string(export[1])] {
			t.Errorf("the binding never calls %s", export[1])
		}
	}
}

func TestTheLastRunningCallFreesAClosedObjectOnce(t *testing.T) {
	frees := 0
	h := own(&frees, func(frees *int) { *frees++ })
	running, late := begin(), begin()
	defer late.end()
	h.read(running)
	h.close()
	h.close()
	h.read(late)
	if frees != 0 || running.err != nil || !errors.Is(late.err, ErrClosed) {
		t.Fatalf("freed %d times beside a call; errors %v and %v", frees, running.err, late.err)
	}
	if running.end(); frees != 1 {
		t.Fatalf("freed %d times", frees)
	}
}

func TestAForgottenObjectIsFreedButNotUnderACall(t *testing.T) {
	freed := make(chan struct{})
	collected := func(tries int) bool {
		for ; tries > 0; tries-- {
			runtime.GC()
			select {
			case <-freed:
				return true
			case <-time.After(10 * time.Millisecond):
			}
		}
		return false
	}
	c := begin()
	own(freed, func(freed chan struct{}) { close(freed) }).read(c)
	if collected(3) {
		t.Fatal("freed under a call")
	}
	if c.end(); !collected(1000) {
		t.Fatal("never freed")
	}
}

func TestAControlIsMadeOnlyWhenItIsNeeded(t *testing.T) {
	cancellable, cancel := context.WithCancel(context.Background())
	defer cancel()
	for _, test := range []struct {
		ctx    context.Context
		how    []CallOption
		needed bool
	}{
		{context.Background(), nil, false},
		{context.Background(), []CallOption{Threads(1)}, false},
		{context.Background(), []CallOption{Threads(0)}, true},
		{context.Background(), []CallOption{Progress(func(float64) {})}, true},
		{cancellable, nil, true},
	} {
		c := begin()
		c.run(test.ctx, test.how, func(control controlPointer, _ errorPointer) status {
			if (control != nil) != test.needed {
				t.Errorf("%+v has the control %v", test, control)
			}
			return 0
		})
		c.end()
	}
}
