// Prints a float as the server does: with the fewest digits that lie strictly nearer to it than to any other.
#include "demo.h"

#include <float.h>
#include <inttypes.h>
#include <math.h> // For its macros only, which need no -lm.
#include <stdlib.h>
#include <string.h>

// Stands for digits * 10^exponent.
struct decimal {
    uint64_t digits;
    int exponent;
};

static struct decimal round_to(double value, int precision) {
    char text[FLOAT_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", precision - 1, value);
    struct decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    decimal.exponent = atoi(at + 1) - (precision - 1);
    return decimal;
}

static double read_back(uint64_t digits, const char *fraction, int exponent, bool is_float4) {
    char text[96];
    snprintf(text, sizeof text, "%" PRIu64 "%se%d", digits, fraction, exponent);
    return is_float4 ? strtof(text, NULL) : strtod(text, NULL);
}

// A decimal on the midpoint between two floats reads back as one of them, yet the server never prints it.
// It gives itself away when it is nudged: one side then reads back as the other float.
static bool identifies(struct decimal decimal, double value, bool is_float4) {
    return read_back(decimal.digits, ".00000000000000000000000000000001", decimal.exponent, is_float4) == value &&
           read_back(decimal.digits - 1, ".99999999999999999999999999999999", decimal.exponent, is_float4) == value;
}

static struct decimal shortest(double value, bool is_float4) {
    // In a normal float, a shorter decimal shows up as trailing zeros of the digits that are always exact.
    bool subnormal = value < (is_float4 ? FLT_MIN : DBL_MIN);
    for (int precision = subnormal ? 1 : is_float4 ? FLT_DIG : DBL_DIG;; precision++) {
        struct decimal decimal = round_to(value, precision);
        if (precision == DBL_DECIMAL_DIG || identifies(decimal, value, is_float4))
            return decimal;
        // A power of two has twice as much room above it as below, so the farther decimal may still do.
        decimal.digits++;
        if (identifies(decimal, value, is_float4))
            return decimal;
    }
}

void format_float(double value, bool is_float4, char *text) {
    if (isnan(value)) {
        strcpy(text, "NaN");
        return;
    }
    if (signbit(value)) {
        *text++ = '-';
        value = -value;
    }
    if (isinf(value) || value == 0) {
        strcpy(text, value == 0 ? "0" : "Infinity");
        return;
    }
    struct decimal decimal = shortest(value, is_float4);
    for (; decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;
    char digits[24];
    int count = sprintf(digits, "%" PRIu64, decimal.digits);
    int magnitude = decimal.exponent + count - 1;
    if (magnitude < -4 || magnitude >= (is_float4 ? FLT_DIG : DBL_DIG))
        sprintf(text, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, magnitude);
    else if (magnitude < 0)
        sprintf(text, "0.%.*s%s", -magnitude - 1, "000", digits);
    else if (decimal.exponent < 0)
        sprintf(text, "%.*s.%s", magnitude + 1, digits, digits + magnitude + 1);
    else
        sprintf(text, "%s%.*s", digits, decimal.exponent, "00000000000000");
}
