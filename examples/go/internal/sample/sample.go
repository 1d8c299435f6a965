// Package sample holds what the examples share: stopping on an error, and reading what `gridlens sample` writes.
package sample

import (
	"bytes"
	"encoding/csv"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"gridlens"
)

func init() { log.SetFlags(0) }

// Check stops the program on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must is Check for a call that also gives a value.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// File reads a file of the folder that is the program's argument.
func File(name string) []byte {
	if len(os.Args) != 2 {
		log.Fatalf("usage: %s FOLDER, where `gridlens sample FOLDER` made the folder", filepath.Base(os.Args[0]))
	}
	return Must(os.ReadFile(filepath.Join(os.Args[1], name)))
}

// A Table is a CSV file.
type Table struct {
	Header []string
	Rows   []map[string]string
}

// Read reads a table of the folder.
func Read(name string) Table {
	records := Must(csv.NewReader(bytes.NewReader(File(name))).ReadAll())
	if len(records) == 0 {
		log.Fatalf("%s has no header", name)
	}
	table := Table{Header: records[0]}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			row[table.Header[i]] = cell
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Numbers gives some columns as a matrix.
func (t Table) Numbers(columns ...string) gridlens.Matrix {
	matrix := gridlens.Matrix{Cols: len(columns)}
	for _, row := range t.Rows {
		for _, column := range columns {
			cell, found := row[column]
			if !found {
				log.Fatalf("there is no column %q", column)
			}
			matrix.Values = append(matrix.Values, Number(cell))
		}
	}
	return matrix
}

// Number reads a cell, which is NaN if it is empty.
func Number(cell string) float64 {
	if cell == "" {
		return math.NaN()
	}
	return Must(strconv.ParseFloat(cell, 64))
}
