#include "agent/gate/address.h"
#include "agent/gate/github.h"
#include "agent/gate/permits.h"
#include "agent/gate/request.h"

static const char *rule_for(const char *line)
{
    g_autoptr(json_t) pins = json_pack("{s[{ssss}{ssss}]}", "remotes", "name", "origin", "location",
                                       "git@forge.example:ada/tiles.git", "name", "backup",
                                       "location", "/srv/tiles.git");
    g_auto(GStrv) command = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &command, NULL));
    return permit_for(&(GateHost){.pins = pins}, (const char *const *)command);
}

static void test_a_rule_is_one_subcommand(void)
{
    g_assert_cmpstr(rule_for("git fetch --prune origin"), ==, "git fetch");
    g_assert_cmpstr(rule_for("git push origin fix/cache-2"), ==, "git push");
    g_assert_cmpstr(rule_for("gh pr view 12 --json title,body"), ==, "gh pr view");
    g_assert_cmpstr(rule_for("pulsar report --crash=latest --text"), ==, "pulsar report");
}

static void test_no_rule_covers_a_wider_command(void)
{
    static const char *const lines[] = {
        "git",
        "git status",
        "git fetch",
        "git -c core.sshCommand=x fetch origin",
        "git -C elsewhere fetch origin",
        "git fetch --upload-pack=x origin",
        "git fetch origin --upload-pack x",
        "git fetch --up=x origin",
        "git fetch '-q --quiet' origin",
        "git fetch --all origin",
        "git fetch backup",
        "git fetch .",
        "git fetch folder",
        "git fetch ../other",
        "git fetch file:///srv/tiles.git",
        "git fetch https://elsewhere.example/x",
        "git fetch ext::x",
        "git fetch origin main:main",
        "git push --force origin fix",
        "git push -qf origin fix",
        "git push origin +fix",
        "git push origin :fix",
        "git push origin --delete fix",
        "git push origin --mirror",
        "git push origin refs/tags/v1",
        "git push --repo=backup origin",
        "git fetch origin ; id",
        "git fetch origin '$(id)'",
        "'git fetch' origin",
        "./git fetch origin",
        "env git fetch origin",
        "sh -c 'git fetch origin'",
        "gh pr merge 12",
        "gh pr view --repo other/place 12",
        "gh pr view --web",
        "pulsar report --core core",
        "pulsar report --crash=/etc/passwd",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (rule_for(lines[i]))
            g_test_fail_printf("a rule covers: %s", lines[i]);
}

static void test_urls_lose_only_their_credentials(void)
{
    static const char *const cases[][2] = {
        {"https://ada:p@ss@forge.example/a@b", "https://forge.example/a@b"},
        {"HTTPS://token@forge.example:8443/a", "HTTPS://forge.example:8443/a"},
        {"ssh://git:word@forge.example/a", "ssh://git@forge.example/a"},
        {"ssh://git@forge.example:22/a", "ssh://git@forge.example:22/a"},
        {"git@forge.example:a/b", "git@forge.example:a/b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *stripped = address_strip(cases[i][0]);
        g_assert_cmpstr(stripped, ==, cases[i][1]);
    }
}

static void test_configuration_loses_credentials_however_typed(void)
{
    static const char *const texts[] = {
        "[remote \"o\"]\r\n\tURL=\"https://hunter2@forge.example/a\"\r\n",
        "[url \"https://x:hunter2@forge.example/\"]\n insteadOf = forge:\n",
        "[http] ExtraHeader = Authorization: \\\r\n Bearer hunter2\n",
        "[http]\n# extraheader = Authorization: Bearer hunter2",
        "[http]\nproxy = ada:hunter2@proxy.example\n",
        "[credential]\nhelper = \"!f() { echo password=hunter2; }; f\"\n",
        "[github]\noauth-token = hunter2 \xff\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *concealed = address_conceal_config(texts[i]);
        g_assert_true(concealed && concealed[0] == '[' && !strstr(concealed, "hunter2"));
    }
    g_assert_null(address_conceal_config("[remote \"o\"]\nurl = git@forge.example:a/b\n"));
}

static void test_each_form_of_remote_finds_its_api(void)
{
    static const char *const cases[][2] = {
        {"git@github.com:ada/tiles.js.git", "https://api.github.com"},
        {"ssh://git@ssh.github.com:443/ada/tiles.js.git", "https://api.github.com"},
        {"http://token@GitHub.com/ada/tiles.js/", "https://api.github.com"},
        {"git@corp.ghe.com:ada/tiles.js", "https://api.corp.ghe.com"},
        {"ssh://git@forge.example:2222/ada/tiles.js", "https://forge.example/api/v3"},
        {"https://forge.example:8443/ada/tiles.js", "https://forge.example:8443/api/v3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GitHubRepository) repository = github_repository_parse(cases[i][0], NULL);
        g_assert_cmpstr(repository->api, ==, cases[i][1]);
        g_assert_cmpstr(repository->owner, ==, "ada");
        g_assert_cmpstr(repository->name, ==, "tiles.js");
    }
    g_assert_null(github_repository_parse("/srv/ada/tiles", NULL));
    g_assert_null(github_repository_parse("https://forge.example/group/ada/tiles", NULL));
}

static void test_git_takes_every_branch_name_that_the_gate_does(void)
{
    static const char *const pieces[] = {"a", "é", ".", "/", "@", "{", "-", ".lock", "*", "\""};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int accepted = 0; accepted < 100;) {
        g_autoptr(GString) ref = g_string_new(BRANCH_PREFIX);
        for (int left = g_rand_int_range(random, 0, 6); left > 0; left--)
            g_string_append(ref, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        if (!branch_name_is_valid(ref->str + strlen(BRANCH_PREFIX)))
            continue;
        accepted++;
        int status = -1;
        char *argv[] = {"git", "check-ref-format", ref->str, NULL};
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL);
        if (status != 0)
            g_test_fail_printf("git refuses %s", ref->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gate/rule-is-one-subcommand", test_a_rule_is_one_subcommand);
    g_test_add_func("/gate/no-rule-covers-wider", test_no_rule_covers_a_wider_command);
    g_test_add_func("/gate/urls-lose-credentials", test_urls_lose_only_their_credentials);
    g_test_add_func("/gate/configuration-loses-credentials",
                    test_configuration_loses_credentials_however_typed);
    g_test_add_func("/gate/remote-finds-api", test_each_form_of_remote_finds_its_api);
    g_test_add_func("/gate/branch-names", test_git_takes_every_branch_name_that_the_gate_does);
    return g_test_run();
}
