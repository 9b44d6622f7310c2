/* Runs the examples that stand beside each rule. */

#include "redact/command.h"
#include "redact/redactor.h"
#include "redact/rules.h"

#define DRAWS 5

static gboolean draw(const GMatchInfo *match, GString *out, void *random)
{
    g_autofree char *count = g_match_info_fetch(match, 1);
    g_autofree char *kind = g_match_info_fetch(match, 2);
    const char *alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    if (*kind == 'x')
        alphabet = "0123456789abcdef";
    else if (*kind)
        alphabet = strchr(alphabet, *kind == 'U' ? 'A' : '0');
    for (uint64_t left = g_ascii_strtoull(count, NULL, 10); left; left--)
        g_string_append_c(out, alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))]);
    return false;
}

static char *replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

/* Whether @rule finds anything by itself, so that no other rule can pass its examples for it. */
static bool applies(const Rule *rule, const char *text)
{
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(Finding));
    Scan scan = {slice_of(text), SCOPE_TEXT, patterns_new(), findings};
    g_auto(GStrv) triggers = g_strsplit(rule->triggers, "|", 0);
    for (char **trigger = triggers; *trigger; trigger++)
        for (const char *at = text; (at = strcasestr(at, *trigger)); at++)
            rule_apply(rule, &scan, at);
    patterns_free(scan.patterns);
    return findings->len > 0;
}

static void check_example(const Rule *rule, const char *example)
{
    g_autofree char *raw = replace("«|»", example, "");
    g_autofree char *expected = replace("«.*?»", example, "«»");
    g_autoptr(Redactor) redactor = redactor_new(NULL, NULL);
    g_autoptr(SafeText) text = redact_text(redactor, raw, strlen(raw));
    g_autofree char *found = replace("<[a-z]+-\\d+>", safe_text_peek(text), "«»");
    g_assert_cmpstr(found, ==, expected);
    if (rule && strstr(example, "«") && !applies(rule, raw))
        g_test_fail_printf("\"%s\" does not itself match: %s", rule->name, raw);
}

static void check_examples(const Rule *rule, const char *masks, const char *spares)
{
    g_assert_nonnull(strstr(masks, "«"));
    g_assert_nonnull(spares);
    g_autoptr(GRegex) filler = g_regex_new("\\{(\\d+)([xUd]?)\\}", 0, 0, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *all = g_strjoin("\n", masks, spares, NULL);
    for (int i = 0; i < (g_regex_match(filler, all, 0, NULL) ? DRAWS : 1); i++) {
        g_autofree char *filled = g_regex_replace_eval(filler, all, -1, 0, 0, draw, random, NULL);
        g_auto(GStrv) examples = g_strsplit(filled, "\n", 0);
        for (char **example = examples; *example; example++)
            check_example(rule, *example);
    }
}

static void test_rules_mask_and_spare_their_examples(const void *rules)
{
    for (const Rule *rule = rules; rule->name; rule++)
        check_examples(rule, rule->masks, rule->spares);
}

static void test_commands_mask_and_spare_their_examples(void)
{
    for (const CommandRule *rule = command_rules; rule->programs; rule++)
        check_examples(NULL, rule->masks, rule->spares);
}

int main(int argc, char **argv)
{
    /* The examples' people are strangers, whoever runs this. */
    g_setenv("HOME", "/nonexistent", true);
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_data_func("/redact-rules/secrets", secret_rules,
                         test_rules_mask_and_spare_their_examples);
    g_test_add_data_func("/redact-rules/identifiers", identifier_rules,
                         test_rules_mask_and_spare_their_examples);
    g_test_add_data_func("/redact-rules/hosts", host_rules,
                         test_rules_mask_and_spare_their_examples);
    g_test_add_func("/redact-rules/commands", test_commands_mask_and_spare_their_examples);
    return g_test_run();
}
