#include "tests/support/scenario.h"

#include "tests/support/runs.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static const char helpers[] =
    "exec 2>&1 </dev/null; export GIT_CONFIG_GLOBAL=/dev/null STANDIN=${W%/*}/tests/standin\n"
    "run() { \"$W\" run --device emu:h100 --out out.json \"$@\"; }\n"
    "gate() { \"$W\" gate --device emu:h100 --base HEAD \"$@\"; }\n"
    "commit() { git init -q; git add -A; git -c user.name=t -c user.email=t@example.invalid commit "
    "-qm t; }\n";

static void find(const char *folder, glob_t *found) {
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/*.txt", folder);
    glob(pattern, GLOB_NOCHECK, NULL, found);
}

size_t test_count_scenarios(const char *folder) {
    glob_t found;
    find(folder, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Writes the files, and leaves the text before them. */
static void write_files(char *text) {
    for (char *header = strstr(text, "\n-- "); header != NULL;) {
        char *name = header + strlen("\n-- ");
        char *end = strstr(name, " --\n");
        ck_assert_ptr_nonnull(end);
        *header = *end = '\0';
        const char *body = end + strlen(" --\n");
        header = strstr(body, "\n-- ");
        test_write(name, header == NULL ? body : test_format("%.*s\n", (int)(header - body), body));
    }
}

/* `step` is a command's line, and those up to the next. */
static void play(const char *path, char *step) {
    const char *command = strsep(&step, "\n");
    const wm_process_result result = test_script(test_format("%s%s", helpers, command));
    const char *printed = result.output.data;
    long exit_code = 0;
    for (const char *line = NULL; (line = strsep(&step, "\n")) != NULL;) {
        if (strncmp(line, "? ", 2) == 0) {
            exit_code = strtol(line + 2, NULL, 10);
        } else if (strncmp(line, "> ", 2) == 0 || strncmp(line, "! ", 2) == 0) {
            ck_assert_msg((strstr(printed, line + 2) != NULL) == (line[0] == '>'),
                          "%s: $ %s\nnot so: %s\n%.2500s", path, command, line, printed);
        }
    }
    ck_assert_msg(result.exit_code == exit_code, "%s: $ %s\nexit code %d, not %ld\n%.2500s", path,
                  command, result.exit_code, exit_code, printed);
}

void test_play_scenario(const char *folder, size_t index) {
    glob_t found;
    find(folder, &found);
    const char *path = test_format("%s", found.gl_pathv[index]);
    globfree(&found);
    char *text = test_read(path).data;
    write_files(text);
    char *step = strstr(text, "\n$ ");
    ck_assert_msg(step != NULL, "%s has no command", path);
    while (step != NULL) {
        char *command = step + strlen("\n$ ");
        step = strstr(command, "\n$ ");
        if (step != NULL) {
            *step = '\0';
        }
        play(path, command);
    }
}
