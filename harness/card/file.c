#include "card/file.h"

#include "base/hash.h"
#include "base/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    WORD,
    LONG_WORD,
    REAL
} storage;

typedef struct {
    const char *key;
    size_t offset;
    storage stored;
    double least;
    double most;
} member;

#define SPEED(name, least, most)                                                                   \
    { #name, offsetof(wm_card, speeds.name), REAL, least, most }

static const member members[] = {
    {"memory_bytes", offsetof(wm_card, memory_bytes), LONG_WORD, 0x1p20, 0x1p44},
    {"sms", offsetof(wm_card, sms), WORD, 1, 4096},
    {"l2_bytes", offsetof(wm_card, l2_bytes), LONG_WORD, 0x1p16, 0x1p32},
    {"shared_bytes_per_sm", offsetof(wm_card, shared_bytes), WORD, 0x1p14, 0x1p20},
    {"peak_bandwidth", offsetof(wm_card, peak_bandwidth), REAL, 1e9, 1e15},
    {"l1_bytes_per_sm", offsetof(wm_card, l1_bytes), WORD, 0x1p14, 0x1p21},
    {"reserved_bytes_per_block", offsetof(wm_card, reserved_bytes), WORD, 0, 0x1p13},
    {"threads_per_sm", offsetof(wm_card, threads_per_sm), WORD, WM_BLOCK_THREADS, 4096},
    {"blocks_per_sm", offsetof(wm_card, blocks_per_sm), WORD, 1, 64},
    {"clock", offsetof(wm_card, clock), REAL, 1e7, 1e11},
    {"l2_bandwidth", offsetof(wm_card, l2_bandwidth), REAL, 1e9, 1e15},
    SPEED(fp32_rate, 0.1, 1e4),
    SPEED(fp64_rate, 0.1, 1e4),
    SPEED(int_rate, 0.1, 1e4),
    SPEED(half_rate, 0.1, 1e4),
    SPEED(special_rate, 0.1, 1e4),
    SPEED(tensor_rate, 1, 1e6),
    SPEED(load_store_rate, 0.1, 1e4),
    SPEED(l1_rate, 1, 1e4),
    SPEED(l1_latency, 1, 1e5),
    SPEED(l2_latency, 1, 1e5),
    SPEED(dram_latency, 1, 1e5),
    SPEED(block_seconds, 0, 1e-3),
    SPEED(launch_seconds, 0, 1e-2)};

static double get(const wm_card *card, const member *which) {
    const void *place = (const char *)card + which->offset;
    return which->stored == WORD        ? *(const uint32_t *)place
           : which->stored == LONG_WORD ? (double)*(const uint64_t *)place
                                        : *(const double *)place;
}

static void set(wm_card *card, const member *which, double value) {
    void *place = (char *)card + which->offset;
    if (which->stored == WORD) {
        *(uint32_t *)place = (uint32_t)value;
    } else if (which->stored == LONG_WORD) {
        *(uint64_t *)place = (uint64_t)value;
    } else {
        *(double *)place = value;
    }
}

void wm_card_put(json_t **object, const wm_card *card) {
    wm_json_put(object, "compute_capability",
                json_sprintf("%u.%u", card->arch / 10, card->arch % 10));
    for (const member *which = members; which < members + WM_COUNT(members); which++) {
        wm_json_put(object, which->key, wm_json_number(get(card, which)));
    }
}

static wm_status read_capability(const json_t *given, wm_card *card, wm_error *error) {
    char *end = NULL;
    const double number =
        json_is_string(given) ? strtod(json_string_value(given), &end) : json_number_value(given);
    if (!(number >= 7.5 && number < 100) || (end != NULL && *end != '\0')) {
        return wm_json_expected("one from 7.5 up, such as \"9.0\"", given, error);
    }
    const uint32_t arch = (uint32_t)lround(number * 10);
    card->speeds = arch == card->arch ? card->speeds : wm_arch_speeds_of(arch);
    card->reserved_bytes = arch >= 80 ? 1024 : 0;
    card->arch = arch;
    return WM_OK;
}

static wm_status read_member(const json_t *given, const member *which, wm_card *card,
                             wm_error *error) {
    const double value = given == NULL           ? get(card, which)
                         : json_is_number(given) ? json_number_value(given)
                                                 : (double)NAN;
    if (!(value >= which->least && value <= which->most) ||
        (which->stored != REAL && value != floor(value))) {
        char wanted[96];
        snprintf(wanted, sizeof wanted, "a %snumber from %.15g to %.15g",
                 which->stored == REAL ? "" : "whole ", which->least, which->most);
        return wm_json_expected(wanted, given, error);
    }
    set(card, which, value);
    return WM_OK;
}

static wm_status read_card(json_t *object, wm_card *card, wm_error *error) {
    enum {
        OTHERS = 6
    };
    const char *keys[OTHERS + WM_COUNT(members) + 1] = {"name", "like", "compute_capability",
                                                        "id",   "kind", "description"};
    for (size_t i = 0; i < WM_COUNT(members); i++) {
        keys[OTHERS + i] = members[i].key;
    }
    WM_TRY(wm_json_check_keys(object, keys, error));
    const json_t *like = json_object_get(object, "like");
    const json_t *capability = json_object_get(object, "compute_capability");
    const char *name = wm_json_text_at(object, "name");
    *card = (wm_card){0};
    if (like != NULL) {
        const wm_card *model = NULL;
        WM_TRY_AT(wm_card_find(json_is_string(like) ? json_string_value(like) : "", &model, error),
                  error, "like");
        *card = *model;
    }
    if (name == NULL || name[0] == '\0' || strlen(name) >= sizeof card->name) {
        wm_json_expected("a name of 1 to 95 bytes", json_object_get(object, "name"), error);
        wm_error_prefix(error, "name");
        return WM_BAD_INPUT;
    }
    snprintf(card->name, sizeof card->name, "%s", name);
    if (capability != NULL || like == NULL) {
        WM_TRY_AT(read_capability(capability, card, error), error, "compute_capability");
    }
    for (const member *which = members; which < members + WM_COUNT(members); which++) {
        WM_TRY_AT(read_member(json_object_get(object, which->key), which, card, error), error, "%s",
                  which->key);
    }
    return card->l1_bytes >= card->shared_bytes
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT,
                         "l1_bytes_per_sm includes shared memory, so it cannot be less than "
                         "shared_bytes_per_sm");
}

uint64_t wm_card_hash(const wm_card *card) {
    uint64_t hash = card->arch;
    for (const member *which = members; which < members + WM_COUNT(members); which++) {
        const double value = get(card, which);
        hash = wm_hash_bytes(hash, &value, sizeof value);
    }
    return hash;
}

/* Rows match by their card's name, so an edited card must not pass for the built-in one. */
static void set_apart(wm_card *card) {
    const wm_card *known = NULL;
    wm_error unknown;
    if (wm_card_find(card->name, &known, &unknown) == WM_OK &&
        wm_card_hash(known) != wm_card_hash(card)) {
        snprintf(card->name, sizeof card->name, "%.32s-edited-%04x", known->name,
                 (unsigned)(wm_card_hash(card) & 0xffff));
    }
}

wm_status wm_card_load(const char *path, wm_card *card, wm_error *error) {
    json_t *document = NULL;
    WM_TRY(wm_json_load(path, WM_MIB, &document, error));
    const wm_status status = read_card(document, card, error);
    json_decref(document);
    WM_TRY_AT(status, error, "%s", path);
    set_apart(card);
    return WM_OK;
}
