/*
 * Reads a system file in place.
 *
 * system_open() checks only that each section lies inside the file. After that, every record is reached through
 * record_at(), every text through text_or_null() and every range through range_in(), and those three keep a damaged
 * file from leading anywhere else.
 */
#include "system_layout.h"

#include <assert.h>

/* ---- Bounded access ---- */

static uint32_t count_of(const System *system, SystemSection section)
{
    return system->file ? system->file->sections[section].count : 0;
}

/* A record that is out of bounds reads as zeros, which is how the format says "none". */
static const void *record_at(const System *system, SystemSection section, uint32_t number)
{
    static const StoredLibrary largest_record;
    if (number >= count_of(system, section))
        return &largest_record;
    return (const char *)system->file + system->file->sections[section].offset + number * section_record_size(section);
}

static uint32_t word_at(const System *system, SystemSection section, uint32_t number)
{
    return *(const uint32_t *)record_at(system, section, number);
}

static const char *text_or_null(const System *system, StoredText text)
{
    return text && text < count_of(system, SECTION_TEXTS) ? record_at(system, SECTION_TEXTS, text) : NULL;
}

static const char *name_at(const System *system, StoredText text)
{
    const char *name = text_or_null(system, text);
    return name ? name : "";
}

static SystemRange range_in(const System *system, SystemSection section, uint32_t first, uint32_t end)
{
    bool sound = first <= end && end <= count_of(system, section);
    return sound ? (SystemRange){first, end} : (SystemRange){0};
}

/* All the records of a numbered section. */
static SystemRange numbers_of(const System *system, SystemSection section)
{
    return range_in(system, section, 1, count_of(system, section));
}

/* So that a caller can use a number as an index into an array of its own. */
static uint32_t number_in(const System *system, SystemSection section, uint32_t number)
{
    return number < count_of(system, section) ? number : 0;
}

static uint32_t version_of(const System *system, uint32_t since)
{
    return system->hides_versions ? 0 : since;
}

/* ---- The file ---- */

bool system_is_file(Bytes bytes)
{
    return bytes.size >= strlen(SYSTEM_MAGIC) && memcmp(bytes.data, SYSTEM_MAGIC, strlen(SYSTEM_MAGIC)) == 0;
}

static bool header_is_sound(const SystemHeader *header)
{
    for (SystemSection section = 0; section < SECTION_COUNT; section++) {
        uint64_t start = header->sections[section].offset;
        uint64_t size = (uint64_t)header->sections[section].count * section_record_size(section);
        if (start < sizeof *header || start % SECTION_ALIGNMENT != 0 || start + size > header->size)
            return false;
    }
    /* With a NUL at the end of the last text, every offset into the texts is a string. */
    uint32_t text_bytes = header->sections[SECTION_TEXTS].count;
    const char *texts = (const char *)header + header->sections[SECTION_TEXTS].offset;
    if (text_bytes == 0 || texts[text_bytes - 1] != '\0')
        return false;
    /* Hosts name files after the digest. */
    size_t digits = SYSTEM_DIGEST_SIZE - 1;
    return header->digest[digits] == '\0' && strspn(header->digest, "0123456789abcdef") == digits;
}

int system_open(System *system, Bytes file, Error *error)
{
    *system = (System){0};
    if (!system_is_file(file))
        return error_set(error, ERROR_INPUT, "it is not a saved system; objcctl system makes one");
    assert((uintptr_t)file.data % SECTION_ALIGNMENT == 0);
    const SystemHeader *header = file.data;
    if (file.size >= offsetof(SystemHeader, size) && header->format > SYSTEM_FORMAT)
        return error_set(error, ERROR_VERSION,
                         "it is a saved system of format %u, and this objcd reads format %d; upgrade objcd, or save "
                         "the system again",
                         header->format, SYSTEM_FORMAT);
    if (file.size < sizeof *header || file.size < header->size)
        return error_set(error, ERROR_INPUT, "the saved system is truncated, at %zu bytes; copy or save it again",
                         file.size);
    if (header->format != SYSTEM_FORMAT || file.size != header->size || !header_is_sound(header))
        return error_set(error, ERROR_INPUT, "the saved system is damaged; copy or save it again");
    system->file = header;
    return 0;
}

int system_verify(const System *system, Error *error)
{
    char digest[SYSTEM_DIGEST_SIZE];
    system_digest(system->file, digest);
    if (!text_equal(digest, system->file->digest))
        return error_set(error, ERROR_INPUT, "the saved system is damaged: it does not match its digest");
    return 0;
}

SystemInfo system_info(const System *system)
{
    const SystemHeader *header = system->file;
    if (!header)
        return (SystemInfo){0};
    return (SystemInfo){
        .complete = header->complete != 0,
        .platform = text_or_null(system, header->platform),
        .arch = text_or_null(system, header->arch),
        .os_version = header->os_version,
        .digest = header->digest,
    };
}

bool system_is_complete(const System *system)
{
    return system->file && system->file->complete;
}

Bytes system_bytes(const System *system)
{
    return (Bytes){system->file, system->file ? system->file->size : 0};
}

const char *system_version_text(Arena *arena, uint32_t version)
{
    if (!version)
        return NULL;
    const char *text = arena_printf(arena, "%u.%u", version >> 16, version >> 8 & 0xff);
    return version & 0xff ? arena_printf(arena, "%s.%u", text, version & 0xff) : text;
}

/* ---- Hash tables ---- */

typedef struct {
    SystemSection table;
    uint32_t hash;
    uint32_t slot;
    uint32_t slots_left; /* a damaged table may have no empty slot to end the search */
} Probe;

static Probe probe_start(const System *system, SystemSection table, Bytes key)
{
    uint32_t hash = (uint32_t)stored_hash(key);
    uint32_t slots = count_of(system, table);
    return (Probe){table, hash, stored_slot_for(hash, slots), slots};
}

/* The next number that is stored under the hash, or 0. */
static uint32_t probe_next(const System *system, Probe *probe)
{
    while (probe->slots_left > 0) {
        const StoredSlot *slot = record_at(system, probe->table, probe->slot);
        probe->slots_left--;
        probe->slot++;
        if (probe->slot == count_of(system, probe->table))
            probe->slot = 0;
        if (!slot->number || slot->hash == probe->hash)
            return slot->number;
    }
    return 0;
}

/* Every record that has a hash table starts with its name. */
static uint32_t find_named(const System *system, SystemSection table, SystemSection records, Bytes name)
{
    Probe probe = probe_start(system, table, name);
    for (uint32_t number = probe_next(system, &probe); number; number = probe_next(system, &probe)) {
        const char *stored = text_or_null(system, word_at(system, records, number));
        if (stored && strnlen(stored, name.size + 1) == name.size && memcmp(stored, name.data, name.size) == 0)
            return number;
    }
    return 0;
}

/* For a section of StoredName. */
static uint32_t find_target(const System *system, SystemSection table, SystemSection names, const char *name)
{
    uint32_t number = find_named(system, table, names, (Bytes){name, strlen(name)});
    const StoredName *found = record_at(system, names, number);
    return number ? found->target : 0;
}

/* ---- Libraries ---- */

SystemRange system_libraries(const System *system)
{
    return numbers_of(system, SECTION_LIBRARIES);
}

SystemLibraryInfo system_library(const System *system, SystemLibraryId library)
{
    static const uint8_t no_uuid[SYSTEM_UUID_SIZE];
    const StoredLibrary *stored = record_at(system, SECTION_LIBRARIES, library);
    return (SystemLibraryInfo){
        .path = name_at(system, stored->path),
        .name = name_at(system, stored->name),
        .uuid = memcmp(stored->uuid, no_uuid, sizeof no_uuid) == 0 ? NULL : stored->uuid,
        .base_address = stored->base_address,
        .end_address = stored->end_address,
        .since = version_of(system, stored->since),
        .links = range_in(system, SECTION_LINKS, stored->links.first, stored->links.end),
    };
}

SystemLink system_link(const System *system, uint32_t number)
{
    const SystemLink *stored = record_at(system, SECTION_LINKS, number);
    return (SystemLink){number_in(system, SECTION_LIBRARIES, stored->library), stored->flags};
}

SystemLibraryId system_find_library(const System *system, const char *path)
{
    if (!system_is_complete(system)) {
        if (!text_starts_with(path, "/System/") && !text_starts_with(path, "/usr/lib/"))
            return 0;
        path = text_leaf(path);
    }
    return number_in(system, SECTION_LIBRARIES, find_target(system, SECTION_PATH_TABLE, SECTION_PATHS, path));
}

SystemLibraryId system_find_library_by_uuid(const System *system, const uint8_t uuid[SYSTEM_UUID_SIZE])
{
    SYSTEM_EACH(library, system_libraries(system))
    {
        const StoredLibrary *stored = record_at(system, SECTION_LIBRARIES, library);
        if (memcmp(stored->uuid, uuid, SYSTEM_UUID_SIZE) == 0)
            return system_library(system, library).uuid ? library : 0;
    }
    return 0;
}

bool system_library_exports(const System *system, SystemLibraryId library, const char *symbol)
{
    const StoredLibrary *stored = record_at(system, SECTION_LIBRARIES, library);
    SystemRange left = range_in(system, SECTION_EXPORTS, stored->exports.first, stored->exports.end);
    uint64_t wanted = stored_hash((Bytes){symbol, strlen(symbol)});
    while (left.first < left.end) {
        uint32_t middle = left.first + (left.end - left.first) / 2;
        uint64_t hash = *(const uint64_t *)record_at(system, SECTION_EXPORTS, middle);
        if (hash == wanted)
            return true;
        if (hash < wanted)
            left.first = middle + 1;
        else
            left.end = middle;
    }
    return false;
}

/* ---- Classes and protocols ---- */

SystemRange system_classes(const System *system)
{
    return numbers_of(system, SECTION_CLASSES);
}

SystemClassInfo system_class(const System *system, SystemClassId cls)
{
    const StoredClass *stored = record_at(system, SECTION_CLASSES, cls);
    SystemClassId superclass = number_in(system, SECTION_CLASSES, stored->superclass);
    const StoredClass *above = record_at(system, SECTION_CLASSES, superclass);
    return (SystemClassInfo){
        .name = name_at(system, stored->name),
        .library = number_in(system, SECTION_LIBRARIES, stored->library),
        .superclass = above->depth < stored->depth ? superclass : 0,
        .flags = stored->flags,
        .since = version_of(system, stored->since),
        .instance_size = stored->instance_size,
        .address = stored->address,
        .bodies = range_in(system, SECTION_BODIES, stored->bodies.first, stored->bodies.end),
    };
}

SystemClassId system_find_class(const System *system, Bytes name)
{
    return find_named(system, SECTION_CLASS_TABLE, SECTION_CLASSES, name);
}

SystemClassId system_find_class_by_symbol(const System *system, const char *symbol)
{
    SystemClassId cls = find_target(system, SECTION_CLASS_SYMBOL_TABLE, SECTION_CLASS_SYMBOLS, symbol);
    return number_in(system, SECTION_CLASSES, cls);
}

SystemClassId system_next_namesake(const System *system, SystemClassId cls)
{
    const StoredClass *stored = record_at(system, SECTION_CLASSES, cls);
    return stored->namesake > cls ? number_in(system, SECTION_CLASSES, stored->namesake) : 0;
}

SystemRange system_protocols(const System *system)
{
    return numbers_of(system, SECTION_PROTOCOLS);
}

SystemProtocolInfo system_protocol(const System *system, SystemProtocolId protocol)
{
    const StoredProtocol *stored = record_at(system, SECTION_PROTOCOLS, protocol);
    return (SystemProtocolInfo){
        .name = name_at(system, stored->name),
        .library = number_in(system, SECTION_LIBRARIES, stored->library),
        .since = version_of(system, stored->since),
        .body = number_in(system, SECTION_BODIES, stored->body),
    };
}

SystemProtocolId system_find_protocol(const System *system, Bytes name)
{
    return find_named(system, SECTION_PROTOCOL_TABLE, SECTION_PROTOCOLS, name);
}

/* ---- Bodies ---- */

SystemBodyInfo system_body(const System *system, SystemBodyId body)
{
    const StoredBody *stored = record_at(system, SECTION_BODIES, body);
    const StoredBody *next = record_at(system, SECTION_BODIES, body + 1);
    bool of_protocol = stored->kind >= SYSTEM_BODY_PROTOCOL;
    return (SystemBodyInfo){
        .kind = of_protocol ? SYSTEM_BODY_PROTOCOL : (SystemBodyKind)stored->kind,
        .cls = of_protocol ? 0 : number_in(system, SECTION_CLASSES, stored->owner),
        .protocol = of_protocol ? number_in(system, SECTION_PROTOCOLS, stored->owner) : 0,
        .library = number_in(system, SECTION_LIBRARIES, stored->library),
        .category = text_or_null(system, stored->category),
        .members = range_in(system, SECTION_MEMBERS, stored->first_member, next->first_member),
        .properties = range_in(system, SECTION_PROPERTIES, stored->first_property, next->first_property),
        .ivars = range_in(system, SECTION_IVARS, stored->first_ivar, next->first_ivar),
        .adoptions = range_in(system, SECTION_ADOPTIONS, stored->first_adoption, next->first_adoption),
    };
}

SystemMethodId system_member(const System *system, uint32_t number)
{
    return number_in(system, SECTION_METHODS, word_at(system, SECTION_MEMBERS, number));
}

SystemPropertyInfo system_property(const System *system, uint32_t number)
{
    const StoredProperty *stored = record_at(system, SECTION_PROPERTIES, number);
    return (SystemPropertyInfo){
        .name = name_at(system, stored->name),
        .attributes = name_at(system, stored->attributes),
        .side = stored->side != 0,
        .flags = stored->flags,
        .since = version_of(system, stored->since),
    };
}

SystemIvarInfo system_ivar(const System *system, uint32_t number)
{
    const StoredIvar *stored = record_at(system, SECTION_IVARS, number);
    return (SystemIvarInfo){name_at(system, stored->name), text_or_null(system, stored->type), stored->offset,
                            stored->size};
}

const char *system_adoption(const System *system, uint32_t number)
{
    return name_at(system, word_at(system, SECTION_ADOPTIONS, number));
}

/* ---- Selectors and methods ---- */

SystemRange system_selectors(const System *system)
{
    /* The last record only marks where the methods end. */
    return range_in(system, SECTION_SELECTORS, 1, count_of(system, SECTION_SELECTORS) - 1);
}

static bool is_guessed(const System *system, SystemSelectorId selector)
{
    return system->file && selector >= system->file->first_guessed;
}

SystemSelectorInfo system_selector(const System *system, SystemSelectorId selector)
{
    const StoredSelector *stored = record_at(system, SECTION_SELECTORS, selector);
    const StoredSelector *next = record_at(system, SECTION_SELECTORS, selector + 1);
    return (SystemSelectorInfo){
        .name = name_at(system, stored->name),
        .guessed = is_guessed(system, selector),
        .methods = range_in(system, SECTION_METHODS, stored->first_method, next->first_method),
    };
}

static SystemSelectorId find_guessed_selector(const System *system, Bytes name)
{
    const char *text = name.data;
    if (name.size == 0 || text[name.size - 1] != ':' || !is_guessed(system, system_selectors(system).end - 1))
        return 0;
    char wanted_buffer[FOLDED_LIMIT];
    char stored_buffer[FOLDED_LIMIT];
    Bytes wanted = selector_fold(name, wanted_buffer);
    Probe probe = probe_start(system, SECTION_SELECTOR_TABLE, wanted);
    for (uint32_t number = probe_next(system, &probe); number; number = probe_next(system, &probe)) {
        SystemSelectorInfo selector = system_selector(system, number);
        Bytes stored = selector_fold((Bytes){selector.name, strlen(selector.name)}, stored_buffer);
        if (selector.guessed && stored.size == name.size && memcmp(stored.data, wanted.data, stored.size) == 0)
            return number;
    }
    return 0;
}

SystemSelectorId system_find_selector(const System *system, Bytes name)
{
    SystemSelectorId exact = find_named(system, SECTION_SELECTOR_TABLE, SECTION_SELECTORS, name);
    return exact ? exact : find_guessed_selector(system, name);
}

SystemRange system_methods(const System *system)
{
    return numbers_of(system, SECTION_METHODS);
}

static uint32_t owner_since(const System *system, SystemBodyId body)
{
    const StoredBody *stored = record_at(system, SECTION_BODIES, body);
    if (stored->kind == SYSTEM_BODY_PROTOCOL)
        return ((const StoredProtocol *)record_at(system, SECTION_PROTOCOLS, stored->owner))->since;
    return ((const StoredClass *)record_at(system, SECTION_CLASSES, stored->owner))->since;
}

SystemMethodInfo system_method(const System *system, SystemMethodId method)
{
    const StoredMethod *stored = record_at(system, SECTION_METHODS, method);
    const StoredCode *code = record_at(system, SECTION_CODE, method);
    const StoredSelector *selector = record_at(system, SECTION_SELECTORS, stored->selector);
    return (SystemMethodInfo){
        .selector = name_at(system, selector->name),
        .guessed = is_guessed(system, stored->selector),
        .body = number_in(system, SECTION_BODIES, stored->body),
        .side = stored->side != 0,
        .flags = stored->flags,
        .since = version_of(system, stored->since ? stored->since : owner_since(system, stored->body)),
        .types = text_or_null(system, code->types),
        .address = code->address,
        .size = code->size,
    };
}

/* The first of the methods whose body is not below this one. */
static SystemMethodId first_method_from(const System *system, SystemRange methods, SystemBodyId body)
{
    while (methods.first < methods.end) {
        uint32_t middle = methods.first + (methods.end - methods.first) / 2;
        const StoredMethod *stored = record_at(system, SECTION_METHODS, middle);
        if (stored->body < body)
            methods.first = middle + 1;
        else
            methods.end = middle;
    }
    return methods.first;
}

SystemRange system_methods_in(const System *system, SystemSelectorId selector, SystemRange bodies)
{
    SystemRange methods = system_selector(system, selector).methods;
    methods.first = first_method_from(system, methods, bodies.first);
    /* One class has very few methods of one name. */
    SystemMethodId end = methods.first;
    while (end < methods.end && ((const StoredMethod *)record_at(system, SECTION_METHODS, end))->body < bodies.end)
        end++;
    return (SystemRange){methods.first, end};
}

SystemMethodId system_method_at(const System *system, SystemLibraryId library, uint64_t address)
{
    const StoredLibrary *stored = record_at(system, SECTION_LIBRARIES, library);
    SystemRange left = range_in(system, SECTION_BY_ADDRESS, stored->code.first, stored->code.end);
    SystemMethodId before = 0;
    while (left.first < left.end) {
        uint32_t middle = left.first + (left.end - left.first) / 2;
        SystemMethodId method = number_in(system, SECTION_METHODS, word_at(system, SECTION_BY_ADDRESS, middle));
        const StoredCode *code = record_at(system, SECTION_CODE, method);
        if (code->address <= address) {
            before = method;
            left.first = middle + 1;
        } else {
            left.end = middle;
        }
    }
    const StoredCode *code = record_at(system, SECTION_CODE, before);
    bool inside = code->size ? address - code->address < code->size : address < stored->end_address;
    return inside ? before : 0;
}

const char *system_method_name(Arena *arena, const System *system, SystemMethodId method)
{
    SystemMethodInfo info = system_method(system, method);
    SystemBodyInfo body = system_body(system, info.body);
    const char *owner = body.cls ? system_class(system, body.cls).name : system_protocol(system, body.protocol).name;
    if (body.category)
        owner = arena_printf(arena, "%s(%s)", owner, body.category);
    return arena_printf(arena, "%c[%s %s]", info.side ? '+' : '-', owner, info.selector);
}
