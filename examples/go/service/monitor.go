package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"time"

	"gridlens"
)

// A plant is one monitor's stream. Requests take turns on it.
type plant struct {
	stream *gridlens.MonitorStream
	tags   []string
}

func watch(path string) (*plant, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	monitor, err := gridlens.LoadMonitor(file)
	if err != nil {
		return nil, err
	}
	defer monitor.Close()
	stream, err := monitor.NewStream()
	return &plant{stream, monitor.Columns()}, err
}

// A reading's tag is missing if it is null or left out.
type reading struct {
	Time time.Time           `json:"time"`
	Tags map[string]*float64 `json:"tags"`
}

// A state has no score if every tag is missing, and no tag, reason or expected value outside an alarm.
type state struct {
	Score    *float64 `json:"score,omitempty"`
	Alarm    bool     `json:"alarm"`
	Started  bool     `json:"started,omitempty"`
	Ended    bool     `json:"ended,omitempty"`
	Tag      string   `json:"tag,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Expected *float64 `json:"expected,omitempty"`
}

type shelving struct {
	Tag     string `json:"tag"`
	Shelved bool   `json:"shelved"`
}

func (p *plant) addRoutes(mux *http.ServeMux) {
	mux.HandleFunc("/monitor", posted(p.push))
	mux.HandleFunc("/monitor/shelve", posted(p.shelve))
}

func (p *plant) push(sent reading) (any, error) {
	row, known := rowOf(sent.Tags, p.tags)
	if !known {
		return nil, fmt.Errorf("a reading needs tags, all from among %q", p.tags)
	}
	verdict, err := p.stream.Push(sent.Time, row)
	if err != nil {
		return nil, err
	}
	found := state{Score: number(verdict.Score), Alarm: verdict.Alarm, Started: verdict.Started, Ended: verdict.Ended}
	if verdict.Alarm {
		found.Tag, found.Reason, found.Expected = verdict.Tag, verdict.Reason.String(), number(verdict.Expected)
	}
	return found, nil
}

// shelve answers with every tag that is now shelved.
func (p *plant) shelve(sent shelving) (any, error) {
	change := p.stream.Unshelve
	if sent.Shelved {
		change = p.stream.Shelve
	}
	if err := change(sent.Tag); err != nil {
		return nil, err
	}
	status, err := p.stream.Status()
	return append([]string{}, status.Shelved...), err
}

// number is nil for NaN, which JSON cannot hold.
func number(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}

// posted makes a route that takes one JSON value and answers with another.
func posted[T any](serve func(T) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "POST a JSON object", http.StatusMethodNotAllowed)
			return
		}
		var sent T
		var answer any
		text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostBodyBytes))
		if err == nil {
			err = json.Unmarshal(text, &sent)
		}
		if err == nil {
			answer, err = serve(sent)
		}
		switch {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			json.NewEncoder(w).Encode(answer)
		case errors.As(err, new(*http.MaxBytesError)):
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		case errors.Is(err, gridlens.ErrOutOfOrder):
			http.Error(w, err.Error(), http.StatusConflict)
		default:
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}
