#include "run/workers/worker.h"

#include "base/child.h"
#include "result/write.h"

#include <glib.h>
#include <string.h>

static void tell(void *context, const char *progress) {
    wm_heartbeat *heartbeat = context;
    g_strlcpy(heartbeat->progress[!heartbeat->current], progress, sizeof heartbeat->progress[0]);
    heartbeat->current = !heartbeat->current;
}

static void beat(void *context, int32_t row) {
    wm_heartbeat *heartbeat = context;
    tell(context, row == WM_SAMPLING ? "at the GPU's size" : "");
    heartbeat->row = row;
    heartbeat->steps++;
}

wm_status wm_rows_to_lines(wm_arena *arena, const wm_case_rows *rows, char **lines,
                           wm_error *error) {
    const char **texts = wm_arena_claim(arena, rows->count, sizeof *texts);
    size_t size = 1;
    for (size_t i = 0; i < rows->count; i++) {
        WM_NEED(texts[i] = wm_json_line(arena, wm_row_to_json(&rows->items[i])), error);
        size += strlen(texts[i]) + 1;
    }
    WM_NEW(arena, *lines, size, error);
    char *next = *lines;
    for (size_t i = 0; i < rows->count; i++) {
        next = stpcpy(stpcpy(next, texts[i]), "\n");
    }
    return WM_OK;
}

static wm_status run_request(const wm_worker *worker, wm_device *device, const wm_request *request,
                             wm_arena *arena, char **lines, wm_error *error) {
    wm_case_options options = worker->options;
    options.exclusions = request->exclusions;
    options.unsampled = request->unsampled;
    options.begin_step = beat;
    options.tell = tell;
    options.context = worker->heartbeat;
    wm_case_rows *rows = wm_arena_claim(arena, 1, sizeof *rows);
    WM_TRY(wm_case_run(device, &worker->jobs->items[request->job], &options, arena, rows, error));
    return wm_rows_to_lines(arena, rows, lines, error);
}

void wm_worker_serve(void *context, int channel) {
    const wm_worker *worker = context;
    wm_device *device = NULL;
    wm_reply reply = {0};
    reply.status = wm_device_open(worker->device, &device, &reply.error);
    reply.opened = reply.status == WM_OK;
    for (bool serving = true; serving;) {
        wm_arena arena = {0};
        wm_bytes message;
        char *lines = NULL;
        serving = wm_channel_receive(channel, &arena, &message);
        if (serving && reply.opened) {
            reply.device = device->info;
            reply.status = run_request(worker, device, (const wm_request *)(void *)message.data,
                                       &arena, &lines, &reply.error);
        }
        fflush(stdout);
        serving = serving && wm_channel_send(channel, &reply, sizeof reply) && lines != NULL &&
                  wm_channel_send(channel, lines, strlen(lines));
        wm_arena_free(&arena);
    }
    wm_device_close(device);
}
