/* What a question or an RPC method is called, and what it takes. Validation and api_info both read this. */
#pragma once

typedef enum {
    PARAM_TEXT,
    PARAM_NUMBER,
    PARAM_FLAG,
    PARAM_TEXTS,
    PARAM_NUMBERS,
    PARAM_MAP,
    PARAM_DATA, /* a file's content: text or bytes of any size, to be read with value_as_bytes() */
} ParamType;

typedef struct {
    const char *name;
    ParamType type;
} Param;

typedef struct {
    const char *name;
    const char *summary;
    Param params[5];   /* positional and required; ends at the first without a name */
    Param options[16]; /* likewise */
} Signature;

/* clang-format off */
#define WORLD_PARAM {"world", PARAM_TEXT}
#define CLASS_PARAM {"class", PARAM_TEXT}
#define PAGING_OPTIONS {"offset", PARAM_NUMBER}, {"limit", PARAM_NUMBER}
/* clang-format on */
