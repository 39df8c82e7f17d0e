/* The columns of each table that `objcctl export` writes. Each starts with the input that its rows came from. */
#include "schema.h"

/* clang-format off */
#define TEXT(name) {#name, COLUMN_TEXT}
#define NUMBER(name) {#name, COLUMN_NUMBER}
#define TRUTH(name) {#name, COLUMN_TRUTH}

const ExportTable EXPORT_TABLES[TABLE_COUNT] = {
    [TABLE_INPUTS] = {"inputs", {TEXT(input), TEXT(name), TEXT(arch), TEXT(platform), TRUTH(has_refs), TEXT(error)}},
    [TABLE_IMAGES] = {"images", {TEXT(input), TEXT(name), TEXT(path), TEXT(process), TEXT(kind), TEXT(uuid),
                                 TEXT(install_name), TEXT(minimum_os), NUMBER(size), TRUTH(linked)}},
    [TABLE_LIBRARIES] = {"libraries", {TEXT(input), TEXT(image), TEXT(name), TEXT(found_as), TRUTH(weak),
                                       TRUTH(system)}},
    [TABLE_CLASSES] = {"classes", {TEXT(input), TEXT(image), TEXT(name), TEXT(display_name), TEXT(superclass),
                                   TEXT(member), TRUTH(swift), TRUTH(duplicate)},
                       .is_indexed = true},
    [TABLE_CATEGORIES] = {"categories", {TEXT(input), TEXT(image), TEXT(name), TEXT(class), TEXT(member)}},
    [TABLE_METHODS] = {"methods", {TEXT(input), TEXT(image), TEXT(name), TEXT(side), TEXT(class), TEXT(category),
                                   TEXT(types), NUMBER(address), NUMBER(size), TRUTH(shadowed)},
                       .is_indexed = true},
    [TABLE_PROPERTIES] = {"properties", {TEXT(input), TEXT(image), TEXT(name), TEXT(side), TEXT(class), TEXT(category),
                                         TEXT(attributes)}},
    [TABLE_IVARS] = {"ivars", {TEXT(input), TEXT(image), TEXT(name), TEXT(class), TEXT(type), NUMBER(size)}},
    [TABLE_ADOPTIONS] = {"adoptions", {TEXT(input), TEXT(image), TEXT(protocol), TEXT(class), TEXT(category)}},
    [TABLE_LOADS] = {"loads", {TEXT(input), TEXT(image), TEXT(name), TEXT(kind), TEXT(process), NUMBER(position),
                               NUMBER(address)}},
    [TABLE_REFS] = {"refs", {TEXT(input), TEXT(image), TEXT(name), TEXT(kind), TEXT(function), NUMBER(address)},
                    .is_indexed = true},
    [TABLE_FINDINGS] = {"findings", {TEXT(input), TEXT(image), TEXT(rule), TEXT(level), TEXT(subject), TEXT(message),
                                     TEXT(winner), TEXT(why), TEXT(fix)}},
};
/* clang-format on */
