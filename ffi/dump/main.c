#include "demo.h"

int main(int count, char **words) {
    struct arguments arguments = parse_arguments(count, words);
    if (arguments.file)
        scan_file(&arguments);
    else
        scan_sample(arguments.backend);
    flush_output();
    return 0;
}
