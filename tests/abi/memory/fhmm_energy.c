#include "home.h"

enum { HOUR_MS = 60 * MINUTE_MS, MOST_PERIODS = 20000, MOST_INPUTS = 8 };

/* Fits networks to `n` hours, and bills them as a batch of `n_periods` and as a stream with a delay. */
static void fit_and_bill(size_t n, size_t n_appliances, size_t n_inputs, size_t n_periods) {
    static double submeters[N_NUMBERS];
    static int64_t periods_ms[2 * MOST_PERIODS];
    static gridlens_fhmm_bill bills[MOST_PERIODS];
    static gridlens_fhmm_kwh energies[MOST_PERIODS];
    for (size_t t = 0; t < n; t++) {
        mains[t] = numbers[t] / 4;
        for (size_t at = 0; at < n_appliances; at++)
            mains[t] += submeters[t * n_appliances + at] = t % (9 + 4 * at) < 3 ? 150.0 * (double)(at + 1) + pixels[t] : 0;
    }
    for (size_t at = 0; at < 2 * n_periods; at++) periods_ms[at] = (int64_t)((at + 1) / 2) * HOUR_MS;
    HANDLE(fhmm, fitted);
    HANDLE(fhmm, model);
    HANDLE(fhmm_stream, stream);
    HANDLE(fhmm_stream, loaded);
    BUFFER(file);
    BUFFER(saved);
    gridlens_fhmm_options options;
    gridlens_fhmm_options_init(&options, sizeof options);
    options.steps = 1;
    const double *inputs = numbers + n;
    CALL(gridlens_fhmm_fit_inputs(mains, submeters, inputs, n, n_appliances, names, n_inputs, names + n_appliances, HOUR_MS,
                                  NULL, 0, &(int64_t){0}, NULL, NULL, &options, &fitted, control, &failure));
    CALL(gridlens_fhmm_save(fitted, &file, &failure));
    CALL(gridlens_fhmm_load(file.data, file.len, &model, &failure));
    CALL(gridlens_fhmm_decode_inputs(model, mains, inputs, 100, n_inputs, 0, HOUR_MS, output, N_NUMBERS, NULL, 0, NULL, 0,
                                     NULL, control, &failure));
    CALL(gridlens_fhmm_energy(model, mains, inputs, n, n_inputs, 0, HOUR_MS, periods_ms, n_periods, bills, MOST_PERIODS,
                              sizeof *bills, energies, MOST_PERIODS, sizeof *energies, control, &failure));
    result(energies, n_periods * n_appliances * sizeof *energies);

    gridlens_fhmm_stream_options delayed;
    gridlens_fhmm_stream_options_init(&delayed, sizeof delayed);
    delayed.delay_ms = INT64_C(24) * HOUR_MS;
    CALL(gridlens_fhmm_stream_new(model, NULL, &delayed, &stream, &failure));
    CHANGE(gridlens_fhmm_stream_end_period(stream, HOUR_MS, &failure));
    for (size_t t = 0; t < 40; t++)
        CALL(gridlens_fhmm_stream_push_inputs(stream, (int64_t)t * HOUR_MS, mains[t], inputs + t * n_inputs, n_inputs,
                                              &failure));
    CALL(gridlens_fhmm_stream_save(stream, &saved, &failure));
    CALL(gridlens_fhmm_stream_load(model, saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_fhmm_stream_energy(loaded, GRIDLENS_FHMM_PERIOD_RUNNING, bills, sizeof *bills, energies, MOST_PERIODS,
                                     sizeof *energies, &failure));
    result(energies, n_appliances * sizeof *energies);
}

THREADED_LIFE(a_model_with_networks) { fit_and_bill(120, 2, 1, 3); }
LIFE(a_bill_of_many_samples_and_periods) { fit_and_bill(40000, 1, 1, MOST_PERIODS); }
LIFE(a_bill_of_many_appliances_and_inputs) { fit_and_bill(120, 32, MOST_INPUTS, 3); }
