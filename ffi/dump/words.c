// Takes typed text apart, in place.
#include "dump.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

char *copy_of(const char *text) {
    return strcpy(allocate(strlen(text) + 1), text);
}

// Cuts off the list's first item, or gives NULL after the last. A comma in numeric(10,2) or "a,b" ends no item.
char *next_item(char **list) {
    char *item = *list;
    if (!item)
        return NULL;
    char *end = item;
    bool quoted = false;
    for (int depth = 0; *end && (*end != ',' || depth > 0 || quoted); end++) {
        quoted ^= *end == '"';
        depth += quoted ? 0 : (*end == '(') - (*end == ')');
    }
    *list = *end ? end + 1 : NULL;
    *end = '\0';
    return trim(item);
}

// Steps over a whole word in any case, and the spaces around it.
bool skip_word(char **text, const char *word) {
    char *start = trim(*text);
    size_t length = strlen(word);
    if (strncasecmp(start, word, length) != 0 || isalnum((unsigned char)start[length]))
        return false;
    *text = trim(start + length);
    return true;
}

bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

// Trims a constant and takes off its SQL quotes. Says whether it had any.
bool unquote(char **text) {
    *text = trim(*text);
    if (**text != '\'')
        return false;
    char *contents = allocate(strlen(*text));
    const char *from = *text + 1;
    for (char *to = contents; *from && (*from != '\'' || from[1] == '\''); from++) {
        from += *from == '\'';
        *to++ = *from;
    }
    if (!*from)
        fail_usage("the closing quote is missing in %s", *text);
    if (from[1])
        fail_usage("there is more after the closing quote in %s", *text);
    *text = contents;
    return true;
}
