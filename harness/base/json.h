/* jansson with this project's errors. */
#ifndef WM_BASE_JSON_H
#define WM_BASE_JSON_H

#include "base/file.h"

#include <jansson.h>

/* The caller owns *document. WM_BAD_INPUT names the line and column. */
wm_status wm_json_parse(const char *name, wm_bytes text, json_t **document, wm_error *error);
wm_status wm_json_load(const char *path, uint64_t limit, json_t **document, wm_error *error);

/* A new number, or null where JSON has none: NaN and the infinities. Whole numbers are integers. */
json_t *wm_json_number(double value);

/* A new string; null for NULL or empty text. Bytes that are not UTF-8 become question marks. */
json_t *wm_json_text(const char *text);

/* Add `value` and take it over. If either is NULL, as after a failed allocation, *container is
 * freed and becomes NULL, so one check at the end covers a whole document. */
void wm_json_put(json_t **container, const char *key, json_t *value);
void wm_json_add(json_t **container, json_t *value);

/* A member's value: NaN, or NULL, when it is absent or of another type. */
double wm_json_number_at(const json_t *object, const char *key);
const char *wm_json_text_at(const json_t *object, const char *key);

/* WM_BAD_INPUT unless `object` is an object with only these keys; the list ends with NULL. */
wm_status wm_json_check_keys(json_t *object, const char *const *known, wm_error *error);

/* WM_BAD_INPUT, saying what was wanted and what `found` is. `found` may be NULL. */
wm_status wm_json_expected(const char *wanted, const json_t *found, wm_error *error);

#endif
