/* The config that measures a card. */
#ifndef WM_CALIBRATE_PROBES_H
#define WM_CALIBRATE_PROBES_H

#include "base/arena.h"
#include "card/card.h"

/* Of one constant's probe; or with NULL of all, and of the curves that the report draws. */
const char *wm_probes_config(wm_arena *arena, const wm_card_constant *constant);

#endif
