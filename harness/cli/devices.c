/* warpmark devices */
#include "cli/common.h"
#include "report/text/table.h"
#include "report/text/text.h"

#include "device/describe.h"

static const char *or_unknown(const char *text) {
    return text[0] == '\0' ? "unknown" : text;
}

static void print_gpu(const wm_device_info *gpu) {
    const wm_card *card = &gpu->card;
    printf("  %s  %s\n", gpu->id, card->name);
    printf("    compute capability %u.%u, %u SMs, %s of memory, %s of L2, peak %.0f GB/s\n",
           card->arch / 10, card->arch % 10, card->sms,
           wm_text_bytes((double)card->memory_bytes).text,
           wm_text_bytes((double)card->l2_bytes).text, card->peak_bandwidth / 1e9);
    printf("    %s at PCI %s\n", gpu->uuid, gpu->pci);
    printf("    driver %s for CUDA %u.%u; local CPUs %s; NUMA node %s\n", or_unknown(gpu->driver),
           gpu->cuda_version / 1000, gpu->cuda_version % 1000 / 10, or_unknown(gpu->cpus),
           or_unknown(gpu->numa_nodes));
}

static wm_status print_text(const wm_gpus *gpus, wm_error *error) {
    puts("GPUs");
    for (size_t i = 0; i < gpus->count; i++) {
        print_gpu(&gpus->items[i]);
    }
    if (gpus->count == 0) {
        printf("  none is usable: %s\n", gpus->why_none.text);
    }
    puts("\nEmulated cards (counts and estimates, no times)");
    wm_table table = {0};
    WM_TABLE_ROW(&table, "device", "capability", "SMs", "memory", "L2", "shared/SM", "peak GB/s");
    for (size_t i = 0; i < wm_card_count(); i++) {
        const wm_card *card = wm_card_at(i);
        wm_table_cell(&table, "emu:%s", card->name);
        wm_table_cell(&table, "%u.%u", card->arch / 10, card->arch % 10);
        wm_table_cell(&table, "%u", card->sms);
        wm_table_cell(&table, "%s", wm_text_bytes((double)card->memory_bytes).text);
        wm_table_cell(&table, "%s", wm_text_bytes((double)card->l2_bytes).text);
        wm_table_cell(&table, "%s", wm_text_bytes(card->shared_bytes).text);
        wm_table_cell(&table, "%.0f", card->peak_bandwidth / 1e9);
    }
    WM_TRY(wm_table_print(&table, stdout, WM_STYLE_PLAIN, error));
    const wm_device_info host = wm_host_device_info();
    printf("\nHost (times the C references)\n  host  %s, %u threads\n", host.card.name,
           host.threads);
    return WM_OK;
}

static wm_status print_json(wm_arena *arena, const wm_gpus *gpus, wm_error *error) {
    wm_device_info *all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < gpus->count + wm_card_count(); i++) {
        WM_PUSH(arena, all, count,
                i < gpus->count ? gpus->items[i] : wm_emu_device_info(wm_card_at(i - gpus->count)));
    }
    WM_PUSH(arena, all, count, wm_host_device_info());
    return wm_cli_print_json(json_pack("{soso}", "devices", wm_devices_to_json(all, count),
                                       "no_gpu_reason",
                                       wm_json_text(gpus->count == 0 ? gpus->why_none.text : NULL)),
                             error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_gpus *gpus = wm_arena_claim(&call->arena, 1, sizeof *gpus);
    wm_cli_check_topology();
    WM_TRY(wm_discover_gpus(gpus, error));
    return wm_option_text(call, "json") != NULL ? print_json(&call->arena, gpus, error)
                                                : print_text(gpus, error);
}

const wm_command wm_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "list the GPUs with their topology, the emulated cards and the host",
    .options = (const wm_option[]){{"json", NULL, "print JSON"}, {0}},
    .run = run,
};
