#include "watcher/notice.h"

#include "base/text.h"
#include "redact/redactor.h"

#define NAME_BYTES 60
#define CAUSE_BYTES 160
#define PROBLEM_BYTES 600
#define NAMES_LISTED 4

static char *one_line(const char *text, size_t most)
{
    GString *line = g_string_new(NULL);
    text_append_inline(line, text, most);
    return g_string_free(line, false);
}

static char *sentence(const char *text, size_t most)
{
    char *line = one_line(text, most);
    line[0] = g_ascii_toupper(line[0]);
    return line;
}

static const char *glanced(const News *news, const char *key)
{
    return json_get_text(safe_doc_peek(news->glance), key);
}

static char *program_of(const News *news)
{
    return one_line(news->glance ? glanced(news, "program") : "A program", NAME_BYTES);
}

static char *what_happened(const News *news)
{
    if (!news->glance) {
        g_autofree char *problem = one_line(safe_text_peek(news->problem), PROBLEM_BYTES);
        return g_strconcat("Correct Pulsar's settings to see more: ", problem, NULL);
    }
    g_autofree char *cause = sentence(glanced(news, "cause"), CAUSE_BYTES);
    const char *signal = glanced(news, "signal");
    return strstr(cause, signal) ? g_steal_pointer(&cause)
                                 : g_strdup_printf("%s · %s", cause, signal);
}

Notice *notice_of_crash(News *news)
{
    g_autofree char *program = program_of(news);
    Notice *notice = g_new0(Notice, 1);
    notice->news = news_ref(news);
    notice->title = g_strconcat(program, " crashed", NULL);
    notice->body = what_happened(news);
    notice->labels[ACTION_OPEN] = g_strdup("Open");
    if (news->agent) {
        g_autoptr(SafeText) label = escape_text(news->agent_label);
        g_autofree char *agent = one_line(safe_text_peek(label), NAME_BYTES);
        notice->labels[ACTION_ASK] = g_strconcat("Ask ", agent, NULL);
        notice->command = g_strdup_printf("pulsar agent ask --crash %d", news->pid);
    } else {
        notice->labels[ACTION_SHOW] = g_strdup("Show report");
        notice->command = g_strdup_printf("pulsar report --crash %d --text", news->pid);
    }
    if (news->glance)
        notice->labels[ACTION_IGNORE] = g_strdup("Ignore");
    return notice;
}

Notice *notice_of_several(const GPtrArray *several)
{
    GString *body = g_string_new(NULL);
    unsigned listed = MIN(several->len, NAMES_LISTED);
    for (unsigned i = 0; i < listed; i++) {
        g_autofree char *program = program_of(several->pdata[i]);
        g_string_append_printf(body, "%s%s", i ? ", " : "", program);
    }
    if (several->len > listed)
        g_string_append_printf(body, " and %u more", several->len - listed);
    g_string_append(body, ". To list them, run: pulsar doctor crashes");

    Notice *notice = g_new0(Notice, 1);
    notice->news = news_ref(several->pdata[0]);
    notice->title = g_strdup_printf("%u more programs crashed", several->len);
    notice->body = g_string_free(body, false);
    notice->labels[ACTION_OPEN] = g_strdup("Open");
    notice->labels[ACTION_SHOW] = g_strdup("Show the first");
    return notice;
}

Notice *notice_of_failure(const char *title, const GError *error)
{
    g_autoptr(SafeText) message = escape_text(error->message);
    Notice *notice = g_new0(Notice, 1);
    notice->title = g_strdup(title);
    notice->body = sentence(safe_text_peek(message), PROBLEM_BYTES);
    /* Without it GNOME would take a click as a wish to run the desktop entry. */
    notice->labels[ACTION_OPEN] = g_strdup("Close");
    return notice;
}

void notice_free(Notice *notice)
{
    g_free(notice->title);
    g_free(notice->body);
    for (Action action = 0; action < ACTION_COUNT; action++)
        g_free(notice->labels[action]);
    g_free(notice->command);
    g_clear_pointer(&notice->news, news_unref);
    g_free(notice);
}
