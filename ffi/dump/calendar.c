// Reads dates and timestamps in ISO style. The calendar is Gregorian throughout, and its year 0 is 1 BC.
#include "dump.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)

static int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static int month_length(int64_t year, int64_t month) {
    static const int LENGTHS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return LENGTHS[month - 1] + (month == 2 && leap);
}

static int64_t first_day_of(int64_t year) {
    int64_t years = year - 2000;
    return years * 365 + floor_divide(years + 3, 4) - floor_divide(years + 99, 100) + floor_divide(years + 399, 400);
}

static bool skip(char **at, char expected) {
    bool found = toupper((unsigned char)**at) == expected;
    *at += found;
    return found;
}

static bool read_number(char **at, int min_digits, int max_digits, int64_t *number) {
    int digits = 0;
    for (*number = 0; digits < max_digits && isdigit((unsigned char)**at); digits++)
        *number = *number * 10 + (*(*at)++ - '0');
    return digits >= min_digits;
}

// Gives the sign of an infinity, or 0 for any other text.
static int read_infinity(const char *text) {
    if (strcasecmp(text + (*text == '-' || *text == '+'), "infinity") != 0)
        return 0;
    return *text == '-' ? -1 : 1;
}

// Reads a date from the start of the text, and cuts its era off the end. A year needs four digits,
// because 01-02-03 means different days to different people.
static bool read_day(char **at, int64_t *days) {
    size_t length = strlen(*at);
    bool before_christ = length > 2 && strcasecmp(*at + length - 2, "BC") == 0;
    if (before_christ)
        (*at)[length - 2] = '\0';
    *at = trim(*at);
    int64_t year, month, day;
    if (!read_number(at, 4, 7, &year) || !skip(at, '-') || !read_number(at, 1, 2, &month) || !skip(at, '-') ||
        !read_number(at, 1, 2, &day) || year == 0)
        return false;
    year = before_christ ? 1 - year : year;
    if (month < 1 || month > 12 || day < 1 || day > month_length(year, month))
        return false;
    *days = first_day_of(year) + day - 1;
    while (--month > 0)
        *days += month_length(year, month);
    return true;
}

static bool read_time(char **at, int64_t *microseconds) {
    int64_t hours, minutes, seconds = 0, fraction = 0;
    if (!read_number(at, 1, 2, &hours) || !skip(at, ':') || !read_number(at, 2, 2, &minutes))
        return false;
    if (skip(at, ':')) {
        if (!read_number(at, 2, 2, &seconds))
            return false;
        if (skip(at, '.'))
            for (int64_t unit = SECOND / 10; unit > 0 && isdigit((unsigned char)**at); unit /= 10)
                fraction += unit * (*(*at)++ - '0');
    }
    *microseconds = ((hours * 60 + minutes) * 60 + seconds) * SECOND + fraction;
    return minutes < 60 && seconds < 60 && *microseconds <= DAY;
}

static bool read_zone(char **at, int64_t *offset) {
    *at = trim(*at);
    if (skip_word(at, "UTC") || skip_word(at, "GMT") || skip_word(at, "Z") || !**at)
        return true;
    bool west = skip(at, '-');
    int64_t hours, minutes = 0;
    if (!(west || skip(at, '+')) || !read_number(at, 1, 2, &hours))
        return false;
    if ((skip(at, ':') || **at) && !read_number(at, 2, 2, &minutes))
        return false;
    *offset = (west ? -60 : 60) * (hours * 60 + minutes) * SECOND;
    return hours < 16 && minutes < 60;
}

bool parse_date(char *text, int32_t *days) {
    int64_t wide;
    if (read_infinity(text))
        wide = read_infinity(text) < 0 ? INT32_MIN : INT32_MAX;
    else if (!read_day(&text, &wide) || *text || wide <= INT32_MIN || wide >= INT32_MAX)
        return false;
    *days = (int32_t)wide;
    return true;
}

bool parse_timestamp(char *text, bool with_zone, int64_t *microseconds) {
    if (read_infinity(text)) {
        *microseconds = read_infinity(text) < 0 ? INT64_MIN : INT64_MAX;
        return true;
    }
    int64_t days, time = 0, offset = 0, max_days = INT64_MAX / DAY - 2;
    if (!read_day(&text, &days) || days < -max_days || days > max_days)
        return false;
    if (skip(&text, 'T') || skip(&text, ' ')) {
        text = trim(text);
        if (!read_time(&text, &time) || (with_zone && !read_zone(&text, &offset)))
            return false;
    }
    *microseconds = days * DAY + time - offset;
    return !*text;
}
