/* Checks an installed gridlens on this machine: every job must give the recorded bits, on one thread and on three.
 *
 *     cc -o conformance *.c $(pkg-config --cflags --libs gridlens) && ./conformance golden
 */
#include <stdio.h>

#include "conformance.h"

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: conformance GOLDEN_FOLDER\n"), 2;
    golden_folder = argv[1];
    printf("gridlens %s\n", gridlens_version());
    check_every_job(NULL);
    gridlens_control *control;
    if (EXPECT_OK(gridlens_control_new(3, &control, &failure))) check_every_job(control);
    gridlens_control_free(control);
    printf("conformance: %d passed, %d failed\n", n_passed, n_failed);
    return n_failed != 0;
}
