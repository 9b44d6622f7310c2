#pragma once

/* Does what a click asks for, off the main loop. If that fails, the user is told on @screen. */

#include "watcher/screen.h"

void click_handle(Screen *screen, News *news, Action action, const char *token);
