/* What the C examples share: stopping on an error, and reading the plain CSV that `gridlens sample` writes. */
#ifndef COMMON_H
#define COMMON_H

#include <gridlens.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes a call whose last argument is `&error`, and stops with its message if it fails. */
#define CHECK(call) \
    do { \
        gridlens_error error; \
        if ((call) != GRIDLENS_OK) stop(#call, error.message); \
    } while (0)

static inline void stop(const char *what, const char *why) {
    fprintf(stderr, "%.*s: %s\n", (int)strcspn(what, "("), what, why);
    exit(1);
}

static inline void *allocate(size_t n, size_t size) {
    void *memory = calloc(n + !n, size);
    if (!memory) stop("calloc", "out of memory");
    return memory;
}

/* A whole file, with a NUL after its `*len` bytes. */
static inline char *read_file(const char *folder, const char *name, size_t *len) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) stop(path, "cannot be read; `gridlens sample FOLDER` makes it");
    *len = (size_t)ftell(file);
    rewind(file);
    char *bytes = (char *)allocate(*len + 1, 1);
    if (fread(bytes, 1, *len, file) != *len) stop(path, "cannot be read");
    fclose(file);
    return bytes;
}

/* `names` is the header, and `cells` the rows under it, row-major. */
typedef struct table {
    size_t n_rows, n_cols;
    const char **names, **cells;
    char *text;
} table;

static inline table read_table(const char *folder, const char *name) {
    size_t len, n_cells = 0;
    table t = {0, 0, NULL, NULL, read_file(folder, name, &len)};
    for (size_t i = 0; i < len; i++) n_cells += t.text[i] == ',' || t.text[i] == '\n';
    t.names = (const char **)allocate(n_cells, sizeof *t.names);
    char *cell = t.text;
    for (size_t i = 0; i < n_cells; i++) {
        t.names[i] = cell;
        cell += strcspn(cell, ",\n");
        if (*cell == '\n' && !t.n_cols) t.n_cols = i + 1;
        *cell++ = '\0';
    }
    if (!t.n_cols) stop(name, "has no header");
    t.cells = t.names + t.n_cols;
    t.n_rows = n_cells / t.n_cols - 1;
    return t;
}

/* Where the column of this name is. */
static inline size_t column(const table *t, const char *name) {
    size_t at = 0;
    while (at < t->n_cols && strcmp(t->names[at], name)) at++;
    if (at == t->n_cols) stop(name, "no such column");
    return at;
}

/* `n_cols` columns from `first` on, as a row-major matrix to free(). An empty cell is NaN. */
static inline double *numbers(const table *t, size_t first, size_t n_cols) {
    double *values = (double *)allocate(t->n_rows * n_cols, sizeof *values);
    for (size_t i = 0; i < t->n_rows * n_cols; i++) {
        const char *cell = t->cells[i / n_cols * t->n_cols + first + i % n_cols];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): read_table sets every cell. */
        values[i] = *cell ? strtod(cell, NULL) : NAN;
    }
    return values;
}

static inline void free_table(table *t) {
    free(t->names);
    free(t->text);
}

#endif
