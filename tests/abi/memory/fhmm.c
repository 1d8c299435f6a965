#include "home.h"

double mains[HOME_SAMPLES];
static double submeters[N_NUMBERS];

void fit_home(size_t n, size_t n_appliances, uint32_t method, gridlens_fhmm **out) {
    for (size_t t = 0; t < HOME_SAMPLES; t++) {
        mains[t] = numbers[t] / 4;
        for (size_t at = 0; at < n_appliances; at++) {
            const double watts = t % (9 + 4 * at) < 3 ? 150.0 * (double)(at + 1) + pixels[t] : 0;
            mains[t] += watts;
            if (t < n) submeters[t * n_appliances + at] = watts;
        }
    }
    /* An error code, so that the readings are copied without it. */
    mains[100] = 65535;
    gridlens_fhmm_options options;
    gridlens_fhmm_options_init(&options, sizeof options);
    options.method = method;
    CALL(gridlens_fhmm_fit(mains, submeters, n, n_appliances, names, MINUTE_MS, NULL, 0, NULL, NULL, &options, out, control,
                           &failure));
}

static void summarise(const gridlens_fhmm *model, size_t n) {
    enum { ROOM = 32 };
    static gridlens_fhmm_scores scores[ROOM];
    static gridlens_fhmm_usage usages[ROOM];
    static gridlens_fhmm_appliance appliances[ROOM];
    gridlens_fhmm_mains_usage total;
    gridlens_fhmm_means means;
    size_t n_runs;
    CALL(gridlens_fhmm_runs(model, output, n, NULL, 0, sizeof(gridlens_fhmm_run), &n_runs, &failure));
    CALL(gridlens_fhmm_evaluate(model, submeters, output, n, scores, ROOM, sizeof *scores, &failure));
    CALL(gridlens_fhmm_mean_scores(model, scores, gridlens_fhmm_appliance_count(model), sizeof *scores, &means,
                                   sizeof means,
                                   &failure));
    CALL(gridlens_fhmm_breakdown(model, mains, output, n, &total, sizeof total, usages, ROOM, sizeof *usages, &failure));
    CALL(gridlens_fhmm_appliances(model, appliances, ROOM, sizeof *appliances, &failure));
    CALL(gridlens_fhmm_state_watts(model, 0, output, N_NUMBERS, &failure));
    result(&total, sizeof total);
}

static void fit_and_use(size_t n, size_t n_appliances, uint32_t method) {
    HANDLE(fhmm, fitted);
    HANDLE(fhmm, bound);
    HANDLE(fhmm, loaded);
    HANDLE(fhmm, retained);
    HANDLE(fhmm, trusting);
    HANDLE(fhmm, adapted);
    HANDLE(fhmm, readapted);
    BUFFER(saved);
    BUFFER(adaptation);
    fit_home(n, n_appliances, method, &fitted);
    CALL(gridlens_fhmm_save(fitted, &saved, &failure));
    CALL(gridlens_fhmm_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_fhmm_bind(loaded, names, 32, &bound, &failure));
    CALL(gridlens_fhmm_retain(loaded, &retained, &failure));
    CALL(gridlens_fhmm_keep_readings(loaded, &trusting, &failure));
    CALL(gridlens_fhmm_screen(loaded, mains, n, (uint8_t *)output, n, &(size_t){0}, &failure));
    CALL(gridlens_fhmm_adapt(retained, mains, n, MINUTE_MS, &adapted, control, &failure));
    CALL(gridlens_fhmm_save_adaptation(adapted, &adaptation, &failure));
    CALL(gridlens_fhmm_load_adaptation(loaded, adaptation.data, adaptation.len, &readapted, &failure));
    CALL(gridlens_fhmm_scales(readapted, output, N_NUMBERS, &failure));

    const size_t meters[] = {n / 2, n - n / 2}, adaptations[] = {adaptation.len, 0}, cells = n * n_appliances;
    double log_likelihood;
    CALL(gridlens_fhmm_decode_fleet(loaded, mains, n, MINUTE_MS, meters, 2, adaptation.data, adaptation.len, adaptations,
                                    output, cells, NULL, 0, control, &failure));
    CALL(gridlens_fhmm_decode(bound, mains, 100, MINUTE_MS, output, N_NUMBERS, NULL, &failure));
    CALL(gridlens_fhmm_decode_details(readapted, mains, n, MINUTE_MS, output, cells, NULL, 0, output + cells, cells,
                                      &log_likelihood, control, &failure));
    result(output, 2 * cells * sizeof *output);
    summarise(readapted, n);
}

THREADED_LIFE(an_edge_model) { fit_and_use(3000, 2, GRIDLENS_FHMM_METHOD_EDGES); }
THREADED_LIFE(a_level_model) { fit_and_use(3000, 2, GRIDLENS_FHMM_METHOD_LEVELS); }
LIFE(a_refined_model) { fit_and_use(3000, 2, GRIDLENS_FHMM_METHOD_REFINED); }
LIFE(an_edge_model_of_many_samples) { fit_and_use(HOME_SAMPLES, 1, GRIDLENS_FHMM_METHOD_EDGES); }
LIFE(a_level_model_of_many_samples) { fit_and_use(HOME_SAMPLES, 1, GRIDLENS_FHMM_METHOD_LEVELS); }
LIFE(an_edge_model_of_many_appliances) { fit_and_use(3000, 32, GRIDLENS_FHMM_METHOD_EDGES); }

LIFE(a_level_model_of_many_joint_states) {
    enum { CHAINS = 14, STATES = 2 * CHAINS };
    uint32_t counts[CHAINS];
    double means[STATES], halves[2 * STATES];
    for (size_t at = 0; at < STATES; at++) counts[at / 2] = 2, means[at] = (double)(at % 2 * at * 10);
    for (size_t at = 0; at < sizeof halves / sizeof *halves; at++) halves[at] = 0.5;
    HANDLE(fhmm, model);
    HANDLE(fhmm_stream, stream);
    HANDLE(fhmm_stream, loaded);
    BUFFER(saved);
    CALL(gridlens_fhmm_from_chains(names, CHAINS, MINUTE_MS, counts, CHAINS, means, numbers, halves, STATES, halves,
                                   sizeof halves / sizeof *halves, &model, &failure));
    CALL(gridlens_fhmm_decode_details(model, numbers, 20, MINUTE_MS, output, 1000, NULL, 0, output + 1000, 1000, NULL, NULL,
                                      &failure));
    CALL(gridlens_fhmm_stream_new(model, NULL, NULL, &stream, &failure));
    for (int64_t t = 0; t < 20; t++) CALL(gridlens_fhmm_stream_push(stream, t * MINUTE_MS, numbers[t], &failure));
    CALL(gridlens_fhmm_stream_save(stream, &saved, &failure));
    CALL(gridlens_fhmm_stream_load(model, saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_fhmm_stream_flush(loaded, &failure));
}

LIFE(a_model_of_many_homes_and_meters) {
    enum { HOMES = 5000, MINUTES = 4, N = HOMES * MINUTES };
    static size_t lengths[HOMES];
    for (size_t home = 0; home < HOMES; home++) lengths[home] = MINUTES;
    for (size_t t = 0; t < N; t++) submeters[t] = t % 4 < 2 ? 900 : 0, mains[t] = numbers[t] + submeters[t];
    HANDLE(fhmm, model);
    CALL(gridlens_fhmm_fit(mains, submeters, N, 1, names, MINUTE_MS, lengths, HOMES, NULL, NULL, NULL, &model, NULL,
                           &failure));
    CALL(gridlens_fhmm_decode_fleet(model, mains, N, MINUTE_MS, lengths, HOMES, NULL, 0, NULL, output, N, output + N,
                                    HOMES, NULL,
                                    &failure));
    result(output, (N + HOMES) * sizeof *output);
}
