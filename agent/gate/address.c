#include "agent/gate/address.h"

/* Shorter names are people's; tokens that stand in a name's place are longer. */
#define SHORTEST_TOKEN 16

static char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL) ?: g_strdup("");
}

char *address_strip(const char *text)
{
    if (!strchr(text, '@') || !strstr(text, "://"))
        return g_strdup(text);
    /* Over HTTP the name is often the token. Elsewhere it is needed, and is no secret. */
    return replace_all(text, "(?:https?|ftps?)://\\K[^/\\s]*@|://[^/\\s:@]*\\K:[^/\\s]*(?=@)", "");
}

char *address_conceal_config(const char *text)
{
    g_autofree char *stripped = address_strip(text);
    g_autofree char *concealed =
        replace_all(stripped,
                    "^[ \\t#;]*+(?:\\[.*?\\][ \\t]*+)?\\K"
                    "(?:extraheader|helper|sshcommand|proxy|[\\w-]*(?:pass|password|token|secret))"
                    "[ \\t]*=(?:.*\\\\\\r?\\n)*+.*",
                    "");
    return g_str_equal(text, concealed) ? NULL : g_steal_pointer(&concealed);
}

GUri *address_parse(const char *url)
{
    const char *colon = strchr(url, ':');
    if (!colon || memchr(url, '/', (size_t)(colon - url)) || colon[1] == ':')
        return NULL;
    g_autofree char *full =
        g_str_has_prefix(colon, "://")
            ? g_strdup(url)
            : g_strdup_printf("ssh://%.*s/%s", (int)(colon - url), url, colon + 1);
    g_autoptr(GUri) uri =
        g_uri_parse(full, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return uri && g_uri_get_host(uri) && *g_uri_get_host(uri) ? g_steal_pointer(&uri) : NULL;
}

void address_add_secrets(const char *url, GPtrArray *secrets)
{
    g_autoptr(GUri) uri = address_parse(url);
    const char *user = uri ? g_uri_get_user(uri) : NULL;
    if (!user)
        return;
    const char *password = g_uri_get_password(uri) ?: "";
    const char *parts[] = {password, strlen(user) >= SHORTEST_TOKEN ? user : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*parts[i])
            continue;
        g_autofree char *pair = g_strconcat(user, ":", password, NULL);
        g_ptr_array_add(secrets, g_base64_encode((const guchar *)pair, strlen(pair)));
        g_ptr_array_add(secrets, g_uri_escape_string(parts[i], NULL, false));
        g_ptr_array_add(secrets, g_strdup(parts[i]));
    }
}

char *address_local_path(const char *url)
{
    if (g_str_has_prefix(url, "file://")) {
        const char *path = strchr(url + strlen("file://"), '/') ?: "/";
        return g_uri_unescape_string(path, NULL) ?: g_strdup(path);
    }
    if (url[strcspn(url, ":/")] == ':')
        return NULL;
    return g_str_has_prefix(url, "~/") ? g_build_filename(g_get_home_dir(), url + 1, NULL)
                                       : g_strdup(url);
}
