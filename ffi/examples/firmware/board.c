// Start-up code for a Cortex-M4F, with input and output by semihosting. It uses no C library.
#include "board.h"

// From board.ld.
extern uint32_t stack_bottom[], stack_top[], data_start[], data_end[], data_in_flash[], bss_start[], bss_end[];

#define UNTOUCHED_STACK 0xA5C3E187u
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define FPU_ENABLED (0xFu << 20)

enum { HOST_OPEN = 0x01, HOST_PRINT = 0x04, HOST_READ = 0x06, HOST_EXIT = 0x18 };
enum { READ_BINARY = 1, EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };

static uintptr_t ask_host(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void print(const char *text) {
    ask_host(HOST_PRINT, (uintptr_t)text);
}

void print_number(int64_t number) {
    char text[21] = "", *first = text + sizeof text - 1;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    print(first);
}

void halt(bool success) {
    for (;;)
        ask_host(HOST_EXIT, success ? EXIT_SUCCEEDED : EXIT_FAILED);
}

int open_file(const char *name) {
    uintptr_t arguments[] = {(uintptr_t)name, READ_BINARY, 0};
    while (name[arguments[2]])
        arguments[2]++;
    return (int)ask_host(HOST_OPEN, (uintptr_t)arguments);
}

size_t read_file(int file, void *buffer, size_t size) {
    uintptr_t arguments[] = {(uintptr_t)file, (uintptr_t)buffer, size};
    return size - ask_host(HOST_READ, (uintptr_t)arguments);
}

size_t stack_used(void) {
    const uint32_t *word = stack_bottom;
    while (*word == UNTOUCHED_STACK)
        word++;
    return (uintptr_t)stack_top - (uintptr_t)word;
}

// The compiler turns initializers into calls of these two.
void *memset(void *to, int byte, size_t size) {
    for (volatile char *each = to; size--;)
        *each++ = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void reset(void) {
    COPROCESSOR_ACCESS |= FPU_ENABLED;
    __asm__ volatile("dsb; isb" ::: "memory");
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    uint32_t *in_use;
    __asm__("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = stack_bottom; word < in_use; word++)
        *word = UNTOUCHED_STACK;
    halt(main() == 0);
}

static void fault(void) {
    print("the processor faulted\n");
    halt(false);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} VECTORS = {stack_top, {reset, fault, fault}};
