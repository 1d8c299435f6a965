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
    gridlens_iforest_free(forest);
}

static void check_fitting(gridlens_control *control) {
    gridlens_iforest *forest;
    gridlens_buffer file;
    if (!EXPECT_OK(gridlens_iforest_fit(rows, ROWS, COLS, NULL, NULL, &forest, control, &failure))) return;
    if (EXPECT_OK(gridlens_iforest_save(forest, &file, &failure)))
        expect_hash(hash_bytes(file.data, file.len), 0xFF4663AAE7A81E0Au, "a fitted forest's bytes");
    gridlens_buffer_free(&file);
    gridlens_iforest_free(forest);
}

void check_iforest(gridlens_control *control) {
    fill_rows();
    check_stored(control);
    check_fitting(control);
}
