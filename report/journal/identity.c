#include "report/journal/identity.h"

#include "report/journal/interpreter.h"
#include "report/journal/unquote.h"

#define FLATPAK_UNIT "app-flatpak-"
#define CHROMIUM_HELPER "--type="
#define FIREFOX_HELPER "-contentproc"

/* Roles come from these tables and never from the command line itself, which may hold secrets. */
typedef struct {
    const char *word;
    const char *role;
} Role;

static const Role chromium_roles[] = {
    {"--utility-sub-type=network.mojom.NetworkService", "network service"},
    {"--utility-sub-type=audio.mojom.AudioService", "audio service"},
    {"--utility-sub-type=storage.mojom.StorageService", "storage service"},
    {"--utility-sub-type=node.mojom.NodeService", "Node.js service"},
    {"--extension-process", "extension process"},
    {"--type=renderer", "renderer"},
    {"--type=gpu-process", "GPU process"},
    {"--type=utility", "utility process"},
    {"--type=zygote", "zygote"},
    {"--type=broker", "broker"},
    {"--type=ppapi", "plugin process"},
    {"--type=crashpad-handler", "crash handler"},
    {NULL},
};

static const Role firefox_roles[] = {
    {"gpu", "GPU process"},
    {"rdd", "media decoder"},
    {"socket", "network process"},
    {"utility", "utility process"},
    {"gmplugin", "plugin process"},
    {"forkserver", "fork server"},
    {FIREFOX_HELPER, "content process"},
    {NULL},
};

static const Role webkit_roles[] = {
    {"WebKitWebProcess", "web process"},
    {"WebKitNetworkProcess", "network process"},
    {"WebKitGPUProcess", "GPU process"},
    {NULL},
};

static const char *find_role(const Role *roles, const char *const *words)
{
    for (; roles->word; roles++)
        if (g_strv_contains(words, roles->word))
            return roles->role;
    return NULL;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* Takes @value. */
static void replace(char **field, char *value)
{
    g_free(*field);
    *field = value;
}

/* Takes @name and @key. */
static void rename_to(Identity *identity, char *name, const char *runtime, char *key)
{
    replace(&identity->runtime, g_strdup(runtime));
    replace(&identity->name, name);
    replace(&identity->key, key);
}

/* index.js and __main__.py say nothing without the folder of their project. */
static char *script_name(const char *path)
{
    static const char *const vague_files[] = {
        "__main__.py", "index.js", "index.mjs", "index.ts", "cli.js", "app.asar", NULL,
    };
    static const char *const vague_folders[] = {
        "bin", "build", "dist", "lib", "out", "resources", "src", NULL,
    };
    if (g_strv_contains(vague_files, file_name(path))) {
        g_auto(GStrv) parts = g_strsplit(path, "/", -1);
        for (size_t i = g_strv_length(parts) - 1; i-- > 0;)
            if (*parts[i] && !g_strv_contains(vague_folders, parts[i]))
                return g_build_filename(parts[i], file_name(path), NULL);
    }
    return g_strdup(file_name(path));
}

static void name_script(Identity *identity, const Crash *crash)
{
    Script script;
    if (!interpreter_find_script(identity->name, crash->arguments, &script))
        return;

    if (!script.word) {
        replace(&identity->key, g_strconcat("interpreter ", identity->key, NULL));
    } else if (script.is_file) {
        const char *base = *script.word == '/' ? "/" : crash->directory;
        replace(&identity->path, base && *base == '/' ? g_canonicalize_filename(script.word, base)
                                                      : g_strdup(script.word));
        rename_to(identity, script_name(identity->path), identity->name,
                  g_strconcat("script ", identity->path, NULL));
    } else {
        rename_to(identity, g_strdup(script.word), identity->name,
                  g_strconcat("module ", script.word, NULL));
    }
}

static void name_windows_program(Identity *identity, const Crash *crash)
{
    static const char *const loaders[] = {
        "wine", "wine64", "wine-preloader", "wine64-preloader", NULL,
    };
    if (!g_strv_contains(loaders, identity->name))
        return;

    replace(&identity->key, g_strconcat("wine ", identity->key, NULL));
    /* Wine drops its own name from the arguments once it has started. */
    for (size_t i = 0; i < 2 && crash->arguments && crash->arguments[i]; i++) {
        g_autofree char *path = g_strdelimit(g_strdup(crash->arguments[i]), "\\", '/');
        g_autofree char *folded = g_ascii_strdown(path, -1);
        if (g_str_has_suffix(folded, ".exe")) {
            rename_to(identity, g_strdup(file_name(path)), "Wine",
                      g_strconcat("wine ", folded, NULL));
            return;
        }
    }
}

/* Desktops start an application in app-[LAUNCHER-]ID-NUMBER.scope or app-[LAUNCHER-]ID@N.service,
 * with any hyphen in the ID escaped. */
static char *application_of_unit(const char *unit)
{
    if (!unit || !g_str_has_prefix(unit, "app-"))
        return NULL;
    const char *end = strrchr(unit, g_str_has_suffix(unit, ".scope") ? '-' : '@');
    if (!end || end <= unit + strlen("app-"))
        return NULL;
    g_autofree char *stem = g_strndup(unit, end - unit);
    const char *id =
        g_str_has_prefix(stem, FLATPAK_UNIT) ? stem + strlen(FLATPAK_UNIT) : strrchr(stem, '-') + 1;
    return *id ? unquote_escapes(id) : NULL;
}

static void name_helper(Identity *identity, const Crash *crash)
{
    const char *role = find_role(webkit_roles, (const char *[]){identity->name, NULL});
    if (role) {
        /* One executable serves every application that shows a web page. */
        g_autofree char *application = application_of_unit(crash->unit);
        const char *name = application ? application : "WebKit";
        rename_to(identity, g_strdup(name), "WebKit", g_strconcat("webkit ", name, NULL));
    } else if (crash->arguments && !identity->runtime) {
        /* Chromium joins its arguments into one. */
        g_autofree char *line = g_strjoinv(" ", crash->arguments);
        if (!identity_is_hinted_by(line))
            return;
        g_auto(GStrv) split = g_strsplit(line, " ", -1);
        const char *const *words = (const char *const *)split;
        bool is_firefox = g_strv_contains(words, FIREFOX_HELPER);
        role = find_role(is_firefox ? firefox_roles : chromium_roles, words);
    }
    identity->role = g_strdup(role);
}

static bool name_flatpak(Identity *identity, const Crash *crash)
{
    g_autofree char *id = crash->unit && g_str_has_prefix(crash->unit, FLATPAK_UNIT)
                              ? application_of_unit(crash->unit)
                              : g_strdup(crash_getenv(crash, "FLATPAK_ID"));
    if (!id || !strchr(id, '.') || id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
        return false;
    rename_to(identity, g_strdup(id), "Flatpak",
              g_strconcat("flatpak ", id, " ", identity->key, NULL));
    return true;
}

/* By path, not by unit or variable: a terminal in a snap hands both to whatever it starts. */
static bool name_snap(Identity *identity)
{
    const char *path = identity->path;
    if (path && g_str_has_prefix(path, "/var/lib/snapd/"))
        path += strlen("/var/lib/snapd");
    if (!path || !g_str_has_prefix(path, "/snap/"))
        return false;

    /* /snap/NAME/REVISION/FILE; the revision changes with each refresh. */
    g_auto(GStrv) parts = g_strsplit(path + strlen("/snap/"), "/", 3);
    if (g_strv_length(parts) < 3 || !*parts[0])
        return false;
    bool is_base = g_str_has_prefix(parts[0], "core") || g_str_has_prefix(parts[0], "gnome-4");
    rename_to(identity, g_strdup(is_base ? identity->name : parts[0]), "Snap",
              g_strconcat("snap ", parts[0], " ", parts[2], NULL));
    return true;
}

static void name_appimage(Identity *identity, const Crash *crash)
{
    /* Children inherit the variables too, so the program must come from the image's mount. */
    const char *image = crash_getenv(crash, "APPIMAGE");
    const char *mount = crash_getenv(crash, "APPDIR");
    const char *path = identity->path;
    if (!image || !*image || !path ||
        !(strstr(path, "/.mount_") || (mount && *mount && g_str_has_prefix(path, mount))))
        return;
    rename_to(identity, g_strdup(file_name(image)), "AppImage",
              g_strconcat("appimage ", image, " ", identity->name, NULL));
    replace(&identity->path, g_strdup(image));
}

Identity *identity_of(const Crash *crash)
{
    Identity *identity = g_new0(Identity, 1);
    if (crash->executable && *crash->executable) {
        identity->path = g_strdup(crash->executable);
        if (g_str_has_suffix(identity->path + 1, " (deleted)"))
            *strrchr(identity->path, ' ') = '\0';
        rename_to(identity, g_strdup(file_name(identity->path)), NULL, g_strdup(identity->path));
    } else {
        const char *name = crash->comm && *crash->comm ? crash->comm : "unknown program";
        rename_to(identity, g_strdup(name), NULL, g_strconcat("process ", name, NULL));
    }

    /* From the inside out: what ran, in which role, and in what package. */
    name_windows_program(identity, crash);
    if (!identity->runtime)
        name_script(identity, crash);
    name_helper(identity, crash);
    if (!name_flatpak(identity, crash) && !name_snap(identity))
        name_appimage(identity, crash);

    if (identity->role) {
        identity->label = g_strdup_printf("%s (%s)", identity->name, identity->role);
        replace(&identity->key, g_strconcat(identity->role, " of ", identity->key, NULL));
    } else {
        identity->label = g_strdup(identity->name);
    }
    return identity;
}

void identity_free(Identity *identity)
{
    g_free(identity->name);
    g_free(identity->role);
    g_free(identity->runtime);
    g_free(identity->label);
    g_free(identity->key);
    g_free(identity->path);
    g_free(identity);
}

bool identity_is_plain(const Identity *identity)
{
    return g_strcmp0(identity->key, identity->path) == 0;
}

bool identity_is_hinted_by(const char *text)
{
    return strstr(text, CHROMIUM_HELPER) || strstr(text, FIREFOX_HELPER) ||
           g_str_has_prefix(text, FLATPAK_UNIT);
}
