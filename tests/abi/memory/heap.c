#define _GNU_SOURCE
#include "heap.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As in crates/c/src/reserve.rs. */
enum { RESERVE_BYTES = 8 << 20 };

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static long n_live;

static void *counted(void *block) {
    if (block) __atomic_add_fetch(&n_live, 1, __ATOMIC_RELAXED);
    else errno = ENOMEM;
    return block;
}

void *malloc(size_t size) { return counted(is_refused(size) ? NULL : __libc_malloc(size)); }
void *calloc(size_t nmemb, size_t size) { return counted(is_refused(nmemb * size) ? NULL : __libc_calloc(nmemb, size)); }
void *realloc(void *ptr, size_t size) {
    if (!ptr) return malloc(size);
    return is_refused(size) ? counted(NULL) : __libc_realloc(ptr, size);
}
int posix_memalign(void **memptr, size_t alignment, size_t size) {
    *memptr = counted(is_refused(size) ? NULL : __libc_memalign(alignment, size));
    return *memptr ? 0 : ENOMEM;
}
void free(void *ptr) {
    if (ptr) __atomic_sub_fetch(&n_live, 1, __ATOMIC_RELAXED);
    __libc_free(ptr);
}

long live_blocks(void) { return __atomic_load_n(&n_live, __ATOMIC_RELAXED); }

/* The reserve is nearly all of the library's zeroed data, and lends its lowest addresses first. */
static int fence_segment(struct dl_phdr_info *library, size_t size, void *open_bytes) {
    (void)size;
    for (int at = 0; strstr(library->dlpi_name, "libgridlens") && at < library->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[at];
        if (segment->p_type != PT_LOAD || segment->p_memsz - segment->p_filesz < RESERVE_BYTES) continue;
        const uintptr_t zeroed = library->dlpi_addr + segment->p_vaddr + segment->p_filesz;
        const uintptr_t start = zeroed - zeroed % (uintptr_t)getpagesize(), open = *(size_t *)open_bytes;
        return !mprotect((void *)(start + open), RESERVE_BYTES - open, PROT_NONE); // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
}

int fence_reserve(size_t bytes) { return dl_iterate_phdr(fence_segment, &bytes); }
