#include "watcher/click.h"

#include <gio/gio.h>

#include "agent/terminal.h"
#include "report/announce/ignore.h"
#include "watcher/judge.h"

typedef struct {
    News *news;
    Action action;
    char *token;
} Click;

static void click_free(void *data)
{
    Click *click = data;
    news_unref(click->news);
    g_free(click->token);
    g_free(click);
}

/* The button is consent only for the agent that it named; the label tells a local model apart. */
static TerminalJob job_for(const Click *click, const Settings *settings)
{
    g_autoptr(Agent) agent = judge_find_agent(settings);
    if (click->action != ACTION_ASK)
        return agent ? TERMINAL_CONFIRM : TERMINAL_SHOW;
    bool same = agent && g_str_equal(agent->name, click->news->agent) &&
                g_str_equal(agent->label, click->news->agent_label);
    return same ? TERMINAL_ASK : TERMINAL_CONFIRM;
}

static bool act(const Click *click, GError **error)
{
    g_autofree char *config_home = judge_config_home(error);
    if (!config_home)
        return false;
    if (click->action == ACTION_IGNORE)
        return ignore_add(config_home, click->news->ignore_pattern, error);

    g_autoptr(Settings) settings = settings_load_under(config_home, error);
    return settings && terminal_open(settings, job_for(click, settings), click->news->agent,
                                     click->news->pid, click->token, error);
}

static void act_in_thread(GTask *task, G_GNUC_UNUSED void *source, void *click,
                          G_GNUC_UNUSED GCancellable *cancellable)
{
    GError *error = NULL;
    if (act(click, &error))
        g_task_return_boolean(task, true);
    else
        g_task_return_error(task, error);
}

static void on_done(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *screen)
{
    g_autoptr(GError) error = NULL;
    if (g_task_propagate_boolean(G_TASK(result), &error))
        return;

    const Click *click = g_task_get_task_data(G_TASK(result));
    g_autoptr(Notice) notice = notice_of_failure(
        click->action == ACTION_IGNORE ? "Cannot ignore that program" : "Cannot open the report",
        error);
    g_message("%s: %s", notice->title, notice->body);
    (void)screen_show(screen, notice, 0);
}

void click_handle(Screen *screen, News *news, Action action, const char *token)
{
    Click *click = g_new(Click, 1);
    *click = (Click){news_ref(news), action, g_strdup(token)};
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, screen);
    g_task_set_task_data(task, click, click_free);
    g_task_run_in_thread(task, act_in_thread);
}
