package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"

	"gridlens"
)

// models holds the diagnoser that is in service.
type models struct {
	lock    sync.RWMutex
	current *gridlens.Diagnoser
	version string
}

// borrow gives a reference to close. A request keeps it from start to end, whatever is swapped in meanwhile.
func (m *models) borrow() (model *gridlens.Diagnoser, version string, err error) {
	m.lock.RLock()
	defer m.lock.RUnlock()
	model, err = m.current.Retain()
	return model, m.version, err
}

// load puts a file's model in service, unless it is damaged or takes other signals than the clients send.
func (m *models) load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	loaded, err := gridlens.LoadDiagnoser(io.TeeReader(file, hash))
	if err != nil {
		return err
	}
	defer loaded.Close()

	m.lock.Lock()
	defer m.lock.Unlock()
	old := m.current
	if old == nil {
		old = loaded
	}
	bound, err := loaded.Bind(old.Columns(), nil)
	if err != nil {
		return err
	}
	m.current, m.version = bound, fmt.Sprintf("%.6x", hash.Sum(nil))
	return old.Close()
}
