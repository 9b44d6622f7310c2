#pragma once

/* Symbols as a programmer would write them. A C++ name keeps its parameters, which tell overloads
 * apart, and loses its return type and the standard library's default template arguments. If it is
 * still too long to read, it loses other template arguments, the innermost first. */

/* @symbol demangled, without its version or a suffix such as ".cold". */
char *name_readable(const char *symbol);

/* NULL unless it is a C++ or Rust name. */
char *name_demangle(const char *symbol);

/* The C++ type that std::type_info calls @name, or NULL. */
char *name_demangle_type(const char *name);

/* Shortens a C++ name that is not mangled; NULL for NULL. */
char *name_shorten(const char *name);
