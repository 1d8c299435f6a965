/* What the library promises the process that it lives in. Usage: host GOLDEN_FOLDER SOAK_TURNS */
#include <stdio.h>
#include <stdlib.h>

#include "jobs.h"

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: host GOLDEN_FOLDER SOAK_TURNS\n"), 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    golden_folder = argv[1];
    jobs_begin();
    /* First, while the heap has no large free blocks that would count as within the cap. */
    a_memory_cap_is_survived();
    hostile_state_is_harmless();
    no_thread_is_hidden();
    refused_threads_change_nothing();
    threads_share_models();
    cancel_is_prompt();
    damaged_files_are_refused();
    the_codec_outlives_hostile_frames();
    memory_is_flat(strtoul(argv[2], NULL, 10));
    jobs_end();
    printf("host: %d passed, %d failed\n", n_passed, n_failed);
    return n_failed != 0;
}
