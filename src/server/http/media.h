/* Serves an image or a video that a run made. The content is untrusted, so the reply's headers
 * let a browser display it but never run it as a page. The server and `postern ui` both use
 * this. */
#pragma once

#include "server/http/call.h"

/* A file to send, and how to read it. */
typedef struct {
    const char *name; /* the file name to offer to the browser */
    const char *type; /* the media type, from artifact_type() */
    uint64_t bytes;   /* the size of the whole file */
    /* Appends at least one byte of the file to `piece`, starting at `offset`. Returns false if
     * it cannot. */
    bool (*read)(void *data, uint64_t offset, GString *piece);
    void (*free)(void *data);
    void *data;
} Media;

/* Replies with the whole file, or with the single range that the request's Range header asks
 * for. Takes over `media.data`, even on failure. The handler returns this function's result. */
json_t *media_send(Call *call, Media media, GError **error);
