#include "watcher/news.h"

News *news_new(void)
{
    return g_atomic_rc_box_new0(News);
}

News *news_ref(News *news)
{
    return g_atomic_rc_box_acquire(news);
}

static void news_clear(void *data)
{
    News *news = data;
    g_free(news->key);
    g_clear_pointer(&news->glance, safe_doc_free);
    g_clear_pointer(&news->problem, safe_text_free);
    g_free(news->ignore_pattern);
    g_free(news->agent);
    g_free(news->agent_label);
}

void news_unref(News *news)
{
    g_atomic_rc_box_release_full(news, news_clear);
}
