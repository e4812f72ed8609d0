/* A card as JSON: the form that `devices --json` prints, and that a user may write. */
#ifndef WM_CARD_FILE_H
#define WM_CARD_FILE_H

#include "base/json.h"
#include "card/card.h"

/* Adds all but the name. */
void wm_card_put(json_t **object, const wm_card *card);
/* WM_BAD_INPUT names the file and the member. */
wm_status wm_card_load(const char *path, wm_card *card, wm_error *error);

/* What a driver tells of a result file's device, with the name and the constants of the built-in
 * card that is most like it. */
wm_status wm_card_from_facts(const json_t *device, wm_card *card, wm_error *error);

/* Of all its figures, and not its name. */
uint64_t wm_card_hash(const wm_card *card);

#endif
