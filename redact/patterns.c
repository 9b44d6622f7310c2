#include "redact/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/error.h"

#define USES_BEFORE_JIT 200
#define MOST_GROUPS 8
#define MATCH_LIMIT 5000000
#define MEMORY_LIMIT_KIB 8192

typedef struct {
    pcre2_code *code;
    size_t uses;
} Compiled;

struct Patterns {
    GHashTable *built_in; /* by the address of the source */
    GPtrArray *custom;
    pcre2_match_data *groups;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    bool failed;
};

static Compiled *compiled_new(Slice source, uint32_t options, int *problem, size_t *offset)
{
    Compiled *compiled = g_new0(Compiled, 1);
    compiled->code =
        pcre2_compile((PCRE2_SPTR)source.start, slice_size(source), options, problem, offset, NULL);
    return compiled;
}

static void compiled_free(void *data)
{
    Compiled *compiled = data;
    pcre2_code_free(compiled->code);
    g_free(compiled);
}

Patterns *patterns_new(void)
{
    Patterns *patterns = g_new0(Patterns, 1);
    patterns->built_in = g_hash_table_new_full(NULL, NULL, NULL, compiled_free);
    patterns->custom = g_ptr_array_new_with_free_func(compiled_free);
    patterns->groups = pcre2_match_data_create(MOST_GROUPS, NULL);
    patterns->limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(patterns->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(patterns->limits, MEMORY_LIMIT_KIB);
    return patterns;
}

void patterns_free(Patterns *patterns)
{
    g_hash_table_unref(patterns->built_in);
    g_ptr_array_unref(patterns->custom);
    pcre2_match_data_free(patterns->groups);
    pcre2_match_context_free(patterns->limits);
    pcre2_jit_stack_free(patterns->stack);
    g_free(patterns);
}

static void compile_to_machine_code(Patterns *patterns, pcre2_code *code)
{
    if (!patterns->stack) {
        patterns->stack = pcre2_jit_stack_create(32768, (size_t)MEMORY_LIMIT_KIB * 1024, NULL);
        pcre2_jit_stack_assign(patterns->limits, NULL, patterns->stack);
    }
    (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where refused, PCRE2 interprets */
}

static bool run(Patterns *patterns, Compiled *compiled, Slice subject, const char *at,
                uint32_t options, Match *match)
{
    if (++compiled->uses == USES_BEFORE_JIT)
        compile_to_machine_code(patterns, compiled->code);
    int count =
        pcre2_match(compiled->code, (PCRE2_SPTR)subject.start, slice_size(subject),
                    (size_t)(at - subject.start), options, patterns->groups, patterns->limits);
    if (count < 0) {
        patterns->failed |= count != PCRE2_ERROR_NOMATCH;
        return false;
    }
    if (!match)
        return true;

    const size_t *offsets = pcre2_get_ovector_pointer(patterns->groups);
    match->whole = (Slice){subject.start + offsets[0], subject.start + offsets[1]};
    match->value = match->whole;
    for (size_t group = (size_t)count; group-- > 1;)
        if (offsets[2 * group] != PCRE2_UNSET)
            match->value =
                (Slice){subject.start + offsets[2 * group], subject.start + offsets[2 * group + 1]};
    return true;
}

bool patterns_match(Patterns *patterns, const char *source, Slice subject, const char *at,
                    Match *match)
{
    Compiled *compiled = g_hash_table_lookup(patterns->built_in, source);
    if (!compiled) {
        int problem = 0;
        size_t offset = 0;
        /* One that does not compile makes every match an error. */
        compiled = compiled_new(slice_of(source), PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE,
                                &problem, &offset);
        g_hash_table_insert(patterns->built_in, (char *)source, compiled);
    }
    return run(patterns, compiled, subject, at, 0, match);
}

bool patterns_add_custom(Patterns *patterns, Slice source, GError **error)
{
    int problem = 0;
    size_t offset = 0;
    Compiled *compiled =
        compiled_new(source, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &problem, &offset);
    g_ptr_array_add(patterns->custom, compiled);
    if (compiled->code)
        return true;
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return fail(error, PULSAR_ERROR_INVALID, "bad pattern: %s, at character %zu", (char *)reason,
                offset);
}

void patterns_find_custom(Patterns *patterns, Slice subject, void (*found)(void *data, Slice match),
                          void *data)
{
    for (unsigned i = 0; i < patterns->custom->len; i++) {
        Compiled *compiled = patterns->custom->pdata[i];
        Match match;
        for (const char *at = subject.start;
             run(patterns, compiled, subject, at, PCRE2_NOTEMPTY, &match); at = match.whole.end)
            found(data, match.whole);
    }
}

bool patterns_take_failure(Patterns *patterns)
{
    bool failed = patterns->failed;
    patterns->failed = false;
    return failed;
}
