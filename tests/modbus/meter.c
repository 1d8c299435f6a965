/* A simulated Modbus TCP meter on 127.0.0.1. Usage: meter MODEL_FILE HABIT
 *
 * It writes a model of its home, prints the port that the system gave it, and serves until it is stopped, or for two
 * minutes. Its story advances by requests and not by the clock, so a slow machine sees the same one. HABIT is
 * how it misbehaves:
 *
 *     drops      while the kettle boils, three requests in a row get no answer, and their connections are dropped
 *     busy       those requests get an exception instead; and it serves one connection only
 *     misroutes  they are answered by another unit, whose load is 0 W
 *     closes     it closes the connection after each reply
 */
#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <errno.h>
#include <modbus.h>
#include <unistd.h>

#include "../../examples/c/common.h"

enum { PERIOD_MS = 20, REGISTER = 12, LIFETIME_S = 120 };
enum { BACKGROUND_W = 60, FRIDGE_W = 120, KETTLE_W = 2000 };

/* The kettle boils, and the fridge starts before it is done. */
static float watts_at(int request) {
    int kettle = request >= 15 && request < 60, fridge = request >= 45 && request < 75;
    return (float)(BACKGROUND_W + KETTLE_W * kettle + FRIDGE_W * fridge + request % 5 - 2);
}

static int is_troubled(int request) { return request >= 30 && request < 33; }

static void write_model(const char *path) {
    const char *const names[] = {"fridge", "kettle"};
    const uint32_t state_counts[] = {2, 2, 1};
    const double means[] = {0, FRIDGE_W, 0, KETTLE_W, BACKGROUND_W}, variances[] = {4, 4, 4, 4, 4};
    const double initial[] = {0.5, 0.5, 0.5, 0.5, 1}, transitions[] = {0.9, 0.1, 0.1, 0.9, 0.9, 0.1, 0.1, 0.9, 1};
    gridlens_fhmm *model;
    gridlens_buffer bytes;
    CHECK(gridlens_fhmm_from_chains(names, 2, PERIOD_MS, state_counts, 3, means, variances, initial, 5, transitions, 9,
                                    &model, &error));
    CHECK(gridlens_fhmm_save(model, &bytes, &error));
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes.data, 1, bytes.len, file) != bytes.len || fclose(file)) stop(path, strerror(errno));
    gridlens_buffer_free(&bytes);
    gridlens_fhmm_free(model);
}

static void serve(modbus_t *link, int listener, const char *habit) {
    const int drops = !strcmp(habit, "drops"), busy = !strcmp(habit, "busy");
    const int misroutes = !strcmp(habit, "misroutes"), closes = !strcmp(habit, "closes");
    uint16_t words[2];
    modbus_mapping_t map = {.start_input_registers = REGISTER, .nb_input_registers = 2, .tab_input_registers = words};
    for (int request = 0; modbus_tcp_accept(link, &listener) != -1; modbus_close(link)) {
        uint8_t query[MODBUS_TCP_MAX_ADU_LENGTH];
        for (int len; (len = modbus_receive(link, query)) > 0;) {
            const int troubled = is_troubled(++request);
            if (troubled && drops) break;
            float watts = watts_at(request);
            /* The reply repeats the unit of the request, which is the last byte of its header. */
            if (troubled && misroutes) query[modbus_get_header_length(link) - 1]++, watts = 0;
            uint32_t bits;
            memcpy(&bits, &watts, sizeof bits);
            words[0] = (uint16_t)(bits >> 16), words[1] = (uint16_t)bits;
            if (troubled && busy)
                modbus_reply_exception(link, query, MODBUS_EXCEPTION_SLAVE_OR_SERVER_BUSY);
            else
                modbus_reply(link, query, len, &map);
            if (closes) break;
        }
        if (busy) exit(0);
    }
    stop("accept", modbus_strerror(errno));
}

int main(int argc, char **argv) {
    if (argc != 3) stop("usage", "meter MODEL_FILE HABIT");
    alarm(LIFETIME_S);
    write_model(argv[1]);

    modbus_t *link = modbus_new_tcp("127.0.0.1", 0);
    int listener = link ? modbus_tcp_listen(link, 1) : -1;
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    if (listener == -1 || getsockname(listener, (struct sockaddr *)&address, &size)) stop("listen", strerror(errno));
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    serve(link, listener, argv[2]);
}
