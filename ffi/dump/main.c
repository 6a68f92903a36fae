#include "dump.h"

#include <inttypes.h>
#include <libgen.h>

int main(int count, char **words) {
    static char unwritten[64 << 10]; // With stdio's usual buffer, each batch would take a system call.
    setvbuf(stdout, unwritten, _IOFBF, sizeof unwritten);
    if (count > 0)
        program_name = basename(copy_of(words[0]));
    struct arguments arguments = parse_arguments(count, words);
    uint64_t losses = 0;
    if (arguments.data_folder)
        losses = dump_from_cluster(&arguments);
    else if (arguments.file)
        losses = dump_from_file(&arguments);
    else
        scan_sample(arguments.backend);
    flush_output();
    progress_clear();
    if (losses)
        fail("the output is incomplete: damage was skipped in %" PRIu64 " place%s", losses, losses == 1 ? "" : "s");
    return 0;
}
