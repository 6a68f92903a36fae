// What the example needs of a board. board.c gives it for a Cortex-M4F under QEMU or a debugger.
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void print(const char *text);
void print_number(int64_t number);
_Noreturn void halt(bool success);

// Opens a file on the host. Gives a negative number if there is none.
int open_file(const char *name);
// Gives the number of bytes read, which is less than `size` only at the end of the file.
size_t read_file(int file, void *buffer, size_t size);

// The most stack that has been in use since the reset.
size_t stack_used(void);

int main(void);

#endif
