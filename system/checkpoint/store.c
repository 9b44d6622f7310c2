#include "system/checkpoint/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lzma.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"
#include "base/paths.h"
#include "system/files.h"

/* The user (uid, gid, name, home), then the nodes of each area. */
#define INDEX_TYPE "((uuayay)aa" NODE_TYPE ")"
#define UNFINISHED STORE_FOLDER "/.unfinished"
#define ABOUT_MOST ((size_t)1 << 20)
#define BUFFER_BYTES ((size_t)256 << 10)
#define WRITE_OUT_BYTES (16 * BUFFER_BYTES)

struct Draft {
    int data;
    char *buffer;
    size_t buffered;
    uint64_t written;
    uint64_t checksum;
    int64_t files;
    GVariantBuilder nodes[AREA_COUNT];
};

static void clear_unfinished(void)
{
    g_auto(GStrv) names = files_list(UNFINISHED);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(UNFINISHED, *name, NULL);
        (void)unlink(path);
    }
    (void)rmdir(UNFINISHED);
}

int store_lock(GError **error)
{
    int lock = file_lock(UNFINISHED, error);
    if (lock >= 0 && fchmod(lock, 0700) == 0)
        clear_unfinished();
    return lock;
}

static bool is_id(const char *name)
{
    return g_ascii_isdigit(name[0]) && !name[strspn(name, "0123456789-")];
}

char **store_ids(void)
{
    g_auto(GStrv) names = files_list(STORE_FOLDER);
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (char **name = names; *name; name++)
        if (is_id(*name))
            g_strv_builder_add(ids, *name);
    return g_strv_builder_end(ids);
}

static char *find_folder(const char *id, GError **error)
{
    g_autofree char *folder = g_build_filename(STORE_FOLDER, id, NULL);
    if (is_id(id) && g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&folder);
    fail(error, PULSAR_ERROR_NOT_FOUND, "there is no checkpoint '%s'; see 'pulsar checkpoint list'",
         id);
    return NULL;
}

static void *refuse_damaged(const char *id, const char *part, GError **error)
{
    fail(error, PULSAR_ERROR_INVALID,
         "checkpoint %s is damaged (its %s file), so nothing was touched; use another", id, part);
    return NULL;
}

static char *spell_checksum(uint64_t checksum)
{
    return g_strdup_printf("%016" PRIx64, checksum);
}

/* Of all the other members, in a form that does not depend on their layout in the file. */
static char *checksum_of_about(const json_t *about)
{
    g_autoptr(json_t) rest = json_copy((json_t *)about);
    json_object_del(rest, "about_crc64");
    g_autofree char *text = json_dumps(rest, JSON_COMPACT | JSON_SORT_KEYS);
    return spell_checksum(text ? lzma_crc64((const uint8_t *)text, strlen(text), 0) : 0);
}

json_t *store_about(const char *id, GError **error)
{
    g_autofree char *folder = find_folder(id, error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "about.json", NULL);
    g_autofree char *text = file_read(path, ABOUT_MOST, NULL, NULL);
    g_autoptr(json_t) about = text ? json_loads(text, 0, NULL) : NULL;
    if (json_get_int(about, "format") > STORE_FORMAT) {
        fail(error, PULSAR_ERROR_FAILED, "checkpoint %s was made by a newer Pulsar; upgrade", id);
        return NULL;
    }
    g_autofree char *checksum = checksum_of_about(about);
    if (g_strcmp0(checksum, json_get_text(about, "about_crc64")) != 0)
        return refuse_damaged(id, "about.json", error);
    return g_steal_pointer(&about);
}

static GMappedFile *map_verified(const Checkpoint *checkpoint, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(STORE_FOLDER, checkpoint->id, name, NULL);
    g_autofree char *key = g_strconcat(name, "_crc64", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    g_autofree char *checksum =
        file ? spell_checksum(lzma_crc64((const uint8_t *)g_mapped_file_get_contents(file),
                                         g_mapped_file_get_length(file), 0))
             : NULL;
    if (!file || g_strcmp0(checksum, json_get_text(checkpoint->about, key)) != 0)
        return refuse_damaged(checkpoint->id, name, error);
    return g_steal_pointer(&file);
}

static char **list_tops(const GPtrArray *nodes)
{
    g_autoptr(GStrvBuilder) tops = g_strv_builder_new();
    const char *top = NULL;
    for (size_t i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if (!top || !path_is_within(node->path, top)) {
            top = node->path;
            g_strv_builder_add(tops, top);
        }
    }
    return g_strv_builder_end(tops);
}

static bool unpack_index(Checkpoint *checkpoint, GBytes *bytes)
{
    g_autoptr(GVariant) index =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(INDEX_TYPE), bytes, true));
    g_autoptr(Account) user = g_new0(Account, 1);
    g_autoptr(GVariant) areas = NULL;
    g_variant_get(index, "((uu^ay^ay)@*)", &user->uid, &user->gid, &user->name, &user->home,
                  &areas);
    if (user->uid != 0)
        checkpoint->user = g_steal_pointer(&user);

    size_t size = g_mapped_file_get_length(checkpoint->data);
    for (Area area = 0; area < AREA_COUNT && area < g_variant_n_children(areas); area++) {
        g_autoptr(GVariant) nodes = g_variant_get_child_value(areas, area);
        for (size_t i = 0, count = g_variant_n_children(nodes); i < count; i++) {
            g_autoptr(GVariant) packed = g_variant_get_child_value(nodes, i);
            Node *node = node_unpack(packed);
            g_ptr_array_add(checkpoint->nodes[area], node);
            if (node->offset > size || node->size > size - node->offset)
                return false;
        }
    }
    checkpoint->linked = list_tops(checkpoint->nodes[AREA_LINKED]);
    return true;
}

Checkpoint *store_load(const char *id, GError **error)
{
    g_autoptr(Checkpoint) checkpoint = g_new0(Checkpoint, 1);
    checkpoint->id = g_strdup(id);
    for (Area area = 0; area < AREA_COUNT; area++)
        checkpoint->nodes[area] = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);

    checkpoint->about = store_about(id, error);
    checkpoint->data = checkpoint->about ? map_verified(checkpoint, "data", error) : NULL;
    g_autoptr(GMappedFile) index =
        checkpoint->data ? map_verified(checkpoint, "index", error) : NULL;
    if (!index)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(index);
    return unpack_index(checkpoint, bytes) ? g_steal_pointer(&checkpoint)
                                           : refuse_damaged(id, "index", error);
}

void checkpoint_free(Checkpoint *checkpoint)
{
    g_free(checkpoint->id);
    json_decref(checkpoint->about);
    g_clear_pointer(&checkpoint->user, account_free);
    for (Area area = 0; area < AREA_COUNT; area++)
        g_ptr_array_unref(checkpoint->nodes[area]);
    g_strfreev(checkpoint->linked);
    g_clear_pointer(&checkpoint->data, g_mapped_file_unref);
    g_free(checkpoint);
}

const char *checkpoint_contents(const Checkpoint *checkpoint, const Node *node)
{
    return node->size ? g_mapped_file_get_contents(checkpoint->data) + node->offset : "";
}

Area checkpoint_areas(const Checkpoint *checkpoint)
{
    return checkpoint->user ? AREA_COUNT : AREA_HOME;
}

bool store_remove(const char *id, GError **error)
{
    g_autofree char *folder = find_folder(id, error);
    if (!folder)
        return false;
    if (rename(folder, UNFINISHED) < 0)
        return fail_errno(error, errno, "cannot remove %s", folder);
    clear_unfinished();
    return true;
}

static bool fail_writing(GError **error)
{
    return fail_errno(error, errno, "no checkpoint was made: cannot write to " STORE_FOLDER);
}

static int create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

Draft *store_begin(GError **error)
{
    int data = mkdir(UNFINISHED, 0700) == 0 ? create(UNFINISHED "/data") : -1;
    if (data < 0) {
        fail_writing(error);
        return NULL;
    }
    Draft *draft = g_new0(Draft, 1);
    draft->data = data;
    draft->buffer = g_malloc(BUFFER_BYTES);
    for (Area area = 0; area < AREA_COUNT; area++)
        g_variant_builder_init(&draft->nodes[area], G_VARIANT_TYPE("a" NODE_TYPE));
    return draft;
}

static bool flush(Draft *draft, GError **error)
{
    if (!fd_write_all(draft->data, draft->buffer, draft->buffered))
        return fail_writing(error);
    /* The disk works while the walk goes on, so that little is left for the final sync. */
    if (draft->written % WRITE_OUT_BYTES == 0)
        (void)sync_file_range(draft->data, 0, (off_t)draft->written, SYNC_FILE_RANGE_WRITE);
    draft->checksum = lzma_crc64((const uint8_t *)draft->buffer, draft->buffered, draft->checksum);
    draft->written += draft->buffered;
    draft->buffered = 0;
    return true;
}

bool store_check_room(const Draft *draft, const char *path, uint64_t size, GError **error)
{
    struct statvfs disk;
    if (size < WRITE_OUT_BYTES || fstatvfs(draft->data, &disk) < 0 || disk.f_blocks == 0 ||
        size / disk.f_frsize <= disk.f_bfree)
        return true;
    g_autofree char *spelt = g_format_size(size);
    return fail(error, PULSAR_ERROR_FAILED,
                "no checkpoint was made: " STORE_FOLDER " has no room for %s (%s)", path, spelt);
}

bool store_add(Draft *draft, Area area, Node *node, int fd, GError **error)
{
    /* No more than its size when it was seen: somebody may be writing to it without end. */
    uint64_t left = fd >= 0 ? node->size : 0;
    node->offset = draft->written + draft->buffered;
    while (left > 0) {
        ssize_t count =
            read(fd, draft->buffer + draft->buffered, MIN(left, BUFFER_BYTES - draft->buffered));
        if (count < 0)
            return fail_errno(error, errno, "no checkpoint was made: cannot read %s", node->path);
        left = count ? left - (uint64_t)count : 0;
        draft->buffered += (size_t)count;
        if (draft->buffered == BUFFER_BYTES && !flush(draft, error))
            return false;
    }
    node->size = draft->written + draft->buffered - node->offset;
    draft->files += !S_ISDIR(node->mode);
    GVariant *packed = node_pack(node);
    (void)g_variant_get_data(packed); /* flattens it, and frees its parts */
    g_variant_builder_add_value(&draft->nodes[area], packed);
    return true;
}

static bool write_whole(const char *path, const void *bytes, size_t size)
{
    g_auto(Fd) fd = create(path);
    return fd >= 0 && fd_write_all(fd, bytes, size) && fsync(fd) == 0;
}

static GVariant *pack_index(Draft *draft, const Account *user)
{
    GVariant *areas[AREA_COUNT];
    for (Area area = 0; area < AREA_COUNT; area++)
        areas[area] = g_variant_builder_end(&draft->nodes[area]);
    const Account nobody = {.name = "", .home = ""};
    user = user ? user : &nobody;
    return g_variant_ref_sink(g_variant_new("((uu^ay^ay)@*)", user->uid, user->gid, user->name,
                                            user->home,
                                            g_variant_new_array(NULL, areas, AREA_COUNT)));
}

/* IDs are the time, and later ones always sort later. */
static char *next_id(GDateTime *now)
{
    g_auto(GStrv) ids = store_ids();
    const char *last = *ids ? ids[g_strv_length(ids) - 1] : "";
    g_autofree char *stem = g_date_time_format(now, "%Y%m%d-%H%M%S");
    if (strcmp(stem, last) > 0)
        return g_steal_pointer(&stem);
    size_t length = MIN(strlen(stem), strlen(last));
    long serial = last[length] ? strtol(last + length + 1, NULL, 10) : 1;
    return g_strdup_printf("%.*s-%03ld", (int)length, last, serial + 1);
}

char *store_commit(Draft *draft, json_t *about, const Account *user, GError **error)
{
    if (!flush(draft, error))
        return NULL;
    g_autoptr(GVariant) index = pack_index(draft, user);
    const void *bytes = g_variant_get_data(index);
    size_t size = g_variant_get_size(index);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = format_time(g_date_time_to_unix(now) * G_USEC_PER_SEC);
    g_autofree char *name = user ? g_utf8_make_valid(user->name, -1) : NULL;
    json_set_int(about, "format", STORE_FORMAT);
    json_set_text(about, "time", time);
    json_set_text(about, "user", name);
    json_set_int(about, "files", draft->files);
    json_set_int(about, "bytes", (int64_t)draft->written);
    json_take_text(about, "data_crc64", spell_checksum(draft->checksum));
    json_take_text(about, "index_crc64", spell_checksum(lzma_crc64(bytes, size, 0)));
    json_take_text(about, "about_crc64", checksum_of_about(about));
    g_autofree char *text = json_dumps(about, JSON_INDENT(2));

    g_autofree char *id = next_id(now);
    g_autofree char *folder = g_build_filename(STORE_FOLDER, id, NULL);
    g_auto(Fd) store = open(STORE_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!text || !write_whole(UNFINISHED "/index", bytes, size) ||
        !write_whole(UNFINISHED "/about.json", text, strlen(text)) || fsync(draft->data) < 0 ||
        rename(UNFINISHED, folder) < 0) {
        fail_writing(error);
        return NULL;
    }
    (void)fsync(store);
    return g_steal_pointer(&id);
}

void store_abandon(Draft *draft)
{
    fd_close(draft->data);
    clear_unfinished();
    for (Area area = 0; area < AREA_COUNT; area++)
        g_variant_builder_clear(&draft->nodes[area]);
    g_free(draft->buffer);
    g_free(draft);
}
