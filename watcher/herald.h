#pragma once

/* Puts news on the screen and in the ledger. News waits until a server has taken it.
 *
 * Programs that die together share three notifications, since GNOME shows no more banners than
 * that and GNOME 43 keeps no more: when a fourth comes, the third turns into a summary. */

#include "report/announce/ledger.h"
#include "watcher/news.h"

typedef struct Herald Herald;

/* Borrows @ledger. It lasts until exit. */
Herald *herald_start(Ledger *ledger);

/* Whether the program was announced, or is about to be. */
bool herald_knows(const Herald *herald, const Identity *identity);

void herald_announce(Herald *herald, News *news);

/* Says that every crash up to @cursor was judged. The ledger gets that once no news waits. */
void herald_advance(Herald *herald, const char *cursor);

/* Writes the ledger, if it has changed. */
void herald_save(Herald *herald);

/* Closes what is open, since its buttons end with this process. */
void herald_stop(Herald *herald);
