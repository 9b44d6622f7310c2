#include "watcher/judge.h"

#include "agent/unit.h"
#include "report/announce/folders.h"
#include "report/announce/ignore.h"
#include "report/announce/units.h"
#include "report/glance.h"

Agent *judge_find_agent(const Settings *settings)
{
    static GMutex mutex;
    static Login *login;
    static int64_t asked;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mutex);

    if (login) {
        Agent *agent = agent_find_installed(settings, login, NULL, NULL);
        if (agent || g_get_monotonic_time() - asked < G_TIME_SPAN_MINUTE)
            return agent;
        login_free(login);
    }
    login = login_new();
    asked = g_get_monotonic_time();
    return agent_find_installed(settings, login, NULL, NULL);
}

/* Set once the login shell has answered, and only read from then on. */
static Login *first_login;

static void *ask_login_shell(G_GNUC_UNUSED void *data)
{
    Login *login = login_new();
    g_free(login_config_home(login, NULL));
    g_atomic_pointer_set(&first_login, login);
    return NULL;
}

void judge_prepare(void)
{
    static int begun;
    if (g_atomic_int_compare_and_exchange(&begun, false, true))
        g_thread_unref(g_thread_new("prepare", ask_login_shell, NULL));
}

char *judge_config_home(GError **error)
{
    judge_prepare();
    Login *answered = g_atomic_pointer_get(&first_login);
    if (answered || folders_config_is_recorded())
        return login_config_home(answered, error);
    g_autoptr(Login) login = login_new();
    return login_config_home(login, error);
}

static bool is_ignored(const char *config_home, const Crash *crash, const Identity *identity)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) patterns = ignore_load(config_home, &error);
    if (!patterns)
        g_message("nothing is ignored: %s", error->message);
    return ignore_matches(patterns, identity, crash->executable);
}

/* By unit, since any program can take any name. */
static Verdict verdict_by_unit(const char *unit)
{
    if (g_strcmp0(unit, WATCH_SERVICE) == 0)
        return VERDICT_PULSAR;
    return unit && g_str_has_prefix(unit, AGENT_UNIT_PREFIX) ? VERDICT_AGENT_RUN : VERDICT_NONE;
}

News *judge_crash(const Crash *crash, const Identity *identity, Verdict *verdict)
{
    *verdict = verdict_by_unit(crash->unit);
    if (*verdict != VERDICT_NONE)
        return NULL;

    g_autoptr(GError) error = NULL;
    g_autofree char *config_home = judge_config_home(&error);
    if (config_home && is_ignored(config_home, crash, identity)) {
        *verdict = VERDICT_IGNORED;
        return NULL;
    }

    g_autoptr(Settings) settings = config_home ? settings_load_under(config_home, &error) : NULL;
    if (!settings)
        settings = settings_new();
    g_autoptr(Agent) agent = judge_find_agent(settings);
    /* Bad settings may define an agent, or ask for notifications without one. */
    if (!agent && !error && !settings_enabled(settings, "notify", "without-agent")) {
        *verdict = VERDICT_NO_AGENT;
        return NULL;
    }

    Intent intent = INTENT_NONE;
    g_autoptr(SafeDoc) glance = glance_at(crash, settings, &intent, error ? NULL : &error);
    if (intent != INTENT_NONE) {
        *verdict = intent == INTENT_SELF ? VERDICT_SELF_SIGNALLED : VERDICT_KILLED;
        return NULL;
    }

    News *news = news_new();
    news->key = g_strdup(identity->key);
    news->pid = crash->pid;
    /* Bad settings may name what must be hidden, so then not even the program is named. */
    if (error)
        news->problem = escape_text(error->message);
    else
        news->glance = g_steal_pointer(&glance);
    news->ignore_pattern = ignore_pattern_for(identity->label);
    news->agent = agent ? g_strdup(agent->name) : NULL;
    news->agent_label = agent ? g_strdup(agent->label) : NULL;
    return news;
}
