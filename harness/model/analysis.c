#include "model/analysis.h"

#include "base/hash.h"
#include "compile/disassemble.h"
#include "compile/toolkit.h"
#include "emu/emu.h"
#include "model/estimate.h"
#include "ptx/analysis/steering.h"

#include <string.h>

struct wm_known {
    wm_bytes listing; /* of a module */
    const char *failure;
    wm_analysis *analysis; /* of a kernel */
};

static wm_status make_listing(wm_arena *work, wm_cubin cubin, wm_bytes *listing, wm_error *error) {
    const char *program = NULL;
    char *text = NULL;
    const uint64_t key =
        wm_hash_bytes(wm_hash_text(WM_MODEL_VERSION, "listing"), cubin.data, cubin.size);
    WM_TRY(wm_disassembler_find(work, &program, error));
    if (!wm_toolkit_recall(work, key, "listing", listing)) {
        WM_TRY(wm_disassemble(work, program, cubin, &text, error));
        wm_listing_pack(work, text, listing);
        wm_toolkit_keep(work, key, "listing", listing->data, listing->size);
    }
    return WM_OK;
}

static struct wm_known list_module(wm_arena *arena, uint32_t arch, const void *binary) {
    const wm_cubin cubin = wm_cubin_of(binary, arch);
    wm_arena work = {0};
    wm_error cause;
    wm_bytes listing = {0};
    const wm_status status = cubin.size == 0
                                 ? WM_FAIL(&cause, WM_SKIPPED,
                                           "there is no machine code for sm_%u: it needs a ptxas "
                                           "that knows that architecture and this PTX",
                                           arch)
                                 : make_listing(&work, cubin, &listing, &cause);
    char *kept = status == WM_OK ? wm_arena_claim(arena, listing.size, 1)
                                 : wm_arena_format(arena, "%s", cause.text);
    if (status == WM_OK && listing.size > 0) {
        memcpy(kept, listing.data, listing.size);
    }
    wm_arena_free(&work);
    return status == WM_OK ? (struct wm_known){.listing = {kept, listing.size}}
                           : (struct wm_known){.failure = kept};
}

static wm_fusion fusion_of(const void *context, const wm_ptx_instruction *instruction) {
    const wm_analysis *analysis = context;
    const wm_code *code = &analysis->code;
    const wm_code_line *line = &code->lines[wm_code_line_of(code, instruction->ptx_line)];
    const bool plain = instruction->opcode == WM_PTX_LD || instruction->opcode == WM_PTX_ST;
    return (wm_fusion){plain ? line->width : 0, line->merged,
                       line->swaps && !WM_PTX_HAS(instruction, CAS),
                       analysis->steering[line - code->lines] == 0};
}

static wm_status find_steering(wm_arena *arena, const wm_kernel *kernel, wm_analysis *made,
                               wm_error *error) {
    const wm_ptx_module *module = &kernel->module->ptx;
    uint8_t **steering = NULL;
    WM_TRY(wm_ptx_find_steering(arena, module, &kernel->reach, &steering, error));
    WM_NEW(arena, made->steering, made->code.line_count, error);
    for (uint32_t f = 0; f < module->function_count; f++) {
        for (uint32_t i = 0;
             kernel->reach.functions[f] && i < module->functions[f].instruction_count; i++) {
            uint8_t *own = &made->steering[wm_code_line_of(
                &made->code, module->functions[f].instructions[i].ptx_line)];
            *own = steering[f][i] > *own ? steering[f][i] : *own;
        }
    }
    return WM_OK;
}

static wm_status analyse_kernel(wm_arena *arena, const wm_kernel *kernel, struct wm_known module,
                                wm_analysis *made, wm_error *error) {
    const wm_sass *instructions = NULL;
    const size_t count = wm_listing_find(module.listing, kernel->function->name, &instructions);
    if (count == 0) {
        made->failure =
            module.failure != NULL ? module.failure : "nvdisasm does not list the kernel";
        return WM_OK;
    }
    WM_TRY(wm_code_join(arena, &kernel->module->ptx, &kernel->reach, instructions, count,
                        &made->code, error));
    WM_NEW(arena, made->lines, made->code.line_count, error);
    for (uint32_t i = 0; i < kernel->module->ptx.variable_count; i++) {
        const wm_ptx_variable *variable = &kernel->module->ptx.variables[i];
        made->code.constant_bytes +=
            variable->space == WM_PTX_CONST && kernel->reach.variables[i] ? variable->bytes : 0;
    }
    WM_TRY(find_steering(arena, kernel, made, error));
    wm_emu_fuse(kernel->handle, fusion_of, made);
    return WM_OK;
}

static const struct wm_known *recall(const wm_analyses *analyses, const void *owner) {
    const uint64_t *place = wm_map_find_number(&analyses->places, (uintptr_t)owner);
    return place == NULL ? NULL : &analyses->known[*place - 1];
}

static void keep(wm_arena *arena, wm_analyses *analyses, const void *owner, struct wm_known known) {
    WM_PUSH(arena, analyses->known, analyses->count, known);
    uint64_t *place = wm_map_insert_number(&analyses->places, arena, (uintptr_t)owner);
    *place = analyses->count;
}

wm_status wm_analyse(wm_arena *arena, uint32_t arch, wm_analyses *analyses, const wm_kernel *kernel,
                     const wm_analysis **analysis, wm_error *error) {
    const struct wm_known *known = recall(analyses, kernel);
    if (known != NULL) {
        *analysis = known->analysis;
        return WM_OK;
    }
    known = recall(analyses, kernel->module);
    struct wm_known module = known != NULL ? *known : (struct wm_known){0};
    if (known == NULL) {
        module = list_module(arena, arch, kernel->module->assembly.binary);
        keep(arena, analyses, kernel->module, module);
    }
    wm_analysis *made = wm_arena_claim(arena, 1, sizeof *made);
    WM_TRY(analyse_kernel(arena, kernel, module, made, error));
    *analysis = made;
    keep(arena, analyses, kernel, (struct wm_known){.analysis = made});
    return WM_OK;
}
