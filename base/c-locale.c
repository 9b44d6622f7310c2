#include "base/c-locale.h"

#include <glib.h>
#include <locale.h>

void locale_prepare(void)
{
    /* Only the character set: reports read the same in every language. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");

    /* GLib makes its C locale for the first number that it parses. If it must then wait for
     * another thread's lock, 2.74 leaves EAGAIN in errno and calls the number invalid. */
    (void)g_ascii_strtoull("0", NULL, 10);
}
