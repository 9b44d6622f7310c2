#pragma once

/* One deployment, as ostree, rpm-ostree or bootc describes it. */

#include "base/json.h"

/* Every member, empty: {os, origin, container, version, checksum, base_checksum, digest, time,
 * booted, staged, pinned, unlocked, layered_packages, removed_packages}. */
json_t *deployment_new(void);

/* Adds "42.1 of fedora:fedora/42/x86_64/silverblue, commit 3c6dad657109" to @line. */
void deployment_add_name(GString *line, const char *separator, const json_t *deployment);

/* Each gives an array of them in boot order. */
json_t *deployment_list_from_rpm_ostree(GError **error);
json_t *deployment_list_from_bootc(GError **error);
