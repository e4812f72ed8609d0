/* A struct's members as JSON. One table serves the writer, the readers and the schema's test. */
#ifndef WM_RESULT_MEMBERS_H
#define WM_RESULT_MEMBERS_H

#include "base/json.h"
#include "base/map.h"

#include <string.h>

/* Keeps equal contents once, for many files. Starts as {.arena = ...}, which must outlive them. */
typedef struct {
    wm_arena *arena;
    wm_map kept;
} wm_store;

/* With no pool, what is read lives in the arena and borrows the document's text. */
typedef struct {
    wm_arena *arena;
    wm_store *pool;
    wm_error *error;
} wm_reader;

/* By the field's C type. */
typedef enum {
    WM_MEMBER_END,
    WM_MEMBER_TEXT,    /* const char *; NULL if absent */
    WM_MEMBER_WORD,    /* the same; "" if absent */
    WM_MEMBER_FLAG,    /* bool */
    WM_MEMBER_INDEX,   /* uint32_t */
    WM_MEMBER_WHOLE,   /* uint64_t */
    WM_MEMBER_REAL,    /* double; NaN if absent */
    WM_MEMBER_AMOUNT,  /* the same; 0 if absent */
    WM_MEMBER_CHOICE,  /* an enum, by `names` */
    WM_MEMBER_RECORD,  /* a struct, whose members are `of` */
    WM_MEMBER_POINTER, /* to one `of`, or NULL */
    WM_MEMBER_LIST,    /* a pointer to some `of`, and then their number as a size_t */
    WM_MEMBER_NAMED,   /* the same as an object; each element starts with its name */
    WM_MEMBER_CUSTOM
} wm_member_kind;

typedef enum {
    WM_ALWAYS_WRITTEN,
    WM_IF_ANY, /* it is left out while it is absent, false or empty */
    WM_NEEDED  /* a file without it is refused */
} wm_presence;

typedef struct wm_member {
    const char *key; /* NULL if its members stand among its owner's */
    wm_member_kind kind;
    size_t offset;
    wm_presence presence;
    const struct wm_member *of;
    size_t size; /* of an element, or of what is pointed at */
    const char *const *names;
    json_t *(*write)(const void *field); /* in place of its kind's own way */
    wm_status (*read)(const wm_reader *reader, json_t *value, void *field);
} wm_member;

#define WM_MEMBER(type, field, key, kind, ...)                                                     \
    { key, WM_MEMBER_##kind, offsetof(type, field), __VA_ARGS__ }
/* An element that is one value, and a struct of members. */
#define WM_OF(type, kind, ...)                                                                     \
    .size = sizeof(type), .of = &(const wm_member) {                                               \
        NULL, WM_MEMBER_##kind, __VA_ARGS__                                                        \
    }
#define WM_OF_RECORD(type, members) WM_OF(type, RECORD, .of = (members))

/* A list of members ends with {0}. Returns a new object, or NULL when memory runs out. */
json_t *wm_members_write(const wm_member *members, const void *owner);

/* WM_BAD_INPUT names the member and the cause. */
wm_status wm_members_read(const wm_reader *reader, const wm_member *members, json_t *object,
                          void *owner);

/* `field` holds a pointer to so many bytes, which it makes the pool's if there is one. */
wm_status wm_reader_keep(const wm_reader *reader, void *field, size_t bytes);

static inline wm_status wm_reader_keep_text(const wm_reader *reader, const char **text) {
    return wm_reader_keep(reader, (void *)text, *text == NULL ? 0 : strlen(*text) + 1);
}

#endif
