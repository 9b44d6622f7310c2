#pragma once

/* The briefing that agents are given, and the skills shipped beside it. */

#include <glib.h>

#define GUIDE_FILE "AGENTS.md"
#define GUIDE_SKILLS "skills"

char *guide_read(GError **error);
