#include "card/card.h"

#include "base/sizes.h"

#include <math.h>
#include <strings.h>

#define MEMBERS(...)                                                                               \
    { __VA_ARGS__ }

const wm_card_constant wm_card_constants[] = {
#define OF_CARD(member, unit, least, most, probe, source)                                          \
    {#member, offsetof(wm_card, member), unit, least, most, MEMBERS probe, source},
#define OF_ARCH(member, unit, least, most, probe, source, ...)                                     \
    {#member, offsetof(wm_card, speeds.member), unit, least, most, MEMBERS probe, source},
#include "configs/constants.def"
    {0}};

static wm_card cards[] = {
#define CARD(name, arch, sms, memory_gib, l2_kib, gigabytes_per_s, l1_kib, shared_kib, threads,    \
             blocks, megahertz, l2_gigabytes_per_s, tensor_rate, f32_sum_share)                    \
    {name,                                                                                         \
     arch,                                                                                         \
     sms,                                                                                          \
     WM_GIB * (memory_gib),                                                                        \
     WM_KIB * (l2_kib),                                                                            \
     1e9 * (gigabytes_per_s),                                                                      \
     1024 * (l1_kib),                                                                              \
     1024 * (shared_kib),                                                                          \
     (arch) >= 80 ? 1024 : 0,                                                                      \
     threads,                                                                                      \
     blocks,                                                                                       \
     1e6 * (megahertz),                                                                            \
     1e9 * (l2_gigabytes_per_s),                                                                   \
     tensor_rate,                                                                                  \
     f32_sum_share},
#include "configs/cards.def"
};

__attribute__((constructor)) static void add_speeds_of_architectures(void) {
    static const uint32_t columns[] = {75, 80, 86, 89, 90, 100, 120};
    for (wm_card *card = cards; card < cards + WM_COUNT(cards); card++) {
        size_t column = 0;
        while (column + 1 < WM_COUNT(columns) && columns[column + 1] <= card->arch) {
            column++;
        }
#define OF_CARD(...)
#define OF_ARCH(member, unit, least, most, probe, source, ...)                                     \
    card->speeds.member = ((const double[WM_COUNT(columns)]){__VA_ARGS__})[column];
#include "configs/constants.def"
    }
}

const wm_card *wm_card_of_arch(uint32_t arch) {
    const wm_card *nearest = cards;
    for (const wm_card *card = cards; card < cards + WM_COUNT(cards); card++) {
        nearest = card->arch <= arch && card->arch > nearest->arch ? card : nearest;
    }
    return nearest;
}

static double distance(const wm_card *a, const wm_card *b) {
    const double memory = fabs(log(a->peak_bandwidth / b->peak_bandwidth));
    return fabs(log((double)a->sms / b->sms)) + (isfinite(memory) ? memory : 0);
}

const wm_card *wm_card_most_like(const wm_card *real) {
    const wm_card *best = NULL;
    for (const wm_card *card = cards; card < cards + WM_COUNT(cards); card++) {
        if (card->arch == real->arch &&
            (best == NULL || distance(card, real) < distance(best, real))) {
            best = card;
        }
    }
    return best;
}

size_t wm_card_count(void) {
    return WM_COUNT(cards);
}

const wm_card *wm_card_at(size_t index) {
    return &cards[index];
}

wm_status wm_card_find(const char *name, const wm_card **card, wm_error *error) {
    for (size_t i = 0; i < WM_COUNT(cards); i++) {
        if (strcasecmp(name, cards[i].name) == 0) {
            *card = &cards[i];
            return WM_OK;
        }
    }
    wm_error_set(error, "unknown card \"%s\"; the cards are", name);
    for (size_t i = 0; i < WM_COUNT(cards); i++) {
        wm_error_append(error, "%s %s", i == 0 ? "" : ",", cards[i].name);
    }
    return WM_BAD_INPUT;
}
