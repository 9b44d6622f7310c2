#pragma once

/* Sizing up a home before it is saved, and finding the settings that it keeps behind links, as
 * stow and its kin do. */

#include "system/account.h"

#define HOME_MOST_MB 512

/* The paths for AREA_LINKED, none inside another; NULL if the settings are over the limit. A
 * sentence for each link that leads too far or to too much goes into @skipped. */
char **home_survey(const Account *user, GPtrArray *skipped);
