/* Polls a meter over Modbus TCP, and says when each appliance behind it starts and stops.
 *
 *     cc modbus_live.c -o modbus_live $(pkg-config --cflags --libs gridlens libmodbus)
 *     ./modbus_live HOST PORT UNIT REGISTER MODEL [POLLS]
 *
 * Input registers REGISTER and REGISTER + 1, counted from 0, must hold the active power in watts as a 32-bit float,
 * high word first; for a meter that differs, change read_watts. MODEL is a file from `gridlens fhmm fit`. Without POLLS
 * it runs until it is stopped. It only ever reads from the meter.
 */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <modbus.h>
#include <time.h>

#include "common.h"

/* The stream averages the polls within one of the model's samples, as the training data was averaged. */
enum { LONGEST_POLL_MS = 1000, TIMEOUT_S = 2 };

/* Where the fields of a Modbus TCP reply lie. An exception sets the top bit of the function. */
enum { UNIT_AT = 6, FUNCTION_AT, COUNT_AT, DATA_AT, EXCEPTION_AT = COUNT_AT, EXCEPTION_BIT = 0x80 };

typedef struct meter {
    modbus_t *link;
    int unit, address, connected;
    enum state { UNTRIED, ANSWERING, REFUSING, LOST } state;
} meter;

static int64_t clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Sleeps until the next whole interval of the monotonic clock, and returns it. Those that passed during a timeout are
 * skipped. Unlike the wall clock this one never steps back, which the stream would refuse. */
static int64_t next_tick_ms(int64_t interval_ms) {
    int64_t tick_ms = (clock_ms(CLOCK_MONOTONIC) / interval_ms + 1) * interval_ms;
    struct timespec tick = {.tv_sec = (time_t)(tick_ms / 1000), .tv_nsec = (long)(tick_ms % 1000) * 1000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &tick, NULL) == EINTR) continue;
    return tick_ms;
}

static void announce(const char *subject, const char *news) {
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    printf("%s %s: %s\n", stamp, subject, news);
    fflush(stdout);
}

static void enter(meter *m, enum state state, const char *subject, const char *news) {
    if (m->state != state) announce(subject, news);
    m->state = state;
}

/* Sends the request and reads the reply. Returns 0, or an error number after closing the link, so that no late reply
 * is taken for a fresh one. The request is raw, since libmodbus's own calls refuse the units 248 to 254, which TCP
 * allows, and take a reply from any unit. */
static int ask(meter *m, uint8_t *reply) {
    const uint8_t request[] = {
        (uint8_t)m->unit, MODBUS_FC_READ_INPUT_REGISTERS, (uint8_t)(m->address >> 8), (uint8_t)m->address, 0, 2};
    int failure = 0;
    if ((!m->connected && modbus_connect(m->link) == -1) ||
        modbus_send_raw_request(m->link, request, sizeof request) == -1 ||
        modbus_receive_confirmation(m->link, reply) == -1)
        failure = errno ? errno : EIO;
    else if (reply[UNIT_AT] != m->unit)
        failure = EMBBADSLAVE;
    else if (reply[FUNCTION_AT] != (MODBUS_FC_READ_INPUT_REGISTERS | EXCEPTION_BIT) &&
             (reply[FUNCTION_AT] != MODBUS_FC_READ_INPUT_REGISTERS || reply[COUNT_AT] != sizeof(float)))
        failure = EMBBADDATA;
    if (failure) modbus_close(m->link);
    m->connected = !failure;
    return failure;
}

/* NaN while the meter gives no reading. */
static double read_watts(meter *m) {
    uint8_t reply[MODBUS_TCP_MAX_ADU_LENGTH] = {0};
    int was_connected = m->connected, failure = ask(m, reply);
    /* Some devices close the link after each reply, or when it has been idle. */
    if (was_connected && (failure == ECONNRESET || failure == EPIPE)) failure = ask(m, reply);
    if (failure) {
        enter(m, LOST, "meter lost", modbus_strerror(failure));
        return NAN;
    }
    /* An exception, such as "busy", is an answer: the link is sound, and stays open. */
    if (reply[FUNCTION_AT] & EXCEPTION_BIT) {
        int exception = reply[EXCEPTION_AT] < MODBUS_EXCEPTION_MAX ? MODBUS_ENOBASE + reply[EXCEPTION_AT] : EMBUNKEXC;
        enter(m, REFUSING, "meter refuses", modbus_strerror(exception));
        return NAN;
    }
    enter(m, ANSWERING, "meter", "answering");

    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++) bits = bits << 8 | reply[DATA_AT + i];
    float watts;
    memcpy(&watts, &bits, sizeof watts);
    return isfinite(watts) ? watts : NAN;
}

/* Announces each appliance whose state differs from `on`. While mains is missing, nothing is known to have changed. */
static void announce_changes(const gridlens_fhmm *model, const double *watts, const double *on_probability, char *on) {
    for (size_t i = 0; i < gridlens_fhmm_appliance_count(model); i++) {
        if (isnan(watts[i]) || (on_probability[i] > 0.5) == on[i]) continue;
        on[i] = !on[i];
        char news[32] = "off";
        if (on[i]) snprintf(news, sizeof news, "on, %.0f W", watts[i]);
        announce(gridlens_fhmm_appliance_name(model, i), news);
    }
}

static void watch(meter *m, const gridlens_fhmm *model, int64_t n_polls) {
    int64_t period_ms = gridlens_fhmm_period_ms(model);
    gridlens_resample_options readings;
    gridlens_resample_options_init(&readings, sizeof readings);
    readings.interval_ms = period_ms < LONGEST_POLL_MS ? period_ms : LONGEST_POLL_MS;
    gridlens_fhmm_stream_options options;
    gridlens_fhmm_stream_options_init(&options, sizeof options);
    options.live_only = 1; /* Settled rows would pile up, as nothing here takes them. */
    gridlens_fhmm_stream *stream;
    CHECK(gridlens_fhmm_stream_new(model, &readings, &options, &stream, &error));

    size_t n = gridlens_fhmm_appliance_count(model);
    double *watts = allocate(n, sizeof *watts), *on_probability = allocate(n, sizeof *on_probability);
    char *on = allocate(n, sizeof *on);
    int64_t to_unix_ms = clock_ms(CLOCK_REALTIME) - clock_ms(CLOCK_MONOTONIC);
    for (int64_t poll = 0; poll < n_polls; poll++) {
        int64_t time_ms = next_tick_ms(readings.interval_ms) + to_unix_ms;
        CHECK(gridlens_fhmm_stream_push(stream, time_ms, read_watts(m), &error));
        CHECK(gridlens_fhmm_stream_live(stream, NULL, watts, n, NULL, 0, on_probability, n, &error));
        announce_changes(model, watts, on_probability, on);
    }
    free(watts), free(on_probability), free(on);
    gridlens_fhmm_stream_free(stream);
}

static int64_t whole_number(const char *what, const char *text, int64_t most) {
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < 0 || number > most) stop(what, "is not a whole number within its range");
    return number;
}

int main(int argc, char **argv) {
    if (argc != 6 && argc != 7) stop("usage", "modbus_live HOST PORT UNIT REGISTER MODEL [POLLS]");
    if (!*argv[1]) stop("HOST", "is empty");
    whole_number("PORT", argv[2], UINT16_MAX);
    int unit = (int)whole_number("UNIT", argv[3], UINT8_MAX);
    int address = (int)whole_number("REGISTER", argv[4], UINT16_MAX - 1);
    int64_t n_polls = argc == 7 ? whole_number("POLLS", argv[6], INT64_MAX) : INT64_MAX;

    size_t len;
    char *file = read_file(argv[5][0] == '/' ? "" : ".", argv[5], &len);
    gridlens_fhmm *model;
    CHECK(gridlens_fhmm_load((const uint8_t *)file, len, &model, &error));
    free(file);

    meter m = {modbus_new_tcp_pi(argv[1], argv[2]), unit, address, 0, UNTRIED};
    if (!m.link || modbus_set_response_timeout(m.link, TIMEOUT_S, 0)) stop("libmodbus", modbus_strerror(errno));
    watch(&m, model, n_polls);

    modbus_close(m.link);
    modbus_free(m.link);
    gridlens_fhmm_free(model);
    return m.state == LOST || m.state == REFUSING;
}
