/* Line information: which line of the user's source an instruction came from. */
#include "base/file.h"
#include "base/sizes.h"
#include "ptx/parse/parser.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_FILES = 4096
};

/* In place. nvcc writes a byte that is not plain ASCII as three octal digits. */
static char *unescaped(char *path) {
    char *written = path;
    for (const char *next = path; next != NULL && *next != '\0'; next++) {
        const bool escape = next[0] == '\\' && next[1] != '\0';
        next += escape;
        if (escape && strspn(next, "01234567") >= 3) {
            *written++ = (char)((next[0] - '0') << 6 | (next[1] - '0') << 3 | (next[2] - '0'));
            next += 2;
        } else {
            *written++ = *next;
        }
    }
    if (written != NULL) {
        *written = '\0';
    }
    return path;
}

wm_status wm_parser_file(wm_ptx_parser *parser) {
    wm_ptx_file file = {0};
    WM_TRY(wm_parser_count(parser, &file.number));
    if (parser->token.kind != WM_TOKEN_STRING) {
        return wm_parser_expected(parser, "a file name in quotes");
    }
    const wm_token path = wm_parser_take(parser);
    file.path = unescaped(wm_arena_copy(parser->arena, path.text + 1, path.length - 2));
    if (parser->file_count < MOST_FILES) {
        WM_PUSH(parser->arena, parser->files, parser->file_count, file);
    }
    wm_parser_skip_line(parser, path.line);
    return WM_OK;
}

/* FILE LINE COLUMN */
typedef uint32_t place[3];

static wm_status read_place(wm_ptx_parser *parser, place read) {
    for (size_t i = 0; i < sizeof(place) / sizeof *read; i++) {
        WM_TRY(wm_parser_count(parser, &read[i]));
    }
    return WM_OK;
}

wm_status wm_parser_loc(wm_ptx_parser *parser) {
    const uint32_t line = parser->previous.line;
    uint32_t *own = wm_arena_claim(parser->arena, 1, sizeof(place));
    WM_TRY(read_place(parser, own));
    wm_ptx_origin origin = {.file = own[0], .line = own[1]};
    while (parser->token.kind != WM_TOKEN_END && parser->token.line == line) {
        if (wm_parser_accept(parser, "inlined_at")) {
            place outer;
            WM_TRY(read_place(parser, outer));
            const uint64_t *caller =
                wm_map_find(&parser->origin_at, (const char *)outer, sizeof outer);
            origin.caller = caller == NULL ? 0 : (uint32_t)*caller;
        } else {
            wm_parser_take(parser);
        }
    }
    /* Only now, because a recursive template is inlined at its own place. */
    uint64_t *latest =
        wm_map_insert(&parser->origin_at, parser->arena, (const char *)own, sizeof(place));
    *latest = parser->origin_count + 1;
    /* Line 0 marks code that the compiler made up; it stays with the line before. */
    WM_PUSH(parser->arena, parser->origins, parser->origin_count, origin);
    parser->origin = origin.line == 0 ? parser->origin : parser->origin_count;
    return WM_OK;
}

static const char *path_of(const wm_ptx_parser *parser, uint32_t number) {
    for (size_t i = 0; i < parser->file_count; i++) {
        if (parser->files[i].number == number) {
            return parser->files[i].path;
        }
    }
    return NULL;
}

/* nvcc reaches its own headers through its bin folder, but gcc may give their real paths. */
static bool is_library(const char *path) {
    static const char *const places[] = {"*/bin/../*",
                                         "/usr/include/*",
                                         "/usr/local/cuda*/include/*",
                                         "*/targets/*-linux/include/*",
                                         "*/include/cccl/*",
                                         "*/warpmark_legacy.h"};
    bool found = false;
    for (size_t i = 0; i < WM_COUNT(places) && !found; i++) {
        found = fnmatch(places[i], path, 0) == 0;
    }
    return found;
}

/* A library's line stands for the user's line that called it. A caller comes before its callees. */
static void locate_origins(const wm_ptx_parser *parser, wm_ptx_location *locations) {
    for (uint32_t i = 0; i < parser->origin_count; i++) {
        const wm_ptx_origin *origin = &parser->origins[i];
        const char *path = path_of(parser, origin->file);
        const wm_ptx_location *caller =
            origin->caller == 0 || locations[origin->caller - 1].path == NULL
                ? NULL
                : &locations[origin->caller - 1];
        if (path != NULL) {
            locations[i] = caller != NULL && (is_library(path) || origin->line == 0)
                               ? *caller
                               : (wm_ptx_location){wm_path_name(path), origin->line, path, caller,
                                                   is_library(path)};
        }
    }
}

wm_status wm_parser_locate_instructions(const wm_ptx_parser *parser) {
    const wm_ptx_module *module = parser->module;
    wm_ptx_location *locations = NULL;
    WM_NEW(parser->arena, locations, parser->origin_count, parser->error);
    locate_origins(parser, locations);
    for (uint32_t f = 0; f < module->function_count; f++) {
        const wm_ptx_function *function = &module->functions[f];
        for (uint32_t i = 0; i < function->instruction_count; i++) {
            wm_ptx_instruction *instruction = &function->instructions[i];
            const uint32_t origin = instruction->origin;
            /* Where there are lines, code that has none is the compiler's own. */
            instruction->location =
                origin != 0 && locations[origin - 1].path != NULL
                    ? locations[origin - 1]
                    : (wm_ptx_location){wm_path_name(module->name), instruction->ptx_line,
                                        module->name, .of_library = parser->file_count > 0};
        }
    }
    return WM_OK;
}
