#pragma once

/* Undoes the quoting of systemd-coredump's fields. Any text is accepted, and no byte is lost. */

/* COREDUMP_CMDLINE: arguments joined by spaces, special ones as $'...' or "...". */
char **unquote_command_line(const char *text);

/* COREDUMP_ENVIRON: one C-escaped variable a line. */
char **unquote_environment(const char *text);

/* C escapes, which unit names use too. */
char *unquote_escapes(const char *text);
