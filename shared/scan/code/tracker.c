/* Turns what the decoders report into a function's references, and tells a selector that is sent from an argument. */
#include "tracker.h"

#include "bounds.h"

enum { MOST_STUB_BYTES = 48, CFSTRING_TEXT_FIELD = 2, ARGUMENT_COST = 8 };

static inline void refer(Tracker *tracker, TargetId target, uint32_t use)
{
    if (!target || !tracker->function)
        return;
    CodeReader *reader = tracker->reader;
    __auto_type references = &reader->facts.references;
    TargetNotes *notes = &reader->notes.items[target - 1];
    if (notes->is_left_out)
        return;
    if (notes->latest_reference <= tracker->function->references.first) {
        VEC_PUSH(reader->arena, references, (target - 1) << USE_BITS);
        notes->latest_reference = references->count;
    }
    references->items[notes->latest_reference - 1] |= use;
}

/* A stub is decoded as any code is, by a tracker of its own that records nothing and stops at the jump. */
static Place decode_stub(void *context, uint64_t address)
{
    const Tracker *caller = context;
    const Architecture *architecture = caller->architecture;
    CodeReader *reader = caller->reader;
    Tracker stub = {reader, architecture, .stack = caller->stack};
    guard_spend(reader->image->guard, MOST_STUB_BYTES);
    architecture->decode(&stub, code_at(reader->image, address, MOST_STUB_BYTES));

    TargetId selector = stub.registers[architecture->arguments[1]].target;
    if (!target_is_selector(reader, selector))
        return (Place){0};
    return (Place){selector, stub.registers[architecture->arguments[0]].target};
}

static Place place_at(Tracker *tracker, uint64_t address)
{
    return targets_at(tracker->reader, address, tracker->function ? decode_stub : NULL, tracker);
}

Held tracker_take_address(Tracker *tracker, uint64_t address)
{
    TargetId target = place_at(tracker, address).target;
    refer(tracker, target, 0);
    return (Held){address, target};
}

Held tracker_load(Tracker *tracker, uint64_t address)
{
    return (Held){.target = tracker_take_address(tracker, address).target};
}

/* With the function in the key, what earlier functions left on the stack needs no clearing. */
static uint64_t stack_key(const Tracker *tracker, unsigned base, uint64_t offset)
{
    uint64_t function = tracker->function ? (uint64_t)(tracker->function - tracker->reader->facts.functions.items) : 0;
    return (function + 1) << 32 | base << 24 | (offset & 0xffffff);
}

static StackSlot *stack_slot(const Tracker *tracker, uint64_t offset)
{
    return &tracker->stack[offset / sizeof(uint64_t) % STACK_SLOTS];
}

void tracker_store(Tracker *tracker, Held held)
{
    if (target_is_selector(tracker->reader, held.target))
        refer(tracker, held.target, USE_STORED);
}

void tracker_spill(Tracker *tracker, unsigned base, uint64_t offset, Held held)
{
    *stack_slot(tracker, offset) = (StackSlot){stack_key(tracker, base, offset), held};
    tracker_store(tracker, held);
}

Held tracker_reload(const Tracker *tracker, unsigned base, uint64_t offset)
{
    const StackSlot *slot = stack_slot(tracker, offset);
    return slot->key == stack_key(tracker, base, offset) ? slot->held : HELD_UNKNOWN;
}

static Held argument(const Tracker *tracker, unsigned index)
{
    return tracker->registers[tracker->architecture->arguments[index]];
}

static void note_selector_arguments(Tracker *tracker, TargetId callee, unsigned first)
{
    CodeReader *reader = tracker->reader;
    if (!(tracker->with_targets & tracker->architecture->scratch))
        return;
    for (unsigned i = first; i < tracker->architecture->argument_count; i++) {
        TargetId held = argument(tracker, i).target;
        if (!target_is_selector(reader, held))
            continue;
        guard_spend(reader->image->guard, ARGUMENT_COST);
        VEC_PUSH(reader->arena, &reader->facts.arguments, {callee - 1, held - 1});
    }
}

/* The message's own arguments start at `first`. */
static void send(Tracker *tracker, TargetId selector, unsigned first)
{
    if (!target_is_selector(tracker->reader, selector))
        return;
    refer(tracker, selector, USE_INVOKED);
    note_selector_arguments(tracker, selector, first);
}

/* NULL unless a text that could be a name ends there. */
static const char *name_at(MappedImage *image, uint64_t address)
{
    Code text = code_at(image, address, LIMIT_NAME_BYTES);
    const uint8_t *end = address && text.size ? memchr(text.bytes, '\0', text.size) : NULL;
    guard_spend(image->guard, end ? (uint64_t)(end - text.bytes) : text.size);
    return end ? (const char *)text.bytes : NULL;
}

/* The selector that a call returns, if its argument is a constant string. */
static TargetId spell_selector(Tracker *tracker, Role role)
{
    MappedImage *image = tracker->reader->image;
    uint64_t address = argument(tracker, 0).address;
    if (role == ROLE_SPELLS_NSSTRING) {
        Pointer isa = targets_pointer_at(tracker->reader, address);
        if (!isa.import || !text_equal(isa.import->symbol, "___CFConstantStringClassReference"))
            return 0;
        address =
            targets_pointer_at(tracker->reader, address + (uint64_t)CFSTRING_TEXT_FIELD * image->word_size).address;
    }
    TargetId selector = targets_named(tracker->reader, TARGET_SPELLED_SELECTOR, name_at(image, address));
    refer(tracker, selector, 0);
    return selector;
}

/*
 * The scratch registers keep their addresses. No code reads one after a call without writing it first, unless a branch
 * led there from before the call, and then the address is still right.
 */
static void return_from_call(Tracker *tracker, TargetId result)
{
    uint32_t scratch = tracker->architecture->scratch;
    for (uint32_t bits = tracker->with_targets & scratch; bits; bits &= bits - 1)
        tracker->registers[__builtin_ctz(bits)].target = 0;
    tracker->with_targets &= ~scratch;
    tracker_set(tracker, tracker->architecture->result, (Held){.target = result});
}

void tracker_call(Tracker *tracker, Held callee)
{
    if (!tracker->function) {
        tracker->done = true;
        return;
    }
    CodeReader *reader = tracker->reader;
    refer(tracker, callee.target, USE_INVOKED);

    /* An unknown callee that gets a selector in a message's place is objc_msgSend, or a method's own code. */
    Role role = callee.target ? reader->notes.items[callee.target - 1].role : ROLE_SENDS;
    TargetId result = 0;
    if (target_is_selector(reader, callee.target))
        send(tracker, callee.target, 2);
    else if (role == ROLE_SENDS)
        send(tracker, argument(tracker, 1).target, 2);
    else if (role == ROLE_SENDS_STRUCT)
        send(tracker, argument(tracker, 2).target, 3);
    else if (role == ROLE_OTHER)
        note_selector_arguments(tracker, callee.target, 0);
    else
        result = spell_selector(tracker, role);
    return_from_call(tracker, result);
}

void tracker_call_address(Tracker *tracker, uint64_t address)
{
    Place place = place_at(tracker, address);
    refer(tracker, place.receiver, 0);
    tracker_call(tracker, (Held){.target = place.target});
}

void tracker_jump(Tracker *tracker, uint64_t address)
{
    const CodeFunction *function = tracker->function;
    if (!function || address - function->address >= function->size)
        tracker_call_address(tracker, address);
}

bool tracker_skim_call(Tracker *tracker, uint64_t address)
{
    const Brevity *brief = tracker->reader->brief;
    bool is_inside = address - tracker->function->address < tracker->function->size;
    if (is_inside || (!brief->swizzles && address - brief->code.start < brief->code.size))
        return true;
    TargetId callee = place_at(tracker, address).target;
    if (!callee)
        return true;
    Role role = tracker->reader->notes.items[callee - 1].role;
    refer(tracker, callee, USE_INVOKED);
    return role != ROLE_SPELLS_CSTRING && role != ROLE_SPELLS_NSSTRING;
}

void tracker_read_function(Tracker *tracker, CodeFunction *function)
{
    const References *facts = &tracker->reader->facts;
    tracker->function = function;
    function->references.first = facts->references.count;
    function->arguments.first = facts->arguments.count;

    Code code = code_at(tracker->reader->image, function->address, function->size);
    const Architecture *architecture = tracker->architecture;
    bool is_skimmed = tracker->reader->brief && architecture->skim && architecture->skim(tracker, code);
    if (!is_skimmed) {
        memset(tracker->registers, 0, sizeof tracker->registers);
        tracker->with_targets = 0;
        architecture->decode(tracker, code);
    }
    function->references.count = facts->references.count - function->references.first;
    function->arguments.count = facts->arguments.count - function->arguments.first;
}
