/*
 * What an image's protocols declare. The loader needs only their names and parents, so the rest is a fact (fact.h).
 *
 * An image has its own copy of each protocol that it adopts or names, the system's too, and of all their parents. An
 * image with no protocol does not carry this fact.
 */
#pragma once

#include "fact.h"

enum { PROTOCOL_MEMBER_CLASS_SIDE = 1, PROTOCOL_MEMBER_OPTIONAL = 2 /* set on methods only */ };

/* A method or a property. */
typedef struct {
    PackString name;
    PackString types; /* a property's attributes; a method's extended encoding if the file has it, else its plain one */
    uint32_t flags;
} ProtocolMember;

typedef struct {
    PackString name;
    PackRange parents, methods, properties;
} ProtocolDeclaration;

typedef struct {
    PackStrings strings;
    VEC(ProtocolDeclaration) protocols; /* in the order of the file, and each name once */
    VEC(PackString) parents;
    VEC(ProtocolMember) methods;
    VEC(ProtocolMember) properties;
} ProtocolFact;

extern const FactKind FACT_PROTOCOLS;

static inline const char *protocol_text(const ProtocolFact *fact, PackString string)
{
    return pack_strings_at(&fact->strings, string);
}

/* 0 for the instance side and 1 for the class side, as everywhere. */
static inline int protocol_member_side(const ProtocolMember *member)
{
    return member->flags & PROTOCOL_MEMBER_CLASS_SIDE ? 1 : 0;
}
