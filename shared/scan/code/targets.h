/* Says which target an address in the image stands for. A target is added to the facts when it is first met. */
#pragma once

#include "reader.h"

/* Runs a stub of __objc_stubs up to its jump, and gives what it loaded. */
typedef Place StubDecoder(void *context, uint64_t address);

/* Call it before the others, once the functions are found. */
void targets_prepare(CodeReader *reader);
/* 0 for no name. The name must last as long as the image. */
TargetId targets_named(CodeReader *reader, TargetKind kind, const char *name);
/* What an undefined symbol stands for. In an object file, _objc_msgSend$total is the stub that sends `total`. */
Place targets_of_symbol(CodeReader *reader, const char *symbol);
/* `decode` may be NULL, and then a stub stands for nothing. */
Place targets_look_up(CodeReader *reader, uint64_t address, StubDecoder *decode, void *context);
/* Makes an address stand for something: for the imports of an object file, which have no address of their own. */
void targets_define(CodeReader *reader, uint64_t address, Place place);
/* As image_pointer(), but code can compute any address: where the file has no bytes, the pointer is null. */
Pointer targets_pointer_at(const CodeReader *reader, uint64_t address);
/* Adds what the image refers to where no function was seen to. */
void targets_add_unplaced(CodeReader *reader);

/* The same as targets_look_up(), and much faster for an address that was asked about lately. */
static inline Place targets_at(CodeReader *reader, uint64_t address, StubDecoder *decode, void *context)
{
    RecentPlace *recent = &reader->recent[address / 4 % RECENT_PLACES];
    if (recent->address == address)
        return recent->place;
    Place place = targets_look_up(reader, address, decode, context);
    if (decode)
        *recent = (RecentPlace){address, place};
    return place;
}

static inline bool target_is_selector(const CodeReader *reader, TargetId target)
{
    return target && reader->notes.items[target - 1].is_selector;
}
