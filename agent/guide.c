#include "agent/guide.h"

#include "base/file.h"
#include "base/paths.h"

#define GUIDE_LIMIT ((size_t)1024 * 1024)

char *guide_read(GError **error)
{
    g_autofree char *path = paths_data(GUIDE_FILE);
    return file_read(path, GUIDE_LIMIT, NULL, error);
}
