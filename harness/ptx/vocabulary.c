#include "ptx/vocabulary.h"

#include "base/sizes.h"

#include <string.h>

#define WM_FORM(name, text, class, unit, least, most, types, effect)                               \
    {text, WM_PTX_CLASS_##class, WM_PTX_UNIT_##unit, least, most, types, WM_PTX_EFFECT_##effect},
#define TYPE(name, text, bits, family, element)                                                    \
    {text, bits, WM_PTX_FAMILY_##family, WM_PTX_##element},
#define TEXT(name, text) (text),

const wm_ptx_opcode_facts wm_ptx_opcodes[WM_PTX_OPCODE_COUNT] = {
#include "ptx/isa.def"
};
const wm_ptx_type_facts wm_ptx_types[WM_PTX_TYPE_COUNT] = {WM_PTX_TYPES(TYPE)};
const char *const wm_ptx_modifiers[WM_PTX_MODIFIER_COUNT] = {WM_PTX_MODIFIERS(TEXT)};
const char *const wm_ptx_specials[WM_PTX_SPECIAL_COUNT] = {WM_PTX_SPECIALS(TEXT)};

bool wm_ptx_word_is(const char *word, size_t length, const char *text) {
    return length > 0 && word[0] == text[0] && strncmp(word, text, length) == 0 &&
           text[length] == '\0';
}

wm_ptx_type wm_ptx_type_named(const char *word, size_t length) {
    for (wm_ptx_type type = WM_PTX_PRED; type < WM_PTX_TYPE_COUNT; type++) {
        if (wm_ptx_word_is(word, length, wm_ptx_types[type].text)) {
            return type;
        }
    }
    return WM_PTX_NONE;
}

wm_ptx_space wm_ptx_space_named(const char *word, size_t length) {
    /* A shared address says by itself which block of its cluster it is in. */
    static const struct {
        const char *text;
        wm_ptx_space space;
    } spaces[] = {
        {"global", WM_PTX_GLOBAL},      {"shared", WM_PTX_SHARED},
        {"shared::cta", WM_PTX_SHARED}, {"shared::cluster", WM_PTX_SHARED},
        {"local", WM_PTX_LOCAL},        {"const", WM_PTX_CONST},
        {"param", WM_PTX_PARAM},        {"param::entry", WM_PTX_PARAM},
        {"param::func", WM_PTX_PARAM},
    };
    for (size_t i = 0; i < WM_COUNT(spaces); i++) {
        if (wm_ptx_word_is(word, length, spaces[i].text)) {
            return spaces[i].space;
        }
    }
    return WM_PTX_GENERIC;
}
