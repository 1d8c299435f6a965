package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"gridlens"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trained writes a model that calls a charger faulty, under this name, when its first signal is 50 or more.
func trained(t *testing.T, columns, classes []string, fault int) (path, version string) {
	data := gridlens.LabelledRows{Rows: gridlens.Matrix{Cols: 2}, Columns: columns, Classes: classes}
	for i := 0; i < 200; i++ {
		data.Rows.Values = append(data.Rows.Values, float64(i%100), float64(i%7))
		data.Labels = append(data.Labels, fault^(1-i%100/50))
	}
	model, err := gridlens.FitDiagnoser(context.Background(), data, &gridlens.DiagnoserOptions{Preset: gridlens.PresetSingle, Rounds: 20})
	check(t, err)
	defer model.Close()
	var file bytes.Buffer
	check(t, model.Save(&file))
	path = filepath.Join(t.TempDir(), "piles.model")
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path, fmt.Sprintf("%x", sha256.Sum256(file.Bytes()))[:12]
}

func started(t *testing.T, path string) (*models, *httptest.Server) {
	models := new(models)
	check(t, models.load(path))
	server := httptest.NewServer(routes(models))
	t.Cleanup(server.Close)
	return models, server
}

const threeChargers = `[{"id": "a", "signals": {"volts": 90, "amps": 10}}, {"id": "b", "signals": {"volts": 10, "amps": 90}},
	{"id": "c", "signals": {"volts": null}}]`

// ask gives the model that answered and its states. It may be called from any goroutine.
func ask(server *httptest.Server, body string) (status int, version string, states []string, err error) {
	response, err := server.Client().Post(server.URL+"/diagnose", "application/json", strings.NewReader(body))
	if err != nil {
		return 0, "", nil, err
	}
	defer response.Body.Close()
	var got answer
	if response.StatusCode == http.StatusOK {
		err = json.NewDecoder(response.Body).Decode(&got)
	}
	for _, verdict := range got.Verdicts {
		states = append(states, verdict.State)
	}
	return response.StatusCode, got.Model, states, err
}

func TestNoRequestFailsOrMixesModelsDuringSwaps(t *testing.T) {
	// The two differ in the order of their columns and classes, and in every verdict, so any mixing shows.
	oldPath, oldVersion := trained(t, []string{"volts", "amps"}, []string{"healthy", "surge"}, 1)
	newPath, newVersion := trained(t, []string{"amps", "volts"}, []string{"short", "ok"}, 0)
	want := map[string][]string{oldVersion: {"surge", "healthy", ""}, newVersion: {"ok", "short", ""}}
	models, server := started(t, oldPath)

	const clients, requests = 16, 30
	answered := make(chan string)
	var running sync.WaitGroup
	for client := 0; client < clients; client++ {
		running.Add(1)
		go func() {
			defer running.Done()
			for i := 0; i < requests; i++ {
				status, version, states, err := ask(server, threeChargers)
				if err != nil || status != http.StatusOK || !reflect.DeepEqual(states, want[version]) {
					t.Errorf("status %d, error %v: model %s said %q", status, err, version, states)
				}
				answered <- version
			}
		}()
	}
	go func() { running.Wait(); close(answered) }()

	swaps, answers := 0, map[string]int{}
	for version := range answered {
		answers[version]++
		swaps++
		if err := models.load([]string{oldPath, newPath}[swaps%2]); err != nil {
			t.Error(err)
		}
	}
	if answers[oldVersion] == 0 || answers[newVersion] == 0 {
		t.Errorf("both models should have answered: %v", answers)
	}
}

func TestABadModelLeavesTheOldOneServing(t *testing.T) {
	path, version := trained(t, []string{"volts", "amps"}, []string{"healthy", "surge"}, 1)
	otherSignals, _ := trained(t, []string{"volts", "hertz"}, []string{"healthy", "surge"}, 1)
	models, server := started(t, path)
	check(t, os.Truncate(path, 100))

	for bad, want := range map[string]error{path: gridlens.ErrCorrupt, otherSignals: gridlens.ErrInvalidArgument, path + "?": fs.ErrNotExist} {
		if err := models.load(bad); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if status, serving, _, err := ask(server, threeChargers); status != http.StatusOK || serving != version {
			t.Errorf("status %d from model %q, error %v", status, serving, err)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	path, _ := trained(t, []string{"volts", "amps"}, []string{"healthy", "surge"}, 1)
	models, _ := started(t, path)
	for body, want := range map[string]int{
		`[]`:                                              http.StatusOK,
		`[{"signals": {"volts": 1}}`:                      http.StatusBadRequest,
		`[{"signals": {"vlots": 1}}]`:                     http.StatusBadRequest,
		`[{"singals": {"volts": 1}}]`:                     http.StatusBadRequest,
		`[{"signals": {"volts": "1"}}]`:                   http.StatusBadRequest,
		"[" + strings.Repeat(" ", mostBodyBytes) + "]":    http.StatusRequestEntityTooLarge,
		"[" + strings.Repeat("{},", mostChargers) + "{}]": http.StatusRequestEntityTooLarge,
	} {
		recorder := httptest.NewRecorder()
		routes(models).ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/diagnose", strings.NewReader(body)))
		if recorder.Code != want {
			t.Errorf("%.40s: status %d, want %d", body, recorder.Code, want)
		}
	}
}
