package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"

	"gridlens"
)

// A request is bounded in bytes, and in rows as well: an empty charger takes three bytes, and a row far more.
const mostBodyBytes, mostChargers = 1 << 20, 10_000

// A charger's signal is missing if it is null or left out.
type charger struct {
	ID      string              `json:"id"`
	Signals map[string]*float64 `json:"signals"`
}

// A verdict has no state if every signal is missing.
type verdict struct {
	ID          string  `json:"id"`
	State       string  `json:"state,omitempty"`
	Probability float64 `json:"probability,omitempty"`
}

type answer struct {
	Model    string    `json:"model"` // The start of its file's SHA-256.
	Verdicts []verdict `json:"verdicts"`
}

func routes(models *models) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/diagnose", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "POST a list of chargers", http.StatusMethodNotAllowed)
			return
		}
		answer, status, err := serve(r.Context(), models, http.MaxBytesReader(w, r.Body, mostBodyBytes))
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(answer)
	})
	return mux
}

func serve(ctx context.Context, models *models, body io.Reader) (answer, int, error) {
	var chargers []charger
	text, err := io.ReadAll(body)
	if err == nil {
		err = json.Unmarshal(text, &chargers)
	}
	if errors.As(err, new(*http.MaxBytesError)) || len(chargers) > mostChargers {
		return answer{}, http.StatusRequestEntityTooLarge, fmt.Errorf("send at most %d bytes and %d chargers", mostBodyBytes, mostChargers)
	}
	if err != nil {
		return answer{}, http.StatusBadRequest, err
	}

	model, version, err := models.borrow()
	if err != nil {
		return answer{}, http.StatusInternalServerError, err
	}
	defer model.Close()
	rows, err := rowsOf(chargers, model.Columns())
	if err != nil {
		return answer{}, http.StatusBadRequest, err
	}
	verdicts, err := diagnose(ctx, model, chargers, rows)
	if err != nil {
		return answer{}, http.StatusInternalServerError, err
	}
	return answer{version, verdicts}, http.StatusOK, nil
}

func rowsOf(chargers []charger, columns []string) (gridlens.Matrix, error) {
	rows := gridlens.Matrix{Cols: len(columns)}
	for _, charger := range chargers {
		row, known := rowOf(charger.Signals, columns)
		if !known {
			return rows, fmt.Errorf("charger %q needs signals, all from among %q", charger.ID, columns)
		}
		rows.Values = append(rows.Values, row...)
	}
	return rows, nil
}

// rowOf says whether the model knows every signal: a misspelt one would otherwise pass as missing.
func rowOf(signals map[string]*float64, columns []string) (row []float64, known bool) {
	found := 0
	for _, column := range columns {
		value := math.NaN()
		if signal, sent := signals[column]; sent {
			if found++; signal != nil {
				value = *signal
			}
		}
		row = append(row, value)
	}
	return row, signals != nil && found == len(signals)
}

func diagnose(ctx context.Context, model *gridlens.Diagnoser, chargers []charger, rows gridlens.Matrix) ([]verdict, error) {
	probabilities, err := model.Predict(ctx, rows)
	if err != nil {
		return nil, err
	}
	classes, err := model.Decide(probabilities)
	if err != nil {
		return nil, err
	}
	verdicts, states := make([]verdict, len(chargers)), model.Classes()
	for i, class := range classes {
		verdicts[i].ID = chargers[i].ID
		if class != gridlens.NoClass {
			verdicts[i].State, verdicts[i].Probability = states[class], probabilities.Row(i)[class]
		}
	}
	return verdicts, nil
}
