#include "agent/model/setup.h"

#include "agent/model/clients.h"
#include "agent/model/gguf.h"
#include "agent/model/key.h"
#include "agent/model/port.h"
#include "agent/model/server.h"
#include "agent/model/service.h"
#include "agent/model/store.h"
#include "base/error.h"
#include "base/file.h"

#define RECEIPT ".model"
#define FIRST_PORT 18080
#define PORTS_TRIED 100
/* An agent's own instructions and tools take about a third of this. */
#define DEFAULT_CONTEXT 32768

static bool obtain(Model *model, const char *name, Say say, GError **error)
{
    g_auto(HubName) remote = {0};
    if (!g_file_test(name, G_FILE_TEST_EXISTS) && hub_name_parse(name, &remote)) {
        model->name = g_strjoin(":", remote.repository, remote.variant, NULL);
        model->file = store_fetch(&remote, say, error);
    } else if (g_file_test(name, G_FILE_TEST_EXISTS) || gguf_is_named(name)) {
        model->name = gguf_stem(name);
        model->file = gguf_check(name, error);
    } else {
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "'%s' is neither a file nor a Hugging Face name such as " MODEL_DEFAULT, name);
    }
    return model->file;
}

static int choose_port(const Model *earlier)
{
    if (earlier)
        return earlier->port;
    int port = FIRST_PORT;
    while (port < FIRST_PORT + PORTS_TRIED && !port_is_free(port))
        port++;
    return port;
}

static Model *plan(const ModelWish *wish, const Model *earlier, Login *login, Say say,
                   GError **error)
{
    g_autoptr(Model) model = g_new0(Model, 1);
    model->at_login = wish->at_login;
    model->context = wish->context ? wish->context : earlier ? earlier->context : DEFAULT_CONTEXT;

    /* What can be refused at once comes before the download. */
    if (!service_check_manager(error) || !server_choose(model, login, error))
        return NULL;
    if (earlier && !wish->name) {
        model->name = g_strdup(earlier->name);
        model->file = gguf_check(earlier->file, error);
    } else {
        (void)obtain(model, wish->name ? wish->name : MODEL_DEFAULT, say, error);
    }
    model->port = wish->port ? wish->port : choose_port(earlier);
    return model->file && server_prepare(model, say, error) ? g_steal_pointer(&model) : NULL;
}

/* opencode does not start if a file that its settings name is missing. */
static bool remove_key(Say say, GError **error)
{
    g_autofree char *path = model_key_path();
    if (!clients_have_provider())
        return file_remove(path, error);
    if (say)
        say("Kept %s, which opencode's settings may still name", path);
    return true;
}

static void put_back(const Model *earlier, bool was_running, bool had_key, Say say)
{
    if (!earlier) {
        (void)service_remove(NULL);
        (void)model_forget(NULL);
        if (!had_key)
            (void)remove_key(NULL, NULL);
    } else if (model_save(earlier, NULL) && service_install(earlier, NULL) &&
               (!was_running || service_start(earlier, say, NULL))) {
        say("Went back to %s", earlier->name);
    }
}

Model *model_turn_on(const ModelWish *wish, const Settings *settings, Say say, GError **error)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(Model) earlier = model_load(&damage);
    if (damage) {
        g_propagate_error(error, g_steal_pointer(&damage));
        return NULL;
    }
    g_autoptr(Login) login = login_new();
    g_autoptr(Model) model = plan(wish, earlier, login, say, error);
    g_autoptr(Receipt) receipt = model ? receipt_open(RECEIPT, error) : NULL;
    g_autofree char *key_path = model_key_path();
    bool had_key = g_file_test(key_path, G_FILE_TEST_EXISTS);
    if (!receipt || !model_key_ensure(error))
        return NULL;

    bool was_running = earlier && service_state(earlier, NULL) == SERVICE_READY;
    if (!model_save(model, error) || !service_install(model, error) ||
        !service_start(model, say, error)) {
        put_back(earlier, was_running, had_key, say);
        return NULL;
    }

    g_autoptr(Agent) opencode = agent_find_installed(settings, login, "opencode", NULL);
    if ((opencode || receipt_length(receipt)) && !clients_add_provider(model, receipt, say, error))
        return NULL;
    return g_steal_pointer(&model);
}

bool model_offer_to_opencode(Say say, GError **error)
{
    g_autoptr(Model) model = model_load(NULL);
    if (!model || clients_have_provider())
        return true;
    g_autoptr(Receipt) receipt = receipt_open(RECEIPT, error);
    return receipt && clients_add_provider(model, receipt, say, error);
}

bool model_turn_off(bool purge, Say say, GError **error)
{
    /* With no manager in reach the files can go, but a running server could not be stopped. */
    g_autoptr(Model) model = model_load(NULL);
    if (model && port_is_ours(model->port) && !service_check_manager(error))
        return false;

    g_autoptr(Receipt) receipt = receipt_open(RECEIPT, error);
    bool was_on = service_exists();
    if (!receipt || !service_remove(error) || !receipt_undo_after(receipt, 0, say, error) ||
        !remove_key(say, error) || !model_forget(error))
        return false;
    say(was_on ? "The local model is off." : "The local model was off already.");

    g_autofree char *store = store_folder();
    g_auto(GStrv) downloads = store_downloads();
    if (!*downloads)
        return true;
    if (purge && !store_purge(error))
        return false;
    say(purge ? "Removed the downloads in %s" : "Kept the models in %s; --purge removes them",
        store);
    return true;
}
