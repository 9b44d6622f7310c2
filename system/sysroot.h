#pragma once

/* An ostree sysroot, read from its files. rpm-ostree and bootc keep theirs in the same form, and
 * this way takes no root, no daemon and no process. */

#include "base/json.h"

/* "/" on a system booted by ostree, else NULL. As for ostree, OSTREE_SYSROOT names another. */
const char *sysroot_path(void);

/* Whether that is not this machine's own, which rpm-ostree and bootc would act on instead. */
bool sysroot_is_another(void);

/* Its deployments in boot order. */
json_t *sysroot_deployments(const char *sysroot, GError **error);

/* Sets checksum, version, time, digest and base_checksum of @deployment from a commit in @repo.
 * False if the commit is not there. */
bool sysroot_read_commit(json_t *deployment, const char *repo, const char *checksum);
