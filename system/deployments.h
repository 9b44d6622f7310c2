#pragma once

/* The deployments of an image-based system: ostree, rpm-ostree or bootc. */

#include "base/json.h"

#define NOT_IMAGE_BASED "this system is not image-based (ostree, rpm-ostree or bootc)"

/* Raw {image_based, manager, booted, staged, rollback, deployments, notes}. The deployments are in
 * boot order; booted, staged (whatever the next boot starts instead) and rollback repeat one of
 * them or are null. Each is as deployment_new() makes it. */
json_t *deployments_collect(void);

/* The same from files alone: no tool is started. */
json_t *deployments_collect_brief(void);

/* The place in boot order of the running deployment. In a sysroot that is not booted, which
 * OSTREE_SYSROOT may name, the default one stands for it. */
size_t deployments_current(const json_t *status);

/* The place in boot order of the one that is "staged" or "rollback"; 0 if there is none. */
size_t deployments_place(const json_t *status, const char *role);

/* Fails, with the reason, unless there are deployments to work on. */
bool deployments_require(const json_t *status, GError **error);

void deployments_render(GString *out, const json_t *status);

/* Adds the booted deployment to @line, if there is one. */
void deployments_add_summary(GString *line, const json_t *status);
