/* Cuts PTX into tokens. */
#ifndef WM_PTX_PARSE_LEXER_H
#define WM_PTX_PARSE_LEXER_H

#include <stdint.h>

typedef enum {
    WM_TOKEN_END,
    WM_TOKEN_WORD,      /* a name, or a mnemonic with its dots */
    WM_TOKEN_DIRECTIVE, /* one word that starts with a dot */
    WM_TOKEN_NUMBER,
    WM_TOKEN_STRING, /* with its quotes */
    WM_TOKEN_MARK    /* any other single character */
} wm_token_kind;

typedef struct {
    wm_token_kind kind;
    const char *text;
    uint32_t length;
    uint32_t line;
} wm_token;

/* The token after `previous`. The first follows {.text = source, .line = 1}. */
wm_token wm_token_after(wm_token previous);

#endif
