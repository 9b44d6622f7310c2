#pragma once

/* The notification server, as it comes and goes, and what is open on it. A server is never
 * started: the one that the bus would start may not be the desktop's own. */

#include "watcher/notice.h"

typedef struct Screen Screen;

typedef struct {
    void (*appeared)(void *data);
    void (*closed)(void *data); /* a notification is no longer open */
    void (*clicked)(News *news, Action action, const char *token, void *data);
    void *data;
} ScreenHandlers;

/* It lasts until exit. */
Screen *screen_watch(const ScreenHandlers *handlers);

/* Names this run of this server, within which IDs hold. NULL while there is none. */
const char *screen_server(const Screen *screen);

/* Shows @notice, in place of the open one with the ID @replaces unless that is 0. Returns its ID,
 * or 0 if it was not shown. */
int screen_show(Screen *screen, const Notice *notice, int replaces);

bool screen_is_open(const Screen *screen, int id);

/* An array of int. */
GArray *screen_open_ids(const Screen *screen);

/* Closes these, even if an earlier watcher showed them. */
void screen_withdraw(Screen *screen, const GArray *ids);
