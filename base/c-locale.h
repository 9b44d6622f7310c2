#pragma once

/* To be called before any thread starts. */
void locale_prepare(void);
