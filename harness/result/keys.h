/* What makes two rows, cases or cards the same. None depends on a device's index or a row's place.
 */
#ifndef WM_RESULT_KEYS_H
#define WM_RESULT_KEYS_H

#include "result/results.h"

/* The card's model: its kind, name and MIG profile. */
uint64_t wm_card_key(const wm_result_device *device);

/* The workload and its parameters. */
uint64_t wm_case_key(const wm_row *row);

/* "patterns/life size=512 steps=8", for people; or with other parameters than the row's. */
wm_params_text wm_case_name(const wm_row *row);
wm_params_text wm_case_name_with(const wm_row *row, const wm_params *params);

/* The case, the timing mode and the card's model. */
uint64_t wm_ladder_key(const wm_results *results, const wm_row *row);

/* "cold" or "batch"; NULL on an emulated card, where it changes nothing. */
const char *wm_row_mode(const wm_results *results, const wm_row *row);

/* The case, the variant, the timing mode and the card's model. */
uint64_t wm_row_key(const wm_results *results, const wm_row *row);

#endif
