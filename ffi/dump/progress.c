// One line on a terminal's stderr that says how far the scan is.
#include "dump.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define BLOCKS_BETWEEN_LOOKS 256 // At the clock.

static bool is_shown;

void progress_show(uint32_t block, uint64_t end_block) {
    static time_t last_shown;
    if (block % BLOCKS_BETWEEN_LOOKS != 0 || time(NULL) == last_shown)
        return;
    last_shown = time(NULL);
    // Rows on the terminal show the progress themselves, and the line would garble them.
    if (!isatty(STDERR_FILENO) || isatty(STDOUT_FILENO) || block >= end_block)
        return;
    fprintf(stderr, "\r%s%sblock %" PRIu32 " of %" PRIu64 " (%" PRIu64 "%%)\033[K",
            partition_name ? partition_name : "", partition_name ? ": " : "", block, end_block,
            UINT64_C(100) * block / end_block);
    is_shown = true;
}

void progress_clear(void) {
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
