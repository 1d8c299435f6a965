#include <string.h>

#include "conformance.h"

void check_resample(gridlens_control *control) {
    (void)control;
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
