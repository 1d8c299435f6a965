/* A host that links the static library, with or without another Rust archive. */
#include <errno.h>
#include <gridlens.h>
#include <math.h>

size_t neighbour_digits(uint32_t number);

int main(void) {
    gridlens_control *control;
    if (gridlens_control_new(2, &control, NULL) != GRIDLENS_OK) return 1;
    gridlens_control_free(control);
#ifdef NEIGHBOUR
    return neighbour_digits(12345) != 5;
#else
    /* Rust's own sqrt, which an unsealed archive puts in place of libm's, leaves errno alone. */
    errno = 0;
    return !(isnan(sqrt(-1.0)) && errno == EDOM);
#endif
}
