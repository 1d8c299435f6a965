#include "../table.h"

ROWS(base) {
    GETTER(gridlens_version());
    FREE(gridlens_buffer_free);

    gridlens_control *control = NULL;
    ROW(gridlens_control_new(LEN(2), PTR(&control), ERR), (gridlens_control_free(control), control = NULL));
    MUST(gridlens_control_new(2, &control, NULL));
    GETTER(gridlens_control_cancel(PTR(control)));
    GETTER(gridlens_control_reset(PTR(control)));
    GETTER(gridlens_control_progress(PTR(control)));
    gridlens_control_free(control);
    FREE(gridlens_control_free);

    const int64_t times[] = {2000, 0, 1000, 3000};
    const double values[] = {3, 1, 2, 4};
    double power[4];
    gridlens_resample_options options;
    OPTIONS_INIT(gridlens_resample_options_init, options);
    ROW(gridlens_resample(TIMES(times, 4), DOUBLES(values, 4), LEN(4), NUM(0), NUM(1000), OPTIONS(&options), PTR(power),
                          LEN(4), ERR),
        (void)0);
    uint8_t impossible[4];
    size_t count;
    ROW(gridlens_screen(TIMES(times, 4), DOUBLES(values, 4), LEN(4), OPTIONS(&options), BYTES(impossible), LEN(4),
                        PTR(&count), ERR),
        (void)0);
}
