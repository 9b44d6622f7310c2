#pragma once

#include "base/check.h"

/* The links from a stored crash to the screen: "units", "notifications" and "ignore-list". */
extern const Check announce_checks[];
