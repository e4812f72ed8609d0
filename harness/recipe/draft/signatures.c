#include "recipe/draft/signatures.h"

#include "ptx/symbol.h"
#include "recipe/values/scope.h"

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

static void read_param(wm_arena *arena, char *text, wm_declared *param) {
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
            type = wm_arena_format(arena, "%s%s%s", type, type[0] == '\0' ? "" : " ", param->name);
        }
        param->name = word;
    }
    if (type[0] == '\0' && param->name != NULL) {
        type = param->name;
        param->name = NULL;
    }
    param->element = element_of(type);
}

/* `head` is what stands before __global__ in its declaration. */
static void guess_template(wm_arena *arena, const char *head, wm_signature *signature) {
    const char *start = strstr(head, "template");
    const char *next = start == NULL ? NULL : strchr(start, '<');
    const char *guess = "";
    while (next != NULL && (*next == '<' || *next == ',')) {
        next += 1 + strspn(next + 1, SPACE);
        const char *kind = wm_arena_copy(arena, next, wm_name_length(next));
        guess = wm_arena_format(arena, "%s%s%s", guess, guess[0] == '\0' ? "<" : ", ",
                                is_one_of(kind, "@(class|typename)") ? "float"
                                : strcmp(kind, "bool") == 0          ? "true"
                                                                     : "32");
        next += span_to(next, ",>");
    }
    signature->template_arguments =
        wm_arena_format(arena, "%s%s", guess, guess[0] == '\0' ? "" : ">");
}

/* `text` follows __global__. Leaves the name NULL if no body follows. */
static void read_signature(wm_arena *arena, const char *text, wm_signature *signature) {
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
        return;
    }
    const size_t length = span_to(++text, ")");
    char *list = wm_arena_copy(arena, text, length);
    if (text[length + strcspn(text + length, ";{")] != '{' || wm_name_length(name) == 0) {
        return;
    }
    signature->name = wm_arena_copy(arena, name, wm_name_length(name));
    for (char *next = list + strspn(list, SPACE); next < list + length;) {
        const size_t size = span_to(next, ",");
        const bool empty = strncmp(next, "void", 4) == 0 && next[4 + strspn(next + 4, SPACE)] == 0;
        wm_declared param;
        next[size] = '\0';
        read_param(arena, next, &param);
        if (!empty) {
            WM_PUSH(arena, signature->params, signature->param_count, param);
        }
        next += size + 1;
    }
}

void wm_signatures_read(wm_arena *arena, const char *source, wm_signature **signatures,
                        size_t *count) {
    static const char mark[] = "__global__";
    char *text = wm_arena_format(arena, ";%s", source);
    blank_asides(text);
    for (const char *found = strstr(text, mark); found != NULL; found = strstr(found + 1, mark)) {
        const char *start = found;
        wm_signature signature = {0};
        while (strchr(";{}", *start) == NULL) {
            start--;
        }
        const char *head = wm_arena_copy(arena, start, (size_t)(found - start));
        guess_template(arena, head, &signature);
        read_signature(arena, found + strlen(mark), &signature);
        if (signature.name != NULL) {
            WM_PUSH(arena, *signatures, *count, signature);
        }
    }
}
