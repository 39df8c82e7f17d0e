/*
 * Reads dyld_cache_header and the tables that it leads to, as dyld's dyld_cache_format.h lays them out.
 *
 * The format has no version number. Fields are only ever added at the header's end, and the table of mappings follows
 * it at once, so the offset of that table says which fields exist.
 */
#include "cache.h"

#include "exports.h"
#include "slide.h"

#include <inttypes.h>

/* Where each field is in the header. A table is given as a 32-bit file offset and a 32-bit count. */
enum {
    HEADER_SIZE = 0x10,
    HEADER_OLD_LIBRARIES = 0x18,
    HEADER_UUID = 0x58,
    HEADER_PLATFORM = 0xd8,
    HEADER_BASE_ADDRESS = 0xe0,
    HEADER_PATH_TRIE = 0x108, /* a 64-bit address and size */
    HEADER_MAPPINGS = 0x138,  /* since iOS 14 and macOS 11; older caches are refused */
    HEADER_OS_VERSION = 0x16c,
    HEADER_SUB_CACHES = 0x188,
    HEADER_LIBRARIES = 0x1c0,
    HEADER_SUBTYPE = 0x1c8, /* came together with the suffixes of sub-caches, in iOS 16 and macOS 13 */
    HEADER_OBJC = 0x1d0,    /* a 64-bit offset from the base address, and a size */
};

enum { MAGIC_SIZE = 16, UUID_SIZE = 16, TABLE_FIELD_SIZE = 8 };
enum { MAPPING_ADDRESS = 0, MAPPING_BYTES = 8, MAPPING_OFFSET = 16, MAPPING_SLIDE_INFO = 24, MAPPING_SIZE = 56 };
enum { SUB_CACHE_SUFFIX = 24, SUFFIX_SIZE = 32 };
enum { LIBRARY_ADDRESS = 0, LIBRARY_PATH = 24, LIBRARY_SIZE = 32 };

/* dyld's ObjCOptimizationHeader, and the objc_opt_t inside libobjc that it replaced. */
enum { OBJC_LATEST_VERSION = 2, OBJC_SELECTOR_BASE = 48 };
enum { OLD_OBJC_FIRST_VERSION = 15, OLD_OBJC_LATEST_VERSION = 16, OLD_OBJC_SELECTOR_BASE = 40 };

enum { MACH_HEADER_TYPE = 12, MACH_TYPE_DYLIB = 6 };
enum { WORK_PER_BYTE = 32 };

#define MH_MAGIC_64 0xfeedfacfU
#define MAGIC_START "dyld_v1"
#define DEVELOPMENT ".development"

typedef struct {
    Arena *arena;
    SharedCache *cache;
    File *main_file;
    View content; /* of the main file */
    View header;
} Opening;

static bool header_has(const View *header, uint32_t field)
{
    return header->size > field;
}

/* Messages name this file from here on. */
static View map_file(Opening *opening, File *file)
{
    Guard *guard = &opening->cache->guard;
    Bytes content;
    if (file_load(opening->arena, file, &content, guard->error) < 0)
        longjmp(guard->unwind, 1);
    guard->subject = file_shown(opening->arena, file);
    guard->budget += WORK_PER_BYTE * (uint64_t)content.size;
    return (View){content.data, content.size, guard, "the file"};
}

static View read_header(const View *file)
{
    View start = view_extent(file, 0, HEADER_SIZE + sizeof(uint32_t), "its header");
    if (!view_starts_with(&start, MAGIC_START))
        guard_fail(file->guard, ERROR_INPUT, "is not a dyld shared cache of a layout that objcd knows");
    uint32_t size = view_u32(&start, HEADER_SIZE);
    if (size < HEADER_MAPPINGS + TABLE_FIELD_SIZE)
        guard_fail(file->guard, ERROR_INPUT,
                   "is a shared cache from before iOS 14 and macOS 11, whose layout objcd does not read");
    return view_extent(file, 0, size, "its header");
}

static View read_table(const View *file, const View *header, uint32_t field, uint32_t entry_size, const char *what)
{
    uint64_t count = view_u32(header, field + sizeof(uint32_t));
    return view_extent(file, view_u32(header, field), count * entry_size, what);
}

/* The magic ends in the architecture, padded on the left with spaces. */
static const char *read_arch(Arena *arena, const View *header)
{
    const char *magic = arena_copy(arena, view_at(header, 0, MAGIC_SIZE, NULL), MAGIC_SIZE);
    const char *arch = magic + strlen(MAGIC_START);
    arch += strspn(arch, " ");
    if (!pack_arch_compatible(arch, "arm64") && !pack_arch_compatible(arch, "x86_64"))
        guard_fail(header->guard, ERROR_INPUT,
                   "is a shared cache for %s; objcd reads those for arm64, arm64e and x86_64", arch);
    return arch;
}

static void add_mappings(Opening *opening, const View *file, const View *header)
{
    MappedImage *memory = &opening->cache->memory;
    View mappings = read_table(file, header, HEADER_MAPPINGS, MAPPING_SIZE, "its mappings");
    for (uint64_t at = 0; at < mappings.size; at += MAPPING_SIZE) {
        View mapping = view_part(&mappings, at, MAPPING_SIZE, "a mapping");
        View content =
            view_extent(file, view_u64(&mapping, MAPPING_OFFSET), view_u64(&mapping, MAPPING_BYTES), "a mapping");
        if (!content.size)
            continue;
        image_add_region(memory, view_u64(&mapping, MAPPING_ADDRESS), content);

        /* Without slide info, as in a simulator's cache, a pointer is a plain address. */
        View slide_info = view_extent(file, view_u64(&mapping, MAPPING_SLIDE_INFO),
                                      view_u64(&mapping, MAPPING_SLIDE_INFO + sizeof(uint64_t)), "its slide info");
        if (!slide_info.size)
            continue;
        SlideFormat *format = ARENA_NEW(opening->arena, SlideFormat);
        *format = slide_read_format(&slide_info);
        Region *region = &memory->regions.items[memory->regions.count - 1];
        region->decode = slide_decode;
        region->format = format;
    }
}

/* The main file of a development cache ends in .development, but its sub-caches' suffixes take the place of that. */
static File *find_sub_cache(Opening *opening, const char *suffix)
{
    const File *main_file = opening->main_file;
    Guard *guard = &opening->cache->guard;
    if (strchr(suffix, '/'))
        guard_damaged(guard, "the name of a sub-cache has a slash");
    size_t length = strlen(main_file->name);
    if (text_ends_with(main_file->name, DEVELOPMENT))
        length -= strlen(DEVELOPMENT);

    const char *name = arena_printf(opening->arena, "%.*s%s", (int)length, main_file->name, suffix);
    File *file = file_find(opening->arena, main_file->parent, name);
    if (!file || file->type != FILE_REGULAR)
        guard_fail(guard, ERROR_INPUT, "lacks its sub-cache %s; copy all of the cache's files into one folder", name);
    return file;
}

static void add_sub_cache(Opening *opening, const View *entry, const char *suffix)
{
    SharedCache *cache = opening->cache;
    View file = map_file(opening, find_sub_cache(opening, suffix));
    View header = read_header(&file);
    if (memcmp(view_at(&header, HEADER_UUID, UUID_SIZE, NULL), view_at(entry, 0, UUID_SIZE, NULL), UUID_SIZE) != 0)
        guard_fail(&cache->guard, ERROR_INPUT,
                   "belongs to another cache than %s, by its UUID; copy all the files from one build of the OS",
                   cache->name);
    add_mappings(opening, &file, &header);
    cache->guard.subject = cache->name;
}

static void add_sub_caches(Opening *opening)
{
    if (!header_has(&opening->header, HEADER_SUB_CACHES))
        return;
    bool has_suffixes = header_has(&opening->header, HEADER_SUBTYPE);
    uint32_t entry_size = SUB_CACHE_SUFFIX + (has_suffixes ? SUFFIX_SIZE : 0);
    View entries = read_table(&opening->content, &opening->header, HEADER_SUB_CACHES, entry_size, "its sub-caches");
    Map suffixes = {0};
    for (uint64_t i = 0; i < entries.size / entry_size; i++) {
        View entry = view_part(&entries, i * entry_size, entry_size, "a sub-cache's entry");
        const char *suffix =
            has_suffixes ? view_text(&entry, SUB_CACHE_SUFFIX) : arena_printf(opening->arena, ".%" PRIu64, i + 1);
        if (!map_add(opening->arena, &suffixes, suffix))
            guard_damaged(entries.guard, "it lists the sub-cache %s twice", suffix);
        add_sub_cache(opening, &entry, suffix);
    }
}

static void read_libraries(Opening *opening)
{
    SharedCache *cache = opening->cache;
    uint32_t field = header_has(&opening->header, HEADER_LIBRARIES) ? HEADER_LIBRARIES : HEADER_OLD_LIBRARIES;
    View entries = read_table(&opening->content, &opening->header, field, LIBRARY_SIZE, "its list of libraries");
    for (uint64_t at = 0; at < entries.size; at += LIBRARY_SIZE) {
        const char *path = view_text(&opening->content, view_u32(&entries, at + LIBRARY_PATH));
        VEC_PUSH(opening->arena, &cache->libraries, {path, view_u64(&entries, at + LIBRARY_ADDRESS)});
    }
    if (!cache->libraries.count)
        guard_damaged(&cache->guard, "it lists no libraries");
}

static void add_alias(void *context, const char *path, View leaf)
{
    Opening *opening = context;
    SharedCache *cache = opening->cache;
    uint64_t library = view_take_uleb(&leaf);
    if (library >= cache->libraries.count)
        guard_damaged(&cache->guard, "the path %.200s leads to library %" PRIu64 " of %u", path, library,
                      cache->libraries.count);
    VEC_PUSH(opening->arena, &cache->aliases, {arena_strdup(opening->arena, path), (uint32_t)library});
}

/* Only the trie of paths knows the symbolic links that led to a library before it went into the cache. */
static void read_aliases(Opening *opening)
{
    View trie = image_view(&opening->cache->memory, view_u64(&opening->header, HEADER_PATH_TRIE),
                           view_u64(&opening->header, HEADER_PATH_TRIE + sizeof(uint64_t)), "its trie of paths");
    trie_each(opening->arena, &trie, add_alias, opening);
}

static _Noreturn void refuse_objc_version(Guard *guard, uint32_t version)
{
    guard_fail(guard, ERROR_INPUT,
               "has Objective-C tables of version %u, which objcd does not know; a later release may read it", version);
}

/* In version 15 there is no base yet, and a method's name is counted from the method. */
static uint64_t read_old_selector_base(SharedCache *cache, const Section *section)
{
    View tables = image_view(&cache->memory, section->address, section->size, "its Objective-C tables");
    uint32_t version = view_u32(&tables, 0);
    if (version < OLD_OBJC_FIRST_VERSION || version > OLD_OBJC_LATEST_VERSION)
        refuse_objc_version(&cache->guard, version);
    uint64_t offset = version == OLD_OBJC_FIRST_VERSION ? 0 : view_u64(&tables, OLD_OBJC_SELECTOR_BASE);
    return offset ? section->address + offset : 0;
}

static uint64_t find_old_selector_base(Opening *opening)
{
    SharedCache *cache = opening->cache;
    VEC_EACH (library, &cache->libraries) {
        if (!text_equal(library->path, "/usr/lib/libobjc.A.dylib"))
            continue;
        MachO libobjc = cache_parse_library(cache, opening->arena, library);
        VEC_EACH (section, &libobjc.sections)
            if (text_equal(section->name, "__objc_opt_ro"))
                return read_old_selector_base(cache, section);
        break;
    }
    return 0;
}

static uint64_t find_selector_base(Opening *opening)
{
    SharedCache *cache = opening->cache;
    uint64_t offset = header_has(&opening->header, HEADER_OBJC) ? view_u64(&opening->header, HEADER_OBJC) : 0;
    if (!offset)
        return find_old_selector_base(opening);

    /* The size that the header gives for these tables is too small in some caches, so it is not used. */
    uint64_t base = view_u64(&opening->header, HEADER_BASE_ADDRESS);
    View tables =
        image_view(&cache->memory, base + offset, OBJC_SELECTOR_BASE + sizeof(uint64_t), "its Objective-C tables");
    uint32_t version = view_u32(&tables, 0);
    if (!version || version > OBJC_LATEST_VERSION)
        refuse_objc_version(&cache->guard, version);
    return base + view_u64(&tables, OBJC_SELECTOR_BASE);
}

static void read_identity(Opening *opening)
{
    SharedCache *cache = opening->cache;
    const View *header = &opening->header;
    cache->arch = read_arch(opening->arena, header);

    /* A sub-cache has a header like the main file's, even a list of libraries, but no trie of paths. */
    if (!view_u64(header, HEADER_PATH_TRIE))
        guard_fail(&cache->guard, ERROR_INPUT,
                   "is only one part of a shared cache; give the main file, whose name ends in %s", cache->arch);

    uint32_t platform = view_u32(header, HEADER_PLATFORM);
    cache->platform = macho_platform_name(platform);
    if (!cache->platform[0])
        guard_fail(&cache->guard, ERROR_INPUT, "is a shared cache for platform %u, which objcd does not know",
                   platform);
    cache->os_version = header_has(header, HEADER_OS_VERSION) ? view_u32(header, HEADER_OS_VERSION) : 0;
}

static void open_cache(void *context)
{
    Opening *opening = context;
    SharedCache *cache = opening->cache;
    opening->content = map_file(opening, opening->main_file);
    opening->header = read_header(&opening->content);
    read_identity(opening);

    add_mappings(opening, &opening->content, &opening->header);
    add_sub_caches(opening);
    image_sort_regions(&cache->memory);

    read_libraries(opening);
    read_aliases(opening);
    cache->memory.selector_base = find_selector_base(opening);
}

int cache_open(Arena *arena, File *main_file, SharedCache **opened, Error *error)
{
    SharedCache *cache = ARENA_NEW(arena, SharedCache);
    cache->name = file_shown(arena, main_file);
    cache->guard.error = error;
    cache->memory = (MappedImage){.arena = arena, .guard = &cache->guard, .word_size = 8, .in_cache = true};
    *opened = cache;

    int r = guard_run(&cache->guard, open_cache, &(Opening){arena, cache, main_file});
    file_in_hand = cache->name;
    return r;
}

/* A load command gives a file offset, which is into whichever of the cache's files holds __LINKEDIT. */
static View find_in_linkedit(SharedCache *cache, const MachO *macho, FileExtent extent, const char *what)
{
    if (!extent.size)
        return (View){.guard = &cache->guard, .what = what};
    VEC_EACH (segment, &macho->segments)
        if (text_equal(segment->name, "__LINKEDIT"))
            return image_view(&cache->memory, segment->address + extent.offset - segment->file_offset, extent.size,
                              what);
    guard_damaged(&cache->guard, "it has no __LINKEDIT to hold %s", what);
}

/* From the library's Mach header to the end of the mapping that holds it. */
static View find_mach_header(SharedCache *cache, const CachedLibrary *library)
{
    Region *region = image_find_region(&cache->memory, library->address);
    if (!region)
        guard_damaged(&cache->guard, "the header of %.200s lies outside its mappings", library->path);
    View header = view_from(&region->content, library->address - region->address, "a mapping");
    if (view_u32(&header, 0) != MH_MAGIC_64)
        guard_damaged(&cache->guard, "%.200s does not start with a 64-bit Mach header", library->path);
    return header;
}

bool cache_holds_dylib(SharedCache *cache, const CachedLibrary *library)
{
    View header = find_mach_header(cache, library);
    return view_u32(&header, MACH_HEADER_TYPE) == MACH_TYPE_DYLIB;
}

MachO cache_parse_library(SharedCache *cache, Arena *arena, const CachedLibrary *library)
{
    MachO macho;
    macho_parse_cached(arena, find_mach_header(cache, library), library->address, &macho);
    macho.export_trie = find_in_linkedit(cache, &macho, macho.export_trie_extent, "an export trie");
    macho.function_starts = find_in_linkedit(cache, &macho, macho.function_starts_extent, "a list of function starts");
    return macho;
}
