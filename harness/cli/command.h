/* A command: its options, each declared once, and what it does. */
#ifndef WM_CLI_COMMAND_H
#define WM_CLI_COMMAND_H

#include "base/self.h"

typedef struct {
    const char *name;  /* without its dashes; NULL ends a list */
    const char *value; /* what its value is called; NULL for a switch */
    const char *help;
} wm_option;

typedef struct {
    const char *name;
    const char *value;
} wm_given_option;

/* A command line, parsed. */
typedef struct {
    wm_arena arena;               /* for the command's own use too */
    const char *const *arguments; /* all of them, ending with NULL */
    const char **operands;
    size_t operand_count;
    const char **passed; /* to a program: what follows its sources and "--" */
    size_t passed_count;
    bool passes;     /* "--" follows its sources */
    bool of_program; /* the operands are its sources; with none, what is passed is a command */
    wm_given_option *options;
    size_t option_count;
    wm_exit exit_code; /* for a command that succeeds, yet has found something */
} wm_invocation;

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    size_t least_operands;
    size_t most_operands;
    bool takes_programs; /* in place of its operand */
    const char *summary;
    const wm_option *options;
    /* A failure is printed, and decides the exit code. */
    wm_status (*run)(wm_invocation *call, wm_error *error);
} wm_command;

#define COMMAND(name) extern const wm_command wm_##name##_command;
#include "cli/commands.def"

#include <stdio.h>
#undef COMMAND

/* Parses the arguments after the command's name. Sets *help, and checks no more, on --help. */
wm_status wm_command_parse(const wm_command *command, wm_invocation *call, bool *help,
                           wm_error *error);
void wm_command_print_help(const wm_command *command);

/* The last value given for an option, "" for a switch, or NULL if it was not given. */
const char *wm_option_text(const wm_invocation *call, const char *name);

/* Every value given for an option, in the invocation's arena. */
void wm_option_all(wm_invocation *call, const char *name, const char ***values, size_t *count);

/* These leave the result as it is if the option was not given. `choices` ends with NULL. */
wm_status wm_option_whole(const wm_invocation *call, const char *name, uint64_t least,
                          uint64_t most, uint64_t *value, wm_error *error);
wm_status wm_option_real(const wm_invocation *call, const char *name, double least, double most,
                         double *value, wm_error *error);
wm_status wm_option_choice(const wm_invocation *call, const char *name, const char *const *choices,
                           size_t *index, wm_error *error);

/* Prints a line that may hold users' text, without anything that a terminal would act on. */
void wm_say(FILE *stream, const char *format, ...) WM_PRINTF(2, 3);

#endif
