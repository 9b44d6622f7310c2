/* The input is the fields of one entry, parted by form feeds. */

#include "report/journal/identity.h"
#include "report/journal/reader.h"
#include "report/journal/recorded.h"
#include "report/journal/signature.h"
#include "report/journal/since.h"
#include "report/journal/unquote.h"
#include "tests/fuzz/fuzz.h"

static const char *next_field(char **rest)
{
    const char *field = strsep(rest, "\f");
    return field ? field : "";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = field_to_text((const char *)data, size);
    char *rest = text;
    g_autoptr(Crash) crash = crash_new();
    crash->executable = g_strdup(next_field(&rest));
    crash->arguments = unquote_command_line(next_field(&rest));
    crash->environment = unquote_environment(next_field(&rest));
    crash->unit = g_strdup(next_field(&rest));
    crash->directory = g_strdup(next_field(&rest));
    crash->message = g_strdup(next_field(&rest));
    crash->packages = g_strdup(next_field(&rest));
    crash->tid = (pid_t)(size % 3);

    g_autoptr(Identity) identity = identity_of(crash);
    g_assert_true(*identity->name && *identity->label && *identity->key);
    g_autoptr(json_t) recorded = recorded_parse(crash);
    g_assert_true(json_is_array(json_object_get(recorded, "threads")));
    g_autofree char *signature = signature_of(crash, NULL);
    g_assert_cmpuint(strlen(signature), ==, 8);
    g_free(signature_place(crash));

    int64_t since = 0;
    (void)since_parse(next_field(&rest), G_MAXINT32 * G_TIME_SPAN_SECOND, &since, NULL);
    return 0;
}
