#pragma once

/* Closes the ways out that no namespace covers. Returns 0, or a negative errno. */
int filter_load(void);
