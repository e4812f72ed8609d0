#include "report/ci/reasons.h"

#include "answers/advice.h"
#include "base/hash.h"
#include "report/tables/lines.h"
#include "result/keys.h"

#include <stdlib.h>

char *wm_reasons_text(const wm_judgement *judgement) {
    g_autofree char *why = wm_reasons_join(&judgement->why);
    g_autofree char *asides = wm_reasons_join(&judgement->asides);
    return g_strconcat(why, *why != '\0' && *asides != '\0' ? "; also " : "", asides, NULL);
}

static const wm_cure *cure_of(const wm_judgement *judgement) {
    const wm_blamed_line *first = judgement->blame == NULL ? NULL : judgement->blame->lines;
    if (judgement->verdict != WM_REGRESSED || judgement->now.items[0].row->counts == NULL) {
        return NULL;
    }
    const wm_row *base = judgement->base.items[0].row;
    const wm_row *now = judgement->now.items[0].row;
    const wm_cure *cure = first == NULL || judgement->blame->line_count == 0
                              ? NULL
                              : wm_cure_for_rise(first->expense, &first->base, &first->now);
    const bool new_bound = base->forecast != NULL && now->forecast != NULL &&
                           base->forecast->bound != now->forecast->bound;
    return cure == NULL && new_bound ? wm_cure_for(now) : cure;
}

static const char *change_of(const wm_blamed_line *line, wm_error *text) {
    wm_error_set(text, "%s, %.0f%% of the rise",
                 wm_text_expense(line->expense, &line->base, &line->now).text, 100 * line->share);
    return text->text;
}

/* In Markdown, a block of code inside a list's item; so its text needs no escapes. */
static void print_place(FILE *stream, wm_style style, const char *lead,
                        const wm_source_place *place, const char *after) {
    wm_error text;
    if (place->file != NULL) {
        wm_error_set(&text, "%s%s:%u%s%s%s%s", lead, place->file, place->line,
                     place->text[0] == '\0' ? "" : "  ", place->text, after[0] == '\0' ? "" : "  ",
                     after);
        fputs(style == WM_STYLE_PLAIN ? "    " : "      ", stream);
        wm_write_plain(stream, text.text);
        fputc('\n', stream);
    }
}

static void print_blame(FILE *stream, wm_style style, const wm_blame *blame) {
    wm_error text;
    for (const wm_blamed_line *line = blame->lines; line < blame->lines + blame->line_count;
         line++) {
        print_place(stream, style, "", &line->place, change_of(line, &text));
        print_place(stream, style, "  in ", &line->helper, "");
        print_place(stream, style, "  called from ", &line->caller, "");
    }
    for (size_t i = 0; i < blame->edit_count; i++) {
        print_place(stream, style, "edited: ", &blame->edits[i], "");
    }
    fputs(style == WM_STYLE_PLAIN || blame->line_count + blame->edit_count == 0 ? "" : "\n",
          stream);
}

static void print_item(FILE *stream, wm_style style, const char *lead, const char *text) {
    if (text[0] != '\0') {
        fputs("  ", stream);
        wm_print_note(stream, style, "%s%s", lead, text);
    }
}

static bool was_told(wm_told *told, const wm_source_place *place) {
    uint64_t *times =
        wm_map_insert_number(&told->places, &told->arena, wm_hash_text(place->line, place->file));
    return (*times)++ > 0;
}

void wm_print_reasons(FILE *stream, wm_style style, const wm_judgement *judgement, bool name_card,
                      wm_told *told) {
    const wm_row *row = judgement->subject.row;
    const wm_cure *cure = cure_of(judgement);
    const bool blamed = judgement->blame != NULL && judgement->blame->line_count > 0;
    wm_error text;
    wm_error name;
    wm_error_set(&name, "%s, %s%s%s", wm_case_name(row).text, row->variant,
                 name_card ? ", on " : "", name_card ? judgement->subject.device->name : "");
    fputs(style == WM_STYLE_PLAIN ? "" : "- ", stream);
    if (judgement->verdict != WM_REGRESSED) {
        g_autofree char *line = judgement->why.count == 0 || judgement->remarkable
                                    ? wm_reasons_text(judgement)
                                    : wm_reasons_join(&judgement->why);
        wm_print_note(stream, style, "%s: %s", name.text, line);
        return;
    }
    bool news = !blamed;
    for (size_t i = 0; blamed && i < judgement->blame->line_count; i++) {
        news |= !was_told(told, &judgement->blame->lines[i].place);
    }
    if (!news) {
        const wm_blamed_line *first = judgement->blame->lines;
        wm_print_note(stream, style, "%s: %s:%u again, %s", name.text, first->place.file,
                      first->place.line, change_of(first, &text));
        return;
    }
    wm_print_note(stream, style, "%s:", name.text);
    if (judgement->blame != NULL) {
        print_blame(stream, style, judgement->blame);
    }
    print_item(stream, style, "Try: ", cure == NULL ? "" : wm_cure_text(cure, &text));
    for (size_t i = 0; i < judgement->why.count; i++) {
        print_item(stream, style, "", judgement->why.items[i]);
    }
    g_autofree char *asides = wm_reasons_join(&judgement->asides);
    print_item(stream, style, "also ", blamed ? "" : asides);
}

static json_t *place_to_json(const wm_source_place *place) {
    return place->file == NULL
               ? json_null()
               : json_pack("{sosIso}", "file", wm_json_text(place->file), "line",
                           (json_int_t)place->line, "text", wm_json_text(place->text));
}

void wm_reasons_put(json_t **object, const wm_judgement *judgement) {
    const wm_cure *cure = cure_of(judgement);
    json_t *lines = json_array();
    wm_error text;
    for (size_t i = 0; judgement->blame != NULL && i < judgement->blame->line_count; i++) {
        const wm_blamed_line *line = &judgement->blame->lines[i];
        json_t *entry = place_to_json(&line->place);
        wm_json_put(&entry, "change",
                    json_string(wm_text_expense(line->expense, &line->base, &line->now).text));
        wm_json_put(&entry, "share", wm_json_number(line->share));
        wm_json_put(&entry, "helper", place_to_json(&line->helper));
        wm_json_put(&entry, "caller", place_to_json(&line->caller));
        wm_json_add(&lines, entry);
    }
    wm_json_put(object, "lines", lines);
    wm_json_put(object, "advice", wm_json_text(cure == NULL ? NULL : wm_cure_text(cure, &text)));
}

/* A property must also hide the characters that end it. */
static void write_escaped(FILE *stream, const char *text, bool property) {
    while (*text != '\0') {
        const size_t length = strcspn(text, property ? "%\r\n:," : "%\r\n");
        g_autofree char *piece = g_strndup(text, length);
        wm_write_plain(stream, piece);
        text += length;
        if (*text != '\0') {
            fprintf(stream, "%%%02X", (unsigned)*text++);
        }
    }
}

/* GitHub wants the path from the repository's root. */
static const char *path_in_repository(const char *folder, const char *file, wm_error *path) {
    size_t length = folder == NULL ? 0 : strlen(folder);
    for (; length > 0 && strncmp(file, "../", 3) == 0; file += 3) {
        const char *slash = memrchr(folder, '/', length - 1);
        length = slash == NULL ? 0 : (size_t)(slash - folder) + 1;
    }
    wm_error_set(path, "%.*s%s", file[0] == '/' ? 0 : (int)length, length == 0 ? "" : folder, file);
    return path->text;
}

static void annotate(FILE *stream, const char *level, const char *path, uint32_t line,
                     const char *title, const char *message) {
    fprintf(stream, "::%s ", level);
    if (path != NULL) {
        fputs("file=", stream);
        write_escaped(stream, path, true);
        fprintf(stream, ",line=%u,", line);
    }
    fputs("title=", stream);
    write_escaped(stream, title, true);
    fputs("::", stream);
    write_escaped(stream, message, false);
    fputc('\n', stream);
}

void wm_print_annotation(FILE *stream, const char *level, const char *title, const char *message) {
    annotate(stream, level, NULL, 0, title, message);
}

void wm_print_annotations(FILE *stream, const wm_comparison *comparison,
                          const wm_judgement *judgement, wm_told *told) {
    const wm_row *row = judgement->subject.row;
    const wm_blame *blame = judgement->blame;
    const wm_cure *cure = cure_of(judgement);
    const bool fails = wm_judgement_fails(comparison, judgement);
    const size_t count = blame == NULL ? 0 : blame->line_count;
    g_autofree char *why = wm_reasons_join(&judgement->why);
    wm_error title;
    wm_error advice;
    wm_error text;
    wm_error_set(&title, "%s, %s: %s", wm_case_name(row).text, row->variant,
                 judgement->verdict > WM_NOT_RUN ? "not checked"
                                                 : wm_verdict_names[judgement->verdict]);
    for (size_t i = 0; i < count; i++) {
        const wm_source_place *place = &blame->lines[i].place;
        if (was_told(told, place)) {
            continue;
        }
        const bool advised = cure != NULL && i == 0;
        g_autofree char *message =
            g_strdup_printf("%s\n%s%s%s", change_of(&blame->lines[i], &text), why,
                            advised ? "\nTry: " : "", advised ? wm_cure_text(cure, &advice) : "");
        annotate(
            stream, i == 0 ? "error" : "warning",
            path_in_repository(judgement->now.items[0].results->subject.folder, place->file, &text),
            place->line, title.text, message);
    }
    if (count == 0 && (fails || judgement->unchecked.count > 0)) {
        wm_print_annotation(stream,
                            fails                            ? "error"
                            : judgement->gap == WM_GAP_NAMED ? "notice"
                                                             : "warning",
                            title.text, why);
    }
}
