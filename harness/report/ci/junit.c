#include "report/ci/junit.h"

#include "report/text/text.h"

void wm_junit_begin(FILE *stream, const char *name, size_t tests, size_t failures, size_t skipped) {
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            name, tests, failures, skipped);
}

void wm_junit_case(FILE *stream, const wm_row *row, const wm_result_device *device,
                   wm_junit_outcome outcome, const char *type, const char *message) {
    wm_error name = {"comparable"};
    if (row != NULL) {
        wm_error_set(&name, "%s [%s] on %s %s", row->variant, wm_params_format(&row->params).text,
                     device->kind, device->name);
    }
    fputs("<testcase classname=\"", stream);
    wm_write_markup(stream, row == NULL ? "warpmark" : row->workload);
    fputs("\" name=\"", stream);
    wm_write_markup(stream, name.text);
    if (row != NULL && row->time.round_count > 0 && !device->stand_in) {
        fprintf(stream, "\" time=\"%.9f", row->time.summary.median.value);
    }
    fputs("\">", stream);
    if (outcome != WM_JUNIT_PASSED) {
        const char *element = outcome == WM_JUNIT_FAILURE ? "failure" : "skipped";
        fprintf(stream,
                outcome == WM_JUNIT_FAILURE ? "<%s type=\"%s\" message=\"" : "<%s message=\"%s: ",
                element, type);
        wm_write_markup(stream, message == NULL ? "" : message);
        /* GitLab shows only the text. */
        fputs("\">", stream);
        wm_write_markup(stream, message == NULL ? "" : message);
        fprintf(stream, "</%s>", element);
    }
    fputs("</testcase>\n", stream);
}

void wm_junit_end(FILE *stream) {
    fputs("</testsuite>\n</testsuites>\n", stream);
}
