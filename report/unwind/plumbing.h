#pragma once

/* The names of code that is on many stacks and rarely holds the bug. The unwinder folds it, and a
 * signature leaves it out. */

#include <stdbool.h>

/* Lists for name_is_any(). */
extern const char *const runtime_modules[], *const helper_modules[], *const interpreter_modules[];
extern const char *const library_sources[], *const go_packages[];
extern const char *const libc_functions[], *const library_functions[], *const interpreter_loops[];
extern const char *const abort_functions[], *const panic_functions[], *const hook_callers[];
extern const char *const start_functions[], *const start_templates[], *const rust_entries[];
extern const char *const wait_functions[], *const signal_entries[], *const signal_returns[];
extern const char *const go_runtime[], *const stack_switches[], *const switch_markers[];
extern const char *const scheduler_entries[], *const forged_calls[];

/* Among the constants of every program with Rust's standard library, stripped or not. */
#define RUST_MARK "RUST_BACKTRACE"

/* Whether a frame is one that different bugs share. @symbol may be mangled, or NULL. */
bool plumbing_holds(const char *module, const char *symbol);

/* Whether @name, which may be NULL, fits one of the NULL-terminated shell @patterns. */
bool name_is_any(const char *name, const char *const *patterns);

/* The last part of @path; NULL for NULL. */
const char *path_file_name(const char *path);
