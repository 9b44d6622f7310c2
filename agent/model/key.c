#include "agent/model/key.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#define KEY_LIMIT 4096
#define RANDOM_BYTES 24
#define REPAIR "; 'pulsar agent model on' repairs it"

char *model_key_path(void)
{
    return paths_config("model-key");
}

static bool is_key(const char *text)
{
    return text && g_regex_match_simple(MODEL_KEY_PATTERN, text, G_REGEX_RAW, 0);
}

char *model_key_read(GError **error)
{
    g_autofree char *path = model_key_path();
    g_autofree char *text = file_read(path, KEY_LIMIT, NULL, NULL);
    if (text)
        text[strcspn(text, "\n")] = '\0';

    struct stat status;
    if (!is_key(text) || strchr(text, '\r'))
        fail(error, PULSAR_ERROR_INVALID, "%s holds no usable key" REPAIR, path);
    else if (stat(path, &status) < 0 || (status.st_mode & 077))
        fail(error, PULSAR_ERROR_DENIED, "others may read %s" REPAIR, path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

static char *new_key(GError **error)
{
    unsigned char bytes[RANDOM_BYTES];
    if (getentropy(bytes, sizeof bytes) < 0) {
        fail_errno(error, errno, "cannot make a key");
        return NULL;
    }
    /* Secret scanners know the prefix. */
    GString *key = g_string_new("sk-");
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(key, "%02x", bytes[i]);
    return g_string_free(key, false);
}

bool model_key_ensure(GError **error)
{
    g_autofree char *path = model_key_path();
    g_autofree char *found = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        found = file_read(path, KEY_LIMIT, NULL, error);
        if (!found)
            return false;
        if (chmod(path, 0600) < 0)
            return fail_errno(error, errno, "cannot make %s private", path);
        if (*g_strstrip(found) && !is_key(found))
            return fail(error, PULSAR_ERROR_INVALID,
                        "%s must be one line of 16 or more letters, digits and _.+/=- signs; "
                        "delete it to get a random key",
                        path);
    }
    /* The server would take a space or a carriage return for part of the key. */
    g_autofree char *key = is_key(found) ? g_steal_pointer(&found) : new_key(error);
    g_autofree char *line = key ? g_strconcat(key, "\n", NULL) : NULL;
    return line && file_write(path, line, 0600, error);
}
