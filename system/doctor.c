#include "system/doctor.h"

#include "base/error.h"
#include "system/layout.h"

static GPtrArray *flatten(const Check *const *lists, bool only_quick)
{
    GPtrArray *checks = g_ptr_array_new();
    for (; lists && *lists; lists++)
        for (const Check *check = *lists; check->id; check++)
            if (check->quick || !only_quick)
                g_ptr_array_add(checks, (void *)check);
    return checks;
}

GPtrArray *doctor_select_quick(const Check *const *lists)
{
    return flatten(lists, true);
}

static gboolean has_id(const void *check, const void *id)
{
    return g_str_equal(((const Check *)check)->id, id);
}

GPtrArray *doctor_select(const Check *const *lists, const char *const *ids, GError **error)
{
    g_autoptr(GPtrArray) all = flatten(lists, false);
    if (!ids || !*ids)
        return g_steal_pointer(&all);

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < all->len; i++) {
        const Check *check = all->pdata[i];
        layout_add(known, ", ", check->id);
        if (g_strv_contains(ids, check->id))
            g_ptr_array_add(chosen, all->pdata[i]);
    }
    for (; *ids; ids++) {
        if (!g_ptr_array_find_with_equal_func(chosen, *ids, has_id, NULL)) {
            fail(error, PULSAR_ERROR_USAGE, "there is no check '%s'; there are: %s", *ids,
                 known->str);
            return NULL;
        }
    }
    return g_steal_pointer(&chosen);
}

static bool has_status(const json_t *result, const char *status)
{
    return g_str_equal(layout_text(result, "status"), status);
}

json_t *doctor_run(const GPtrArray *checks, const Settings *settings)
{
    json_t *results = json_array();
    bool ok = true;
    for (size_t i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        json_t *result = json_pack("{ss}", "id", check->id);
        json_object_update_new(result, check->run(settings));
        ok = ok && !has_status(result, "fail");
        json_array_append_new(results, result);
    }
    return json_pack("{so sb}", "checks", results, "ok", ok);
}

void doctor_render(GString *out, const json_t *doctor)
{
    const json_t *results = json_object_get(doctor, "checks");
    int id_width = 0;
    json_each (result, results)
        id_width = MAX(id_width, (int)strlen(layout_text(result, "id")));

    json_each (result, results) {
        bool trouble = has_status(result, "fail") || has_status(result, "warn");
        g_autofree char *status = trouble ? g_ascii_strup(layout_text(result, "status"), -1)
                                          : g_strdup(layout_text(result, "status"));
        g_autofree char *label =
            g_strdup_printf("%-4s  %-*s ", status, id_width, layout_text(result, "id"));
        g_autoptr(GString) text = g_string_new(layout_text(result, "summary"));
        const char *detail = json_get_text(result, "detail");
        if (detail)
            g_string_append_printf(text, "\n%s%s", trouble ? "fix: " : "", detail);
        layout_column(out, (int)strlen(label) + 1, label, text->str);
    }
}
