// Turns text into the contents of a numeric. heapscan_numeric_write would stop at 128 bits.
//
// The contents are 16-bit words: the sign with the number of decimals, the weight of the first group, and
// then groups of four digits.
#include "dump.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NEGATIVE = 0x4000, NOT_A_NUMBER = 0xC000, PLUS_INFINITY = 0xD000, MINUS_INFINITY = 0xF000 };
enum { MAX_PLACES = 4000, GROUP_COUNT = 2 * MAX_PLACES / 4 };

static heapscan_value value_of(const uint16_t *words, size_t count) {
    size_t length = count * sizeof *words;
    return (heapscan_value){
        .kind = HEAPSCAN_VALUE_BYTES, .bytes = memcpy(allocate(length), words, length), .length = length};
}

static uint16_t special_word(const char *text) {
    const char *word = text + (*text == '-' || *text == '+');
    if (strcasecmp(word, "infinity") == 0 || strcasecmp(word, "inf") == 0)
        return *text == '-' ? MINUS_INFINITY : PLUS_INFINITY;
    return strcasecmp(text, "NaN") == 0 ? NOT_A_NUMBER : 0;
}

static bool read_exponent(const char *text, long *exponent) {
    *exponent = 0;
    if (!*text)
        return true;
    if ((*text != 'e' && *text != 'E') || !is_digits(text + 1 + (text[1] == '-' || text[1] == '+')))
        return false;
    *exponent = strtol(text + 1, NULL, 10);
    return *exponent > -MAX_PLACES && *exponent < MAX_PLACES;
}

// With a `scale` of -1 the number keeps the decimals that it has. It is never rounded.
bool parse_numeric(const char *text, int scale, heapscan_value *value) {
    uint16_t special = special_word(text);
    if (special) {
        *value = value_of(&special, 1);
        return true;
    }
    const char *digits = text + (*text == '-' || *text == '+');
    long whole = (long)strspn(digits, "0123456789");
    const char *fraction = digits + whole + (digits[whole] == '.');
    long decimals = (long)strspn(fraction, "0123456789"), exponent;
    if (whole + decimals == 0 || !read_exponent(fraction + decimals, &exponent))
        return false;
    if (scale < 0)
        scale = decimals > exponent ? (int)(decimals - exponent) : 0;
    if (whole + exponent > MAX_PLACES || scale > MAX_PLACES)
        return false;

    // The decimal point lies in the middle of the groups. Two words are left free for the header.
    uint16_t words[2 + GROUP_COUNT] = {0}, *groups = words + 2;
    for (long i = 0; i < whole + decimals; i++) {
        static const int UNITS[] = {1000, 100, 10, 1};
        int digit = (i < whole ? digits[i] : fraction[i - whole]) - '0';
        long place = MAX_PLACES - whole - exponent + i;
        if (digit && place >= MAX_PLACES + scale)
            return false;
        if (digit)
            groups[place / 4] += digit * UNITS[place % 4];
    }
    int first = 0, end = GROUP_COUNT;
    while (end > 0 && !groups[end - 1])
        end--;
    while (first < end && !groups[first])
        first++;
    words[first] = (uint16_t)((end && *text == '-' ? NEGATIVE : 0) | scale);
    words[first + 1] = (uint16_t)(end ? GROUP_COUNT / 2 - 1 - first : 0);
    *value = value_of(words + first, (size_t)(2 + end - first));
    return true;
}
