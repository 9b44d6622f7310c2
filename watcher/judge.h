#pragma once

/* Decides whether a crash is announced. All but judge_prepare() may run other programs, so call
 * them off the main loop. Settings and the ignore list are read anew each time. */

#include "agent/agents.h"
#include "report/announce/ledger.h"
#include "watcher/news.h"

/* What to announce; or NULL, and in @verdict why not. */
News *judge_crash(const Crash *crash, const Identity *identity, Verdict *verdict);

/* As agent_default(), but the login shell is asked once a minute at most. NULL if there is none. */
Agent *judge_find_agent(const Settings *settings);

/* As login_config_home(), but it waits for the shell only if `pulsar setup` noted no folder. */
char *judge_config_home(GError **error);

/* Begins to ask the login shell in a thread, for a crash whose entry is still to come. */
void judge_prepare(void);
