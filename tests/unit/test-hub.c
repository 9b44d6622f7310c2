#include "agent/model/hub.h"

#define SHA256 "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void test_names_are_taken_as_people_paste_them(void)
{
    static const char *const cases[][3] = {
        {"ada/tiny-GGUF", "ada/tiny-GGUF", NULL},
        {" ada/tiny:q8_0\r\n", "ada/tiny", "q8_0"},
        {"ada/tiny:tiny-Q8_0.gguf", "ada/tiny", "tiny-Q8_0"},
        {"hf.co/ada/tiny-1.5B:Q8_0", "ada/tiny-1.5B", "Q8_0"},
        {"https://huggingface.co/ada/tiny/", "ada/tiny", NULL},
        {"https://huggingface.co/ada/tiny/tree/main", "ada/tiny", NULL},
        {"https://huggingface.co/ada/tiny/resolve/main/t-F16.gguf?download=true", "ada/tiny",
         "t-F16"},
        {"https://huggingface.co/ada/big/blob/main/Q8/b-Q8-00002-of-00003.gguf", "ada/big", "b-Q8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(HubName) name = {0};
        g_assert_true(hub_name_parse(cases[i][0], &name));
        g_assert_cmpstr(name.repository, ==, cases[i][1]);
        g_assert_cmpstr(name.variant, ==, cases[i][2]);
    }
}

static void test_paths_are_not_names(void)
{
    static const char *const paths[] = {
        "",
        "tiny",
        "/ada/tiny",
        "./tiny",
        "../tiny",
        "ada/..",
        "~/tiny",
        "a/b/c",
        "ada/tiny:",
        "models/a.GGUF",
        "https://example.org/ada/tiny",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_auto(HubName) name = {0};
        g_assert_false(hub_name_parse(paths[i], &name));
    }
}

/* Both lists of files are separated by spaces. NULL where nothing is chosen. */
static void assert_choice(const char *variant, const char *offered, const char *expected)
{
    g_autoptr(json_t) listing = json_pack("{s[]}", "siblings");
    g_auto(GStrv) paths = g_strsplit(offered, " ", 0);
    for (char **path = paths; *path; path++)
        json_array_append_new(
            json_object_get(listing, "siblings"),
            json_pack("{ss s{si ss}}", "rfilename", *path, "lfs", "size", 1, "sha256", SHA256));

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) files = hub_choose(&(HubName){"ada/m", (char *)variant}, listing, &error);
    g_autoptr(GString) chosen = g_string_new(NULL);
    json_each (file, files)
        g_string_append_printf(chosen, "%s%s", chosen->len ? " " : "", json_get_text(file, "path"));
    g_assert_cmpstr(error ? NULL : chosen->str, ==, expected);
}

static void test_the_variant_is_a_whole_ending(void)
{
    assert_choice("F16", "m-BF16.gguf m-F16.gguf", "m-F16.gguf");
    assert_choice("F16", "m-BF16.gguf mmproj-F16.gguf", NULL);
    assert_choice("Q4_K", "m.Q4_K_M.gguf m.Q4_K_S.gguf", NULL);
    assert_choice(NULL, "m-UD-Q4_K_M.gguf m.q4_k_m.gguf m-Q8_0.gguf", "m.q4_k_m.gguf");
}

static void test_an_only_model_needs_no_variant(void)
{
    assert_choice(NULL, "README.md imatrix.gguf mmproj-m.gguf m-Q8_0.gguf", "m-Q8_0.gguf");
    assert_choice(NULL, "m-Q8_0.gguf m-F16.gguf", NULL);
}

static void test_a_split_model_is_all_its_parts_or_nothing(void)
{
    assert_choice("Q8", "d/m-Q8-00002-of-00002.gguf d/m-Q8-00001-of-00002.gguf",
                  "d/m-Q8-00001-of-00002.gguf d/m-Q8-00002-of-00002.gguf");
    assert_choice("Q8", "m-Q8-00001-of-00002.gguf", NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hub/names", test_names_are_taken_as_people_paste_them);
    g_test_add_func("/hub/paths", test_paths_are_not_names);
    g_test_add_func("/hub/variant", test_the_variant_is_a_whole_ending);
    g_test_add_func("/hub/only-model", test_an_only_model_needs_no_variant);
    g_test_add_func("/hub/split", test_a_split_model_is_all_its_parts_or_nothing);
    return g_test_run();
}
