/* Watches a plant through an IEC 60870-5-104 station, and says when each alarm starts and ends.
 *
 *     cc iec104.c -o iec104 $(pkg-config --cflags --libs gridlens)
 *     ./iec104 HOST PORT COMMON_ADDRESS MODEL STATE_FILE TAG=OBJECT_ADDRESS...
 *
 * MODEL is a file from `gridlens monitor fit`. It reads single and double points as 0 or 1, and normalised, scaled and
 * floating-point measurands as they are sent. Its only request is the interrogation: it sends no command to the plant.
 * The protocol has no authentication, so use it on a network that you trust. plant.h says how values become rows.
 */
#define _POSIX_C_SOURCE 200809L

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "plant.h"

/* The standard's default timers: t1 for an answer, t2 before we acknowledge, t3 of silence before a test. We also
 * acknowledge after w frames. Connecting holds up the rows, so it gets less than the standard's 30 s. */
enum { T1_MS = 15000, T2_MS = 10000, T3_MS = 20000, W_FRAMES = 8, CONNECT_S = 2 };
/* A frame is the start byte, the length of the rest, four bytes of control, and in an I frame the data unit. */
enum { START = 0x68, CONTROL_AT = 2, UNIT_AT = 6, LONGEST_FRAME = 257, SEQUENCE_MASK = 0x7FFF };
enum { S_FRAME = 0x01, STARTDT_ACT = 0x07, STARTDT_CON = 0x0B, TESTFR_ACT = 0x43, TESTFR_CON = 0x83 };
/* A data unit is its type, the number of objects, two bytes of cause, two of common address, and the objects. */
enum { OBJECTS_AT = 6, ADDRESS_BYTES = 3, TIME_TAG_BYTES = 7, IS_SEQUENCE = 0x80, IS_TEST = 0x80, IS_NEGATIVE = 0x40 };
enum { END_OF_INITIALISATION = 70, INTERROGATION = 100, ACTIVATION = 6, WHOLE_STATION = 20 };
/* Invalid, not topical, substituted or blocked; and for a measurand, overflow. None is a reading of the plant now. */
enum { BAD_QUALITY = 0xF0, OVERFLOWED = 0x01 };

typedef struct station {
    int socket;
    unsigned common_address, *object_addresses;
    unsigned sent, received, unacknowledged;
    /* When it was last heard, when the oldest unacknowledged frame came, and when an answer is due (0 if none is). */
    int64_t heard_ms, oldest_ms, due_ms;
    uint8_t input[LONGEST_FRAME];
    size_t input_len;
    /* Why the connection must end; NULL while it is sound. */
    const char *failure;
} station;

static uint32_t little_endian(const uint8_t *bytes, size_t len) {
    uint32_t number = 0;
    while (len--) number = number << 8 | bytes[len];
    return number;
}

/* Sends a frame. `control` is its first two control bytes; an I or S frame also acknowledges all that has come. */
static void send_frame(station *s, unsigned control, const uint8_t *unit, size_t unit_len) {
    uint8_t frame[LONGEST_FRAME] = {START, (uint8_t)(4 + unit_len), (uint8_t)control, (uint8_t)(control >> 8)};
    if ((control & 3) != 3) {
        frame[4] = (uint8_t)(s->received << 1), frame[5] = (uint8_t)(s->received >> 7);
        s->unacknowledged = 0;
    }
    if (unit) memcpy(frame + UNIT_AT, unit, unit_len);
    if (send(s->socket, frame, UNIT_AT + unit_len, MSG_NOSIGNAL) != (ssize_t)(UNIT_AT + unit_len))
        s->failure = "the station takes no more frames";
}

/* A station reports changes only, so without this a steady tag would never arrive. */
static void interrogate(station *s) {
    const uint8_t low = (uint8_t)s->common_address, high = (uint8_t)(s->common_address >> 8);
    const uint8_t unit[] = {INTERROGATION, 1, ACTIVATION, 0, low, high, 0, 0, 0, WHOLE_STATION};
    send_frame(s, s->sent << 1, unit, sizeof unit);
    s->sent = (s->sent + 1) & SEQUENCE_MASK;
}

/* The types that are read. Each has a twin that adds a time tag. */
typedef enum kind { SINGLE, DOUBLE, NORMALISED, SCALED, FLOAT, N_KINDS } kind;
static const struct { uint8_t type, timed_type, bytes; } KINDS[N_KINDS] = {
    {1, 30, 1}, {3, 31, 1}, {9, 34, 3}, {11, 35, 3}, {13, 36, 5}};

/* An element's value, or NaN if its quality is bad. The quality is in its last byte. */
static double value_of(kind k, const uint8_t *element) {
    const uint8_t quality = element[KINDS[k].bytes - 1];
    if (quality & BAD_QUALITY) return NAN;
    if (k == SINGLE) return quality & 1;
    /* 1 is off and 2 is on; 0 and 3 are between the two, or faulty. */
    if (k == DOUBLE) return (quality & 3) == 1 ? 0 : (quality & 3) == 2 ? 1 : NAN;
    if (quality & OVERFLOWED) return NAN;
    if (k != FLOAT) return (int16_t)little_endian(element, 2) / (k == NORMALISED ? 32768.0 : 1.0);
    const uint32_t bits = little_endian(element, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : NAN;
}

static void take_unit(station *s, plant *p, const uint8_t *unit, size_t len) {
    if (len < OBJECTS_AT) {
        s->failure = "a data unit is cut short";
        return;
    }
    if (little_endian(unit + 4, 2) != s->common_address || unit[2] & IS_TEST) return;
    if (unit[0] == END_OF_INITIALISATION) interrogate(s);
    if (unit[0] == INTERROGATION && unit[2] & IS_NEGATIVE)
        s->failure = "the interrogation was refused; check COMMON_ADDRESS";
    else if (unit[0] == INTERROGATION)
        link_is_up(p);

    kind k = SINGLE;
    while (k < N_KINDS && unit[0] != KINDS[k].type && unit[0] != KINDS[k].timed_type) k++;
    if (k == N_KINDS) return;
    /* In a sequence only the first object has an address, and the others count up from it. */
    const size_t n = unit[1] & ~IS_SEQUENCE, n_addresses = unit[1] & IS_SEQUENCE ? 1 : n;
    const size_t element_bytes = KINDS[k].bytes + (unit[0] == KINDS[k].timed_type ? TIME_TAG_BYTES : 0);
    if (len != OBJECTS_AT + n_addresses * ADDRESS_BYTES + n * element_bytes) {
        s->failure = "a data unit has the wrong length";
        return;
    }
    const uint8_t *at = unit + OBJECTS_AT;
    for (size_t object = 0, address = 0; object < n; object++, address++, at += element_bytes) {
        if (object < n_addresses) address = little_endian(at, ADDRESS_BYTES), at += ADDRESS_BYTES;
        for (size_t tag = 0; tag < p->n_tags; tag++)
            if (s->object_addresses[tag] == address) p->row[tag] = value_of(k, at);
    }
}

static void take_frame(station *s, plant *p, const uint8_t *frame, size_t len) {
    const uint8_t control = frame[CONTROL_AT];
    if (control == STARTDT_CON || control == TESTFR_CON) s->due_ms = 0;
    if (control == STARTDT_CON) interrogate(s);
    if (control == TESTFR_ACT) send_frame(s, TESTFR_CON, NULL, 0);
    if (control & 1) return;

    if (little_endian(frame + CONTROL_AT, 2) >> 1 != s->received) {
        s->failure = "a frame is out of sequence";
        return;
    }
    s->received = (s->received + 1) & SEQUENCE_MASK;
    if (!s->unacknowledged++) s->oldest_ms = s->heard_ms;
    take_unit(s, p, frame + UNIT_AT, len - UNIT_AT);
    if (s->unacknowledged >= W_FRAMES) send_frame(s, S_FRAME, NULL, 0);
}

/* TCP cuts frames anywhere, so the bytes wait in `input` until one is whole. */
static void receive(station *s, plant *p) {
    const ssize_t got = recv(s->socket, s->input + s->input_len, sizeof s->input - s->input_len, 0);
    if (got <= 0) {
        s->failure = got ? strerror(errno) : "the station closed the connection";
        return;
    }
    s->heard_ms = clock_ms(CLOCK_MONOTONIC);
    s->input_len += (size_t)got;
    while (!s->failure && s->input_len >= CONTROL_AT) {
        const size_t len = CONTROL_AT + (size_t)s->input[1];
        if (s->input[0] != START || len < UNIT_AT) s->failure = "this is not IEC 60870-5-104";
        if (s->failure || s->input_len < len) return;
        take_frame(s, p, s->input, len);
        s->input_len -= len;
        memmove(s->input, s->input + len, s->input_len);
    }
}

static void ask_and_expect_answer(station *s, unsigned request) {
    send_frame(s, request, NULL, 0);
    s->due_ms = clock_ms(CLOCK_MONOTONIC) + T1_MS;
}

static void converse(station *s, plant *p) {
    s->heard_ms = clock_ms(CLOCK_MONOTONIC);
    ask_and_expect_answer(s, STARTDT_ACT);
    while (!stopping && !s->failure) {
        struct pollfd input = {.fd = s->socket, .events = POLLIN};
        if (poll(&input, 1, judge_due_row(p)) > 0) receive(s, p);
        const int64_t now_ms = clock_ms(CLOCK_MONOTONIC);
        if (s->unacknowledged && now_ms - s->oldest_ms >= T2_MS) send_frame(s, S_FRAME, NULL, 0);
        if (!s->due_ms && now_ms - s->heard_ms >= T3_MS) ask_and_expect_answer(s, TESTFR_ACT);
        if (s->due_ms && now_ms >= s->due_ms) s->failure = "the station does not answer";
    }
}

static void connect_to(station *s, const char *host, const char *port) {
    struct addrinfo *found;
    const int unknown = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (unknown) {
        s->failure = gai_strerror(unknown);
        return;
    }
    const struct timeval patience = {CONNECT_S, 0};
    for (struct addrinfo *at = found; at && s->socket == -1; at = at->ai_next) {
        s->socket = socket(at->ai_family, at->ai_socktype, at->ai_protocol);
        const int connected = s->socket != -1 &&
                              !setsockopt(s->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) &&
                              !connect(s->socket, at->ai_addr, at->ai_addrlen);
        s->failure = connected ? NULL : strerror(errno == EINPROGRESS ? ETIMEDOUT : errno);
        if (!connected && s->socket != -1) close(s->socket), s->socket = -1;
    }
    freeaddrinfo(found);
}

static unsigned address_from(const char *text, unsigned long most) {
    char *end;
    const unsigned long number = strtoul(text, &end, 10);
    if (*end || !number || number > most) stop(text, "is not an address within its range");
    return (unsigned)number;
}

int main(int argc, char **argv) {
    if (argc < 7) stop("usage", "iec104 HOST PORT COMMON_ADDRESS MODEL STATE_FILE TAG=OBJECT_ADDRESS...");
    address_from(argv[2], UINT16_MAX);
    const unsigned common_address = address_from(argv[3], UINT16_MAX - 1);
    plant p = open_plant(argv[4], argv[5], argv + 6, (size_t)argc - 6);
    unsigned *object_addresses = allocate(p.n_tags, sizeof *object_addresses);
    for (size_t i = 0; i < p.n_tags; i++) object_addresses[i] = address_from(p.addresses[i], 0xFFFFFF);

    while (!stopping) {
        station s = {.socket = -1, .common_address = common_address, .object_addresses = object_addresses};
        connect_to(&s, argv[1], argv[2]);
        if (s.socket != -1) converse(&s, &p), close(s.socket);
        link_is_lost(&p, "link lost", s.failure);
        wait_to_retry(&p);
    }
    free(object_addresses);
    close_plant(&p);
    return 0;
}
