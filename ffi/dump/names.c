// Names as SQL spells them.
#include "dump.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_NAME 63

static bool is_letter(char letter) {
    return isalpha((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

// The server cuts a long name short, but not in the middle of a UTF-8 character.
static char *truncated(char *name) {
    size_t length = strlen(name);
    if (length > LONGEST_NAME)
        for (length = LONGEST_NAME; length > 0 && (name[length] & 0xC0) == 0x80; length--)
            continue;
    name[length] = '\0';
    return name;
}

char *take_name(const char **text) {
    const char *at = skip_spaces(*text);
    char *name = allocate(strlen(at) + 1), *end = name;
    if (*at == '"') {
        // Two quotes within the name stand for one.
        for (at++; *at && (*at != '"' || at[1] == '"'); at++) {
            at += *at == '"';
            *end++ = *at;
        }
        if (!*at)
            fail_usage("the closing quote is missing in %s", *text);
        at++;
    } else if (is_letter(*at)) {
        while (is_letter(*at) || isdigit((unsigned char)*at) || *at == '$')
            *end++ = (char)tolower((unsigned char)*at++);
    }
    if (!*name)
        return NULL;
    *text = skip_spaces(at);
    return truncated(name);
}

char *spell_name(const char *name) {
    if (*name && !isdigit((unsigned char)*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return copy_of(name);
    char *quoted = allocate(2 * strlen(name) + sizeof "\"\""), *end = quoted;
    *end++ = '"';
    for (; *name; name++) {
        if (*name == '"')
            *end++ = '"';
        *end++ = *name;
    }
    *end = '"';
    return quoted;
}
