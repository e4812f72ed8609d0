#include "recipe/signatures.h"

#include "ptx/symbol.h"
#include "recipe/scope.h"

#include <fnmatch.h>
#include <string.h>

#define SPACE " \t\r\n"

/* Comments, strings and directives become blanks. */
static void blank_asides(char *text) {
    while (*text != '\0') {
        size_t length = 0;
        if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            length = end == NULL ? strlen(text) : (size_t)(end - text) + 2;
        } else if (strncmp(text, "//", 2) == 0 || *text == '#') {
            length = strcspn(text, "\n");
        } else if (*text == '"') {
            length = 1 + strcspn(text + 1, "\"\n");
            length += text[length] != '\0';
        }
        memset(text, ' ', length);
        text += length + (length == 0);
    }
}

/* The length up to the first of `marks` that no brackets enclose. */
static size_t span_to(const char *text, const char *marks) {
    size_t length = 0;
    for (int depth = 0; text[length] != '\0' && (depth > 0 || strchr(marks, text[length]) == NULL);
         length++) {
        depth += (strchr("(<[", text[length]) != NULL) - (strchr(")>]", text[length]) != NULL);
    }
    return length;
}

static bool is_one_of(const char *word, const char *patterns) {
    return fnmatch(patterns, word, FNM_EXTMATCH) == 0;
}

static wm_element element_of(const char *type) {
    static const char *const aliases[][2] = {
        {"unsigned", "unsigned int"}, {"uint", "unsigned int"},       {"uint32_t", "unsigned int"},
        {"int32_t", "int"},           {"size_t", "unsigned long"},    {"uint64_t", "unsigned long"},
        {"int64_t", "long"},          {"uint16_t", "unsigned short"}, {"int16_t", "short"},
        {"uint8_t", "unsigned char"}, {"int8_t", "signed char"},      {"half", "__half"}};
    for (size_t i = 0; i < WM_COUNT(aliases); i++) {
        type = strcmp(type, aliases[i][0]) == 0 ? aliases[i][1] : type;
    }
    return wm_symbol_element(type);
}

static wm_status read_param(wm_arena *arena, char *text, wm_declared *param, wm_error *error) {
    const char *type = "";
    text[strcspn(text, "=")] = '\0';
    const size_t before_star = strcspn(text, "*[");
    *param = (wm_declared){.pointer = text[before_star] != '\0'};
    text[strcspn(text, "[")] = '\0';
    char *place = NULL;
    for (const char *word = strtok_r(text, SPACE "*&:", &place); word != NULL;
         word = strtok_r(NULL, SPACE "*&:", &place)) {
        param->constant |= strcmp(word, "const") == 0 && (size_t)(word - text) < before_star;
        if (is_one_of(word, "@(const|volatile|struct|std|__restrict*|__grid_constant__)")) {
            continue;
        }
        if (param->name != NULL) {
            WM_NEED(type = wm_arena_format(arena, "%s%s%s", type, type[0] == '\0' ? "" : " ",
                                           param->name),
                    error);
        }
        param->name = word;
    }
    if (type[0] == '\0' && param->name != NULL) {
        type = param->name;
        param->name = NULL;
    }
    param->element = element_of(type);
    return WM_OK;
}

/* `head` is what stands before __global__ in its declaration. */
static wm_status guess_template(wm_arena *arena, const char *head, wm_signature *signature,
                                wm_error *error) {
    const char *start = strstr(head, "template");
    const char *next = start == NULL ? NULL : strchr(start, '<');
    const char *guess = "";
    while (next != NULL && (*next == '<' || *next == ',')) {
        next += 1 + strspn(next + 1, SPACE);
        const char *kind = wm_arena_copy(arena, next, wm_name_length(next));
        WM_NEED(kind, error);
        WM_NEED(guess = wm_arena_format(arena, "%s%s%s", guess, guess[0] == '\0' ? "<" : ", ",
                                        is_one_of(kind, "@(class|typename)") ? "float"
                                        : strcmp(kind, "bool") == 0          ? "true"
                                                                             : "32"),
                error);
        next += span_to(next, ",>");
    }
    WM_NEED(signature->template_arguments =
                wm_arena_format(arena, "%s%s", guess, guess[0] == '\0' ? "" : ">"),
            error);
    return WM_OK;
}

/* `text` follows __global__. Leaves the name NULL if no body follows. */
static wm_status read_signature(wm_arena *arena, const char *text, wm_signature *signature,
                                wm_error *error) {
    const char *name = NULL;
    do {
        text += strcspn(text, "(;{");
        name = text;
        while (strchr(SPACE, name[-1]) != NULL) {
            name--;
        }
        while (wm_name_length(name - 1) > 0) {
            name--;
        }
        text += *text == '(' && strncmp(name, "__", 2) == 0 ? 1 + span_to(text + 1, ")") : 0;
    } while (*text == ')');
    if (*text != '(') {
        return WM_OK;
    }
    const size_t length = span_to(++text, ")");
    char *list = wm_arena_copy(arena, text, length);
    WM_NEED(list, error);
    if (text[length + strcspn(text + length, ";{")] != '{' || wm_name_length(name) == 0) {
        return WM_OK;
    }
    WM_NEED(signature->name = wm_arena_copy(arena, name, wm_name_length(name)), error);
    for (char *next = list + strspn(list, SPACE); next < list + length;) {
        const size_t size = span_to(next, ",");
        const bool empty = strncmp(next, "void", 4) == 0 && next[4 + strspn(next + 4, SPACE)] == 0;
        wm_declared param;
        next[size] = '\0';
        WM_TRY(read_param(arena, next, &param, error));
        if (!empty) {
            WM_PUSH(arena, signature->params, signature->param_count, error, param);
        }
        next += size + 1;
    }
    return WM_OK;
}

wm_status wm_signatures_read(wm_arena *arena, const char *source, wm_signature **signatures,
                             size_t *count, wm_error *error) {
    static const char mark[] = "__global__";
    char *text = wm_arena_format(arena, ";%s", source);
    WM_NEED(text, error);
    blank_asides(text);
    for (const char *found = strstr(text, mark); found != NULL; found = strstr(found + 1, mark)) {
        const char *start = found;
        wm_signature signature = {0};
        while (strchr(";{}", *start) == NULL) {
            start--;
        }
        const char *head = wm_arena_copy(arena, start, (size_t)(found - start));
        WM_NEED(head, error);
        WM_TRY(guess_template(arena, head, &signature, error));
        WM_TRY(read_signature(arena, found + strlen(mark), &signature, error));
        if (signature.name != NULL) {
            WM_PUSH(arena, *signatures, *count, error, signature);
        }
    }
    return WM_OK;
}
