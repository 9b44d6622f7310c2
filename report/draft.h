#pragma once

#include "report/report.h"

/* The raw "crash" part of a report, with at most @most_lines of the program's output. It takes
 * the last words out of the findings' lines. data/report.schema.json describes the result. */
json_t *draft_crash(const Findings *findings, size_t most_lines);
