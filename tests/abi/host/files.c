/* A stored file that is cut at, or changed in, any byte is refused. */
#include <stdio.h>

#include "jobs.h"

void damaged_files_are_refused(void) {
    for (const stored_kind *kind = stored_kinds; kind < stored_kinds + N_STORED_KINDS; kind++) {
        uint8_t *bytes = kind->file.data;
        size_t len = kind->file.len, n_wrong = 0;
        EXPECT_OK(kind->load(bytes, len));
        for (size_t at = 0; at < len; at++) {
            gridlens_status cut = kind->load(bytes, at);
            bytes[at] ^= (uint8_t)(1 << at % 8);
            gridlens_status flipped = kind->load(bytes, len);
            bytes[at] ^= (uint8_t)(1 << at % 8);
            n_wrong += cut != GRIDLENS_ERROR_CORRUPT || flipped != GRIDLENS_ERROR_CORRUPT;
        }
        if (!expect(n_wrong == 0, "damage is reported as corrupt")) printf("  %s: at %zu bytes\n", kind->name, n_wrong);
    }
}
