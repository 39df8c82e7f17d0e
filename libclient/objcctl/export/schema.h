/*
 * The tables of `objcctl export`, which are the same in SQLite and in JSON Lines. docs/export.md says what each column
 * means. Users' queries depend on them: add tables and columns, and never rename or drop one.
 */
#pragma once

#include "value.h"

typedef enum {
    TABLE_INPUTS,
    TABLE_IMAGES,
    TABLE_LIBRARIES,
    TABLE_CLASSES,
    TABLE_CATEGORIES,
    TABLE_METHODS,
    TABLE_PROPERTIES,
    TABLE_IVARS,
    TABLE_ADOPTIONS,
    TABLE_LOADS,
    TABLE_REFS,
    TABLE_FINDINGS,
    TABLE_COUNT
} TableId;

enum { MOST_COLUMNS = 16 };

/* SQLite has no type for truth, and stores 0 or 1. */
typedef enum { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_TRUTH } ColumnType;

typedef struct {
    const char *name;
    ColumnType type;
} ExportColumn;

typedef struct {
    const char *name;
    ExportColumn columns[MOST_COLUMNS + 1]; /* ends at the first without a name */
    bool is_indexed;                        /* by its column `name` */
} ExportTable;

extern const ExportTable EXPORT_TABLES[TABLE_COUNT];
