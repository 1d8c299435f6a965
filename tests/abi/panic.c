/* A panic, on the caller or on a worker, becomes a status and prints nothing. Needs the inject-panic feature. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../conformance/conformance.h"

gridlens_status gridlens_test_panic(uint32_t worker, gridlens_error *error);

int main(void) {
    FILE *captured = tmpfile();
    if (!captured || dup2(fileno(captured), STDERR_FILENO) < 0) return 1;
    for (uint32_t turn = 0; turn < 6; turn++) {
        expect(gridlens_test_panic(turn % 2, &failure) == GRIDLENS_ERROR_INTERNAL, "a panic is an internal error");
        expect(strstr(failure.message, "injected panic") != NULL, "the message is the panic's");
    }
    expect(lseek(STDERR_FILENO, 0, SEEK_END) == 0, "stderr stays empty");
    check_resample(NULL);
    printf("panic: %d passed, %d failed\n", n_passed, n_failed);
    return n_failed != 0;
}
