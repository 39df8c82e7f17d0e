/*
 * Follows what a function's registers hold, and records its references. A decoder calls it for each instruction that
 * matters, in address order. No branch is followed: compilers load a selector close to where they use it, so one pass
 * sees nearly everything, and takes a few nanoseconds an instruction.
 */
#pragma once

#include "targets.h"

/* What a register or a stack slot is known to hold. Zeroed, it is unknown. */
typedef struct {
    uint64_t address; /* that later instructions may add to or load from */
    TargetId target;  /* the target itself, or the address of its slot */
} Held;

#define HELD_UNKNOWN ((Held){0})

enum { MOST_REGISTERS = 32, MOST_ARGUMENTS = 8, STACK_SLOTS = 256 };

typedef struct Tracker Tracker;

/* What the tracker must know of an instruction set. Registers have the numbers that its instructions give them. */
typedef struct {
    void (*decode)(Tracker *tracker, Code code);
    /*
     * For brief references; may be NULL. A function that loads no selector needs no register followed, so this reports
     * only its calls. It gives up and returns false where the function must be decoded after all.
     */
    bool (*skim)(Tracker *tracker, Code code);
    uint8_t arguments[MOST_ARGUMENTS];
    uint8_t argument_count;
    uint8_t result;
    uint32_t scratch; /* a bit for each register that a call may change */
} Architecture;

extern const Architecture ARCHITECTURE_ARM64;
extern const Architecture ARCHITECTURE_X86_64;

typedef struct {
    uint64_t key; /* the function, the base register and the offset */
    Held held;
} StackSlot;

struct Tracker {
    CodeReader *reader;
    const Architecture *architecture;
    const Map *relocations;         /* NULL in a linked image */
    CodeFunction *function;         /* NULL while a stub is decoded */
    bool done;                      /* the stub has made its jump, so the decoder must stop */
    Held registers[MOST_REGISTERS]; /* written by tracker_set() */
    uint32_t with_targets; /* a bit for each register that may hold one. Few do, and a call looks only at those */
    StackSlot *stack;      /* STACK_SLOTS of them, in which one slot can displace another */
};

void tracker_read_function(Tracker *tracker, CodeFunction *function);

static inline void tracker_set(Tracker *tracker, unsigned number, Held held)
{
    tracker->registers[number] = held;
    tracker->with_targets |= (uint32_t)(held.target != 0) << number;
}

/* The address that a relocation puts in the blank at `blank`, or else `address`. */
static inline uint64_t tracker_relocate(const Tracker *tracker, uint64_t blank, uint64_t address)
{
    if (!tracker->relocations)
        return address;
    return map_get_number(tracker->relocations, blank).number ?: address;
}

/* The function has computed this address, or has loaded from it. Each records a reference, if it is a target's. */
Held tracker_take_address(Tracker *tracker, uint64_t address);
Held tracker_load(Tracker *tracker, uint64_t address);

/* Unoptimized code keeps everything on the stack. A slot is known by the register and the offset that reach it. */
void tracker_spill(Tracker *tracker, unsigned base, uint64_t offset, Held held);
Held tracker_reload(const Tracker *tracker, unsigned base, uint64_t offset);
/* A write to any other memory. */
void tracker_store(Tracker *tracker, Held held);

/* A call or a jump to this address. A jump that stays in the function is passed over. */
void tracker_call_address(Tracker *tracker, uint64_t address);
void tracker_jump(Tracker *tracker, uint64_t address);
/* A call or a jump through a pointer. */
void tracker_call(Tracker *tracker, Held callee);
/* A call or a jump in a function that is skimmed. Returns false if the callee makes a selector. */
bool tracker_skim_call(Tracker *tracker, uint64_t address);
