#pragma once

/* What a sandbox may ask of the gate. "do" names the request:
 *
 *   fetch         remote, url; git's upload-pack protocol follows the answer
 *   list          remote, url; answered with the branches, and followed by:
 *   push          updates [{ref, commit, source}], offers [commit], dry_run; then a pack, if the
 *                 answer asks for one, without the history of the offers that it calls shared
 *   pull-request  head, base, title, body, draft, fill
 *   escape        command [word], folder, reason, wait (seconds), failed_inside; answered with
 *                 status, or with run_inside */

#include "base/json.h"

#define REQUEST_LIMIT ((size_t)1024 * 1024)

/* GitHub's, in characters. */
#define REQUEST_TITLE_LIMIT 256
#define REQUEST_BODY_LIMIT 65536
#define REQUEST_OFFER_LIMIT 1000

#define BRANCH_PREFIX "refs/heads/"

/* Of an update that the remote already had. */
#define RESULT_UP_TO_DATE "up to date"

/* After this, each member has its type and is within its limit. */
bool request_check(const json_t *request, GError **error);

/* Whether git takes @name as a branch, and can mistake it for nothing else. */
bool branch_name_is_valid(const char *name);
