#include "compile/fatbin.h"

#include "base/limits.h"

#include <elf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define MAGIC "\x50\xed\x55\xba"

enum {
    KIND_PTX = 1,
    KIND_ELF = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SPECIFIC = 0x100000 /* as for sm_90a */
};

typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_bytes;
    uint64_t bytes;
} fatbin_header;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t compressed_bytes;
    uint32_t unused[2];
    uint32_t arch;
    uint32_t name[2];
    uint64_t flags;
    uint64_t unused_too;
    uint64_t plain_bytes;
} fatbin_entry;

uint64_t wm_fatbin_bytes(const void *binary) {
    fatbin_header header;
    if (binary == NULL || strncmp(binary, MAGIC, strlen(MAGIC)) != 0) {
        return 0;
    }
    memcpy(&header, binary, sizeof header);
    return header.header_bytes + header.bytes;
}

/* What is specific to an architecture is the best for that one, and of no use to another. */
static uint32_t merit_of(const fatbin_entry *entry, uint32_t arch) {
    return !(entry->flags & FLAG_SPECIFIC) ? entry->arch : entry->arch == arch ? arch + 1 : 0;
}

/* The content of the latest entry of a kind, up to an architecture; or NULL. */
static const char *find_entry(const char *image, uint64_t bytes, uint16_t kind, uint32_t arch,
                              fatbin_entry *best) {
    const char *content = NULL;
    fatbin_entry entry;
    for (uint64_t at = sizeof(fatbin_header); at + sizeof entry <= bytes;
         at += entry.header_bytes + entry.bytes) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.header_bytes < sizeof entry ||
            wm_size_sum(entry.header_bytes, entry.bytes) > bytes - at) {
            break;
        }
        if (entry.kind == kind && entry.arch <= arch &&
            (content == NULL || merit_of(&entry, arch) > merit_of(best, arch))) {
            *best = entry;
            content = image + at + entry.header_bytes;
        }
    }
    return content;
}

wm_cubin wm_cubin_of(const void *binary, uint32_t arch) {
    fatbin_entry entry;
    const char *content = find_entry(binary, wm_fatbin_bytes(binary), KIND_ELF, arch, &entry);
    return content != NULL && entry.arch == arch ? (wm_cubin){content, entry.bytes} : (wm_cubin){0};
}

static bool unpack(const fatbin_entry *entry, const char *content, char *text, uint64_t bytes) {
    const uint64_t packed = wm_min(wm_min(entry->compressed_bytes, entry->bytes), INT32_MAX);
    if (entry->flags & FLAG_ZSTD) {
        return !ZSTD_isError(ZSTD_decompress(text, bytes, content, packed));
    }
    if (entry->flags & FLAG_LZ4) {
        return LZ4_decompress_safe(content, text, (int)packed, (int)bytes) >= 0;
    }
    memcpy(text, content, bytes);
    return true;
}

wm_status wm_fatbin_ptx(wm_arena *arena, const char *image, uint64_t bytes, uint32_t arch,
                        const char **ptx, wm_error *error) {
    fatbin_entry entry = {.bytes = bytes};
    const char *content = strncmp(image, MAGIC, strlen(MAGIC)) == 0
                              ? find_entry(image, bytes, KIND_PTX, arch, &entry)
                          : strncmp(image, ELFMAG, SELFMAG) == 0 ? NULL
                                                                 : image;
    char *text = NULL;
    *ptx = NULL;
    if (content == NULL) {
        return WM_OK;
    }
    const uint64_t size = entry.flags & (FLAG_LZ4 | FLAG_ZSTD) ? entry.plain_bytes : entry.bytes;
    if (size > WM_LIMIT_TEXT_BYTES) {
        return WM_FAIL(error, WM_BAD_INPUT, "a source gives more PTX than the limit of %d MiB",
                       (int)(WM_LIMIT_TEXT_BYTES / WM_MIB));
    }
    WM_NEW(arena, text, size + 1, error);
    *ptx = text;
    return unpack(&entry, content, text, size)
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "its compressed PTX is damaged");
}
