package main

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gridlens"
)

// watched serves a monitor of a pump whose flow is twice its speed.
func watched(t *testing.T) http.Handler {
	var times []time.Time
	rows := gridlens.Matrix{Cols: 2}
	for i := 0; i < 310; i++ {
		speed := float64(50 + i*7%31)
		times, rows.Values = append(times, time.Unix(int64(60*i), 0)), append(rows.Values, speed, 2*speed+float64(i%3)/4)
	}
	monitor, err := gridlens.FitMonitor(context.Background(), times, rows, []string{"speed", "flow"}, nil)
	check(t, err)
	defer monitor.Close()
	var file bytes.Buffer
	check(t, monitor.Save(&file))
	path := filepath.Join(t.TempDir(), "pump.model")
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
	plant, err := watch(path)
	check(t, err)
	mux := http.NewServeMux()
	plant.addRoutes(mux)
	return mux
}

func TestAPlantIsWatchedAndItsTagsAreShelved(t *testing.T) {
	service := watched(t)
	for _, step := range []struct {
		path, body string
		status     int
		answer     string
	}{
		{"/monitor", `{"time": "2025-03-03T00:00:00Z", "tags": {"speed": 60, "flow": 120}}`, http.StatusOK, `"alarm":false`},
		{"/monitor", `{"time": "2025-03-03T00:01:00Z", "tags": {"flow": null}}`, http.StatusOK, `{"alarm":false}`},
		{"/monitor", `{"time": "2025-03-03T00:02:00Z", "tags": {"speed": 67, "flow": 65535}}`, http.StatusOK, `"started":true,"tag":"flow","reason":"error code"`},
		{"/monitor/shelve", `{"tag": "flow", "shelved": true}`, http.StatusOK, `["flow"]`},
		{"/monitor", `{"time": "2025-03-03T00:03:00Z", "tags": {"speed": 74, "flow": 65535}}`, http.StatusOK, `"alarm":false,"ended":true`},
		{"/monitor/shelve", `{"tag": "flow", "shelved": false}`, http.StatusOK, `[]`},
		{"/monitor/shelve", `{"tag": "flwo", "shelved": true}`, http.StatusBadRequest, "flwo"},
		{"/monitor", `{"time": "2025-03-03T00:00:00Z", "tags": {"speed": 60}}`, http.StatusConflict, "earlier"},
		{"/monitor", `{"time": "2025-03-03T00:04:00Z", "tags": {"sped": 60}}`, http.StatusBadRequest, "from among"},
		{"/monitor", `{"tags": {"speed": 60}}`, http.StatusBadRequest, "unset"},
		{"/monitor", strings.Repeat(" ", mostBodyBytes+1), http.StatusRequestEntityTooLarge, "too large"},
	} {
		recorder := httptest.NewRecorder()
		service.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, step.path, strings.NewReader(step.body)))
		if recorder.Code != step.status || !strings.Contains(recorder.Body.String(), step.answer) {
			t.Errorf("%.80s: status %d: %s", step.body, recorder.Code, recorder.Body)
		}
	}
}
