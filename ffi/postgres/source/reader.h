/* Pins the blocks of a sequential scan one after another, in the order in which the server would. */
#ifndef HEAPSCAN_SOURCE_READER_H
#define HEAPSCAN_SOURCE_READER_H

#include "glue/glue.h"

#include "access/heapam.h"
#include "storage/bufmgr.h"

typedef struct Reader {
    HeapScanDesc scan;
    BlockNumber last; /* The last block that was claimed; invalid before the first and after the last. */
    bool exhausted;   /* Going forward, no block is left to claim. */

    Buffer previous; /* Where the last block was found. It is not pinned here. */
    int misses;      /* How often in a row the next block was not in the buffer after that. */

#if PG_VERSION_NUM >= 170000
    ReadStream *stream;
    bool streaming;
    BlockNumber stream_first; /* A claimed block that the stream has yet to take. */
    int stream_quota;         /* How many more it may claim. */
#endif
} Reader;

/* Each returns InvalidBuffer at its end of the table. */
extern Buffer read_forward(Reader *reader);
extern Buffer read_backward(Reader *reader);

/* The page so many blocks after that of a temporary table's buffer, if it is as many buffers on; or NULL. */
extern Page peek_local_page(Buffer buffer, int distance);

/* Drops what was read ahead, so that the next block is a neighbour of `block`; with none, an end of the table. */
extern void reader_seek(Reader *reader, BlockNumber block);

extern void reader_close_stream(Reader *reader);

#endif
