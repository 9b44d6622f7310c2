#pragma once

/* This user's crashes of this boot, one by one, on the main loop. */

#include "report/crash.h"

typedef struct Feed Feed;

typedef struct {
    void (*crashed)(Crash *crash, void *data); /* takes @crash */
    void (*drained)(void *data);               /* there are no more for now */
    void *data;
} FeedHandlers;

/* Starts after @cursor, or at the boot's first crash if that is NULL. It lasts until exit. */
Feed *feed_start(const char *cursor, const FeedHandlers *handlers, GError **error);

/* While paused, crashes wait in the journal and not in memory. */
void feed_pause(Feed *feed);
void feed_resume(Feed *feed);
