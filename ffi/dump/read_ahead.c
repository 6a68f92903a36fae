// Hands out a relation's pages, while a second thread reads and verifies those that follow.
#define _GNU_SOURCE // For sched_getaffinity.
#include "dump.h"

#include <pthread.h>
#include <sched.h>

#define SPAN_COUNT 8
// Waking a thread costs about as much as a span does, so one that waits is left until there are so many for it.
#define SPANS_TO_WAKE_FOR (SPAN_COUNT / 2)
#define FEWEST_BLOCKS_FOR_THREAD 256

struct read_ahead {
    struct table_file *file;
    struct span spans[SPAN_COUNT];
    bool has_thread;
    pthread_t thread;
    // The lock guards these three. The spans from `used` up to `filled` are the consumer's, the others the thread's.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t filled, used;
    bool has_ended;
    // The consumer's place.
    const struct span *span;
    uint32_t next_page;
};

static void *fill_spans(void *context) {
    struct read_ahead *ahead = context;
    for (bool more = true; more;) {
        more = table_file_read(ahead->file, &ahead->spans[ahead->filled % SPAN_COUNT]);
        pthread_mutex_lock(&ahead->lock);
        ahead->filled += more;
        ahead->has_ended = !more;
        if (!more || ahead->filled - ahead->used == SPANS_TO_WAKE_FOR)
            pthread_cond_signal(&ahead->changed);
        while (ahead->filled - ahead->used == SPAN_COUNT)
            pthread_cond_wait(&ahead->changed, &ahead->lock);
        pthread_mutex_unlock(&ahead->lock);
    }
    return NULL;
}

// On one core, taking turns only pushes the pages out of its cache.
static bool has_second_core(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1;
}

struct read_ahead *read_ahead_start(struct table_file *file) {
    struct read_ahead *ahead = allocate(sizeof *ahead);
    ahead->file = file;
    bool wants_thread = table_file_end_block(file) >= FEWEST_BLOCKS_FOR_THREAD && has_second_core();
    for (size_t i = 0; i < (wants_thread ? SPAN_COUNT : 1); i++)
        ahead->spans[i].bytes = allocate_pages(SPAN_SIZE);
    ahead->has_thread = wants_thread && pthread_mutex_init(&ahead->lock, NULL) == 0 &&
                        pthread_cond_init(&ahead->changed, NULL) == 0 &&
                        pthread_create(&ahead->thread, NULL, fill_spans, ahead) == 0;
    return ahead;
}

// Gives up the current span for the next, which is NULL after the last.
static const struct span *next_span(struct read_ahead *ahead) {
    if (!ahead->has_thread)
        return table_file_read(ahead->file, ahead->spans) ? ahead->spans : NULL;
    pthread_mutex_lock(&ahead->lock);
    ahead->used += ahead->span != NULL;
    if (ahead->filled - ahead->used == SPAN_COUNT - SPANS_TO_WAKE_FOR)
        pthread_cond_signal(&ahead->changed);
    while (ahead->filled == ahead->used && !ahead->has_ended)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    bool more = ahead->filled != ahead->used;
    pthread_mutex_unlock(&ahead->lock);
    if (more)
        return &ahead->spans[ahead->used % SPAN_COUNT];
    pthread_join(ahead->thread, NULL);
    pthread_cond_destroy(&ahead->changed);
    pthread_mutex_destroy(&ahead->lock);
    ahead->has_thread = false;
    return NULL;
}

static uint32_t length_of(const struct span *span) {
    return span->sound_pages + (*span->problem != '\0');
}

bool read_ahead_next(struct read_ahead *ahead, struct page *page) {
    if (!ahead->span || ahead->next_page == length_of(ahead->span)) {
        ahead->span = next_span(ahead);
        ahead->next_page = 0;
    }
    const struct span *span = ahead->span;
    if (!span)
        return false;
    uint32_t index = ahead->next_page++;
    *page = (struct page){.block = span->first_block + index, .last_block = span->first_block + index};
    if (index == span->sound_pages) {
        page->problem = span->problem;
        page->last_block = span->last_lost_block;
        return true;
    }
    const char *bytes = span->bytes + index * span->page_size;
    page->bytes = bytes;
    page->next = index + 1 < span->sound_pages ? bytes + span->page_size : NULL;
    return true;
}
