package gridlens

// A MatrixOf holds rows of Cols values each, one after another.
type MatrixOf[T any] struct {
	Values []T
	Cols   int
}

// A Matrix holds rows of numbers, one after another.
type Matrix = MatrixOf[float64]

// Row makes a matrix of one row.
func Row(values ...float64) Matrix { return Matrix{values, len(values)} }

func newMatrix[T any](rows, cols int) MatrixOf[T] { return MatrixOf[T]{make([]T, rows*cols), cols} }

// Rows is the number of rows.
func (m MatrixOf[T]) Rows() int {
	if m.Cols <= 0 {
		return 0
	}
	return len(m.Values) / m.Cols
}

// Row is one row, which shares the matrix's values.
func (m MatrixOf[T]) Row(i int) []T { return m.Slice(i, i+1).Values }

// Slice is the rows from start up to end, which share the matrix's values.
func (m MatrixOf[T]) Slice(start, end int) MatrixOf[T] {
	return MatrixOf[T]{m.Values[start*m.Cols : end*m.Cols : end*m.Cols], m.Cols}
}

// Column is a copy of one column.
func (m MatrixOf[T]) Column(j int) []T {
	column := make([]T, m.Rows())
	for i := range column {
		column[i] = m.Row(i)[j]
	}
	return column
}
