/* Stands in for glibc's allocator, in the library too, so as to count blocks and refuse them. */
#ifndef HEAP_H
#define HEAP_H

#include <stddef.h>

/* Asked before each allocation, on the thread that makes it. */
int is_refused(size_t bytes);

/* The blocks that are allocated now. */
long live_blocks(void);

/* Makes all of the library's reserve but its first `bytes` fault when touched. Returns whether it found the reserve. */
int fence_reserve(size_t bytes);

#endif
