#include <math.h>
#include <stdlib.h>

#include "conformance.h"

enum { ROWS = 600, COLS = 3 };
static double rows[ROWS * COLS], scores[ROWS], shares[ROWS * COLS];
static gridlens_iforest_verdict verdicts[ROWS];

/* Volts, amps and degrees in eighths, with gaps. The first row is absurd. */
static void fill_rows(void) {
    uint64_t state = 1;
    const int least[COLS] = {218, 1, 22};
    for (int i = 0; i < ROWS * COLS; i++)
        rows[i] = random_below(&state, 40) ? least[i % COLS] + random_below(&state, 256) * 0.125 : NAN;
    rows[1] = 1e9;
}

/* The same rows inside wider ones, whose other columns hold what would be refused, score the same. */
static void check_wider_rows(const gridlens_iforest *forest, gridlens_control *control) {
    enum { WIDE = COLS + 2 };
    static double wide_rows[ROWS][WIDE], wide_scores[ROWS];
    const char *names[WIDE] = {"", NULL, "tag", NULL, NULL};
    const size_t positions[COLS] = {4, 1, 3};
    for (size_t col = 0; col < COLS; col++) names[positions[col]] = gridlens_iforest_column_name(forest, col);
    for (size_t row = 0; row < ROWS; row++) {
        wide_rows[row][0] = INFINITY, wide_rows[row][2] = NAN;
        for (size_t col = 0; col < COLS; col++) wide_rows[row][positions[col]] = rows[row * COLS + col];
    }
    gridlens_iforest *bound;
    if (EXPECT_OK(gridlens_iforest_bind(forest, names, WIDE, &bound, &failure)) &&
        EXPECT_OK(gridlens_iforest_score(bound, (const double *)wide_rows, ROWS, WIDE, wide_scores, ROWS, control, &failure)))
        expect(hash_doubles(wide_scores, ROWS) == hash_doubles(scores, ROWS), "a forest ignores a caller's other columns");
    gridlens_iforest_free(bound);
}

static void check_totals(const gridlens_iforest *forest) {
    static gridlens_iforest_total total;
    gridlens_iforest_blame blame[COLS];
    if (!EXPECT_OK(gridlens_iforest_totals(forest, verdicts, ROWS, sizeof *verdicts, &total, sizeof total, blame, COLS,
                                           sizeof *blame, &failure)))
        return;
    uint64_t anomalies = 0, binned = 0, blamed = 0;
    for (int row = 0; row < ROWS; row++) anomalies += verdicts[row].anomaly;
    for (int bin = 0; bin < 100; bin++) binned += total.ordinary_by_score[bin] + total.anomalies_by_score[bin];
    for (int col = 0; col < COLS; col++) blamed += blame[col].isolated + blame[col].out_of_range;
    expect(total.anomalies == anomalies && blamed == anomalies && binned + total.empty_rows == ROWS &&
               blame[1].out_of_range > 0,
           "a forest's totals count each verdict once");
}

static void check_stored(gridlens_control *control) {
    gridlens_iforest *forest;
    golden_file file = golden_read("iforest/forest.model");
    int loaded = EXPECT_OK(gridlens_iforest_load(file.data, file.len, &forest, &failure));
    free(file.data);
    if (!loaded) return;
    if (EXPECT_OK(gridlens_iforest_score(forest, rows, ROWS, COLS, scores, ROWS, control, &failure)))
        expect_hash(hash_doubles(scores, ROWS), 0x8402745F169FC010u, "the stored forest's scores");
    if (EXPECT_OK(gridlens_iforest_explain(forest, rows, ROWS, COLS, shares, ROWS * COLS, control, &failure)))
        expect_hash(hash_doubles(shares, ROWS * COLS), 0x0D0E0C96F4163FFDu, "its explanations");

    int alike = 1;
    for (int i = 0; i < ROWS; i++)
        alike &= !gridlens_iforest_judge(forest, rows + i * COLS, 1, COLS, verdicts + i, 1, sizeof *verdicts, control,
                                         &failure) &&
                 hash_doubles(&verdicts[i].score, 1) == hash_doubles(scores + i, 1);
    expect(alike, "a row scores the same alone as in a batch");
    expect(verdicts[0].reason == GRIDLENS_IFOREST_REASON_OUT_OF_RANGE && verdicts[0].column == 1, "1e9 is out of range");
    check_totals(forest);
    check_wider_rows(forest, control);
    gridlens_iforest_free(forest);
}

static void check_fitting(gridlens_control *control) {
    gridlens_iforest *forest;
    gridlens_buffer file;
    if (!EXPECT_OK(gridlens_iforest_fit(rows, ROWS, COLS, NULL, NULL, &forest, control, &failure))) return;
    if (EXPECT_OK(gridlens_iforest_save(forest, &file, &failure)))
        expect_hash(hash_bytes(file.data, file.len), 0x115A7DFF703CBC5Eu, "a fitted forest's bytes");
    expect(gridlens_iforest_impossible_count(forest) == 1, "fitting leaves 1e9 out");
    gridlens_buffer_free(&file);
    gridlens_iforest_free(forest);
}

void check_iforest(gridlens_control *control) {
    fill_rows();
    check_stored(control);
    check_fitting(control);
}
