#include <math.h>
#include <string.h>

#include "conformance.h"

/* Minutes of 100 to 2,999 W, with a code, a spike, and a charger that is real. */
static void check_screening(void) {
    enum { N = 3000, CODE = 10, SPIKE = 20, CHARGER = 30 };
    static int64_t times[N];
    static double watts[N], cells[N];
    static uint8_t impossible[N];
    for (int t = 0; t < N; t++) times[t] = t * INT64_C(60000), watts[t] = 100 + t * 37 % 2900;
    watts[CODE] = -9999, watts[SPIKE] = 123456;
    for (int t = CHARGER; t < CHARGER + 3; t++) watts[t] = 22000 + t;
    size_t count;
    if (EXPECT_OK(gridlens_screen(times, watts, N, NULL, impossible, N, &count, &failure)) &&
        EXPECT_OK(gridlens_resample(times, watts, N, 0, 60000, NULL, cells, N, &failure))) {
        expect(count == 2 && impossible[CODE] && impossible[SPIKE], "a code and a spike are impossible");
        watts[CODE] = watts[SPIKE] = NAN;
        expect(hash_doubles(cells, N) == hash_doubles(watts, N), "they are missing on the grid, and nothing else is");
    }
}

void check_resample(gridlens_control *control) {
    (void)control;
    check_screening();
    /* A register in Wh, read out of order every 15 minutes: 250 Wh in one is 1,000 W. */
    const int64_t times[] = {900000, 0, 2700000, 1800000};
    const double register_wh[] = {1250, 1000, 1775, 1275}, by_hand[] = {1000, 100, 2000};
    double watts[3];
    gridlens_resample_options options;
    gridlens_resample_options_init(&options, sizeof options);
    options.quantity = GRIDLENS_QUANTITY_REGISTER;
    if (EXPECT_OK(gridlens_resample(times, register_wh, 4, 0, 900000, &options, watts, 3, &failure)))
        expect(!memcmp(watts, by_hand, sizeof watts), "a register becomes power");
}
