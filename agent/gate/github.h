#pragma once

/* The one call that the gate makes to GitHub's REST API. */

#include "base/file.h"
#include "base/json.h"

typedef struct {
    char *site; /* "https://github.com" */
    char *api;
    char *owner;
    char *name;
} GitHubRepository;

/* Any host but GitHub's own is taken for a GitHub Enterprise Server. */
GitHubRepository *github_repository_parse(const char *url, GError **error);
void github_repository_free(GitHubRepository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitHubRepository, github_repository_free)

/* Posts @fields with curl, and returns the new pull request's address. */
char *github_open_pull_request(const GitHubRepository *repository, const char *token,
                               const json_t *fields, char **environment, Fd client, GError **error);
