#include "watcher/judge.h"

#include "agent/unit.h"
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

static void *look_for_agent(G_GNUC_UNUSED void *data)
{
    g_autoptr(Settings) settings = settings_load(NULL);
    g_autoptr(Agent) agent G_GNUC_UNUSED = settings ? judge_find_agent(settings) : NULL;
    return NULL;
}

void judge_prepare(void)
{
    g_thread_unref(g_thread_new("prepare", look_for_agent, NULL));
}

static bool is_ignored(const Crash *crash, const Identity *identity)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) patterns = ignore_load(&error);
    if (!patterns)
        g_message("nothing is ignored: %s", error->message);
    return ignore_matches(patterns, identity, crash->executable);
}

/* By unit, since any program can take any name. */
static Verdict verdict_on_sight(const Crash *crash, const Identity *identity)
{
    if (g_strcmp0(crash->unit, WATCH_SERVICE) == 0)
        return VERDICT_PULSAR;
    if (crash->unit && g_str_has_prefix(crash->unit, AGENT_UNIT_PREFIX))
        return VERDICT_AGENT_RUN;
    return is_ignored(crash, identity) ? VERDICT_IGNORED : VERDICT_NONE;
}

News *judge_crash(const Crash *crash, const Identity *identity, Verdict *verdict)
{
    *verdict = verdict_on_sight(crash, identity);
    if (*verdict != VERDICT_NONE)
        return NULL;

    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(&error);
    if (!settings)
        settings = settings_new();
    g_autoptr(Agent) agent = judge_find_agent(settings);
    if (!agent && !settings_enabled(settings, "notify", "without-agent")) {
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
