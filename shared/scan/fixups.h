/* Turns each of the encodings that linkers have had for pointers into a MappedImage's plain addresses and imports. */
#pragma once

#include "image.h"

enum { CHAIN_ARM64E = 1 }; /* the pointer format of threaded binds too */

typedef struct {
    uint16_t format;
    uint32_t max_valid_pointer; /* of the 32-bit format */
    VEC(const Import *) imports;
} ChainRules;

/* LC_DYLD_INFO's bind and weak-bind opcodes. Rebases need no work: such a pointer holds its unslid address. */
void fixups_apply_opcodes(MappedImage *image, const MachO *macho);
/* What came before LC_DYLD_INFO, up to Mac OS X 10.5 and iOS 3.0. */
void fixups_apply_external_relocations(MappedImage *image, const MachO *macho);
/* LC_DYLD_CHAINED_FIXUPS, which took the opcodes' place from iOS 13.4 and macOS 12. */
void fixups_apply_chains(MappedImage *image, const MachO *macho);
/* The one chain that starts at this address. */
void fixups_apply_chain(MappedImage *image, const MachO *macho, const ChainRules *rules, uint64_t address);
/* Gives each object file of the image its addresses, and resolves the symbols between them as a linker would. */
void fixups_link_objects(MappedImage *image);

typedef struct {
    uint32_t offset; /* in its section */
    uint32_t symbol; /* an index into the symbols if it is external, else a section's number or 0 */
    uint32_t type, size;
    bool external, relative;
} Relocation;

/* The entry at byte `at` of a section's relocations. */
Relocation fixups_read_relocation(const MachO *object, const View *table, uint64_t at);
