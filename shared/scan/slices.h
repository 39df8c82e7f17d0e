/* The wrappers around thin Mach-O files: a fat file's slices, and a static archive's members. */
#pragma once

#include "pack_image.h"
#include "view.h"

typedef struct {
    const char *arch;
    PackKind kind; /* PACK_KIND_OBJECTS for a static archive */
    uint64_t offset, size;
} Slice;

typedef VEC(Slice) Slices;

/* At least one; a file that is not fat is its own slice. `name` is for messages. */
int slices_read(Arena *arena, const char *name, Bytes content, Slices *slices, Error *error);
/* The slice of this architecture, else one that can share a process with it, else NULL. */
const Slice *slices_find(const Slices *slices, const char *arch);
/* For messages: "x86_64, arm64". */
const char *slices_list_archs(Arena *arena, const Slices *slices);

typedef struct {
    const char *name;
    View content;
} ArchiveMember;

typedef VEC(ArchiveMember) ArchiveMembers;

/* The Mach-O members, in order. One that holds code in another form is refused, and others are passed over. */
ArchiveMembers slices_archive_members(Arena *arena, const View *archive, uint32_t at_most);
