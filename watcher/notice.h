#pragma once

/* What a notification says and offers. All text is plain, on one line, and safe to show. */

#include "watcher/news.h"

typedef enum {
    ACTION_OPEN, /* a click on the body */
    ACTION_ASK,
    ACTION_SHOW,
    ACTION_IGNORE,
    ACTION_COUNT,
} Action;

typedef struct {
    char *title;
    char *body;
    char *labels[ACTION_COUNT]; /* NULL for what is not offered */
    char *command;              /* to type instead, where the server has no actions; or NULL */
    News *news;                 /* what the actions are about, or NULL */
} Notice;

Notice *notice_of_crash(News *news);

/* One for all of @several, an array of two or more News. */
Notice *notice_of_several(const GPtrArray *several);

/* Says why a click came to nothing. */
Notice *notice_of_failure(const char *title, const GError *error);

void notice_free(Notice *notice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notice, notice_free)
