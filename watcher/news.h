#pragma once

/* A crash that is worth a notification. It is shared by reference count, and never changed. */

#include <sys/types.h>

#include "redact/safe.h"

typedef struct {
    char *key; /* the program's Identity key; raw */
    pid_t pid;
    SafeDoc *glance;      /* as from glance_at(); NULL if the settings are bad */
    SafeText *problem;    /* what is wrong with them then */
    char *ignore_pattern; /* raw */
    char *agent;          /* its name; NULL if there is none to ask */
    char *agent_label;
} News;

News *news_new(void);
News *news_ref(News *news);
void news_unref(News *news);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(News, news_unref)
