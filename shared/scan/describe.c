/*
 * The steps that read one image: parse its files, lay them out in memory, apply their fixups, and then read the
 * metadata and the facts. They run in an arena of their own, and only the encoded result is kept.
 */
#include "describe.h"

#include "bounds.h"
#include "code/code.h"
#include "fixups.h"
#include "format.h"
#include "link_edit.h"
#include "link_facts.h"
#include "member_files.h"
#include "metadata.h"
#include "slices.h"

#include <assert.h>

/* The guard's budget: a sound file needs far less. */
enum { WORK_PER_BYTE = 32, LEAST_WORK = 1 << 20 };

typedef struct {
    const Part *parts;
    size_t count;
    CodeReading reading;
    Arena *arena; /* for the result */
    Description *description;
    MappedImage image;
    LinkEditErrand errand;
} Job;

/* `member` and `member_flags` count only if it is an object file. */
static void add_file(MappedImage *image, View file, const char *member, uint32_t member_flags)
{
    MachO macho;
    macho_parse(image->arena, file, &macho);
    if (macho.kind == PACK_KIND_SYMBOLS)
        guard_fail(image->guard, ERROR_REFUSED, DSYM_REFUSAL);

    bool alone = !image->files.count && !(member_flags & PACK_MEMBER_ARCHIVED);
    if (macho.kind != PACK_KIND_OBJECTS && !alone)
        guard_fail(image->guard, ERROR_INPUT, "is a linked image among object files; give it as a file of its own");
    const MachO *first = image->files.count ? &image->files.items[0] : &macho;
    if (first->kind != macho.kind)
        guard_fail(image->guard, ERROR_INPUT, "is an object file, but %s is a linked image; give that one by itself",
                   first->name);
    if (!pack_arch_compatible(macho.arch, first->arch) || macho.word_size != first->word_size)
        guard_fail(image->guard, ERROR_INPUT, "is for %s, but %s is for %s; build them for one architecture",
                   macho.arch, first->name, first->arch);

    VEC_PUSH(image->arena, &image->files, macho);
    if (macho.kind == PACK_KIND_OBJECTS)
        VEC_PUSH(image->arena, &image->pack.members, {image_name(image, member), member_flags});
}

static void add_part(MappedImage *image, const Part *part)
{
    View file = {part->content.data, part->content.size, image->guard, "the file"};
    Format format = format_of(part->content);
    image->guard->subject = part->name;
    if (format == FORMAT_MACHO) {
        add_file(image, file, part->leaf, 0);
        return;
    }
    if (format != FORMAT_STATIC_ARCHIVE)
        guard_fail(image->guard, ERROR_REFUSED, "%s", format_refusal(format));

    ArchiveMembers members = slices_archive_members(image->arena, &file, UINT32_MAX);
    VEC_EACH (member, &members) {
        image->guard->subject = arena_printf(image->arena, "%s(%s)", part->name, member->name);
        const char *name = arena_printf(image->arena, "%s(%s)", part->leaf, member->name);
        add_file(image, member->content, name, PACK_MEMBER_ARCHIVED);
    }
}

/* What an image of any kind takes from its first file. */
static void fill_common_header(MappedImage *image)
{
    const MachO *first = &image->files.items[0];
    PackImage *pack = &image->pack;
    image->word_size = first->word_size;
    pack->word_size = first->word_size;
    pack->kind = first->kind;
    pack->arch = first->arch;
    pack->platform = first->platform;
    pack->minimum_os = first->minimum_os;
    pack->sdk = first->sdk;
    pack->install_name = "";
    pack->uuid = "";
}

static void fill_linked_header(MappedImage *image)
{
    assert(image->files.count == 1);
    const MachO *macho = &image->files.items[0];
    PackImage *pack = &image->pack;
    fill_common_header(image);
    pack->install_name = macho->install_name;
    pack->uuid = macho->uuid;
    pack->base_address = macho->base_address;
    if (macho->flags & MH_WEAK_DEFINES)
        pack->flags |= PACK_IMAGE_WEAK_DEFINES;
    VEC_EACH (library, &macho->libraries)
        VEC_PUSH(image->arena, &pack->libraries, {image_name(image, library->name), library->flags});
    VEC_EACH (path, &macho->run_paths)
        VEC_PUSH(image->arena, &pack->run_paths, image_name(image, *path));
    VEC_EACH (segment, &macho->segments)
        if (segment->address + segment->size > pack->end_address)
            pack->end_address = segment->address + segment->size;
}

static void map_linked_file(MappedImage *image)
{
    const MachO *macho = &image->files.items[0];
    VEC_EACH (segment, &macho->segments) {
        View content = segment->content;
        if (content.size > segment->size)
            content.size = segment->size;
        image_add_region(image, segment->address, content);
    }
    image_sort_regions(image);
    VEC_RESERVE(image->arena, &image->pack.methods, macho_most_functions(macho));

    if (macho->chained_fixups.size)
        fixups_apply_chains(image, macho);
    else if (macho->binds.data)
        fixups_apply_opcodes(image, macho);
    else
        fixups_apply_external_relocations(image, macho);
}

void describe_header(MappedImage *image, const MachO *macho)
{
    VEC_PUSH(image->arena, &image->files, *macho);
    fill_linked_header(image);
}

void describe_load_linked(MappedImage *image, View file)
{
    MachO macho;
    macho_parse(image->arena, file, &macho);
    if (macho.kind == PACK_KIND_OBJECTS || macho.kind == PACK_KIND_SYMBOLS)
        guard_fail(image->guard, ERROR_REFUSED, "is not a linked executable, library or bundle");
    describe_header(image, &macho);
    map_linked_file(image);
}

static void list_member_files(MappedImage *image, const Part *parts, size_t count)
{
    Arena *arena = image->arena;
    MemberFiles list = {0};
    for (size_t i = 0; i < count; i++) {
        PackString name = pack_strings_intern(arena, &list.strings, parts[i].leaf);
        PackString key = pack_strings_intern(arena, &list.strings, parts[i].key);
        VEC_PUSH(arena, &list.files, {name, key});
    }
    pack_add_fact(arena, &image->pack, &FACT_MEMBER_FILES, &list);
}

static void read_image(void *context)
{
    Job *job = context;
    MappedImage *image = &job->image;
    for (size_t i = 0; i < job->count; i++)
        add_part(image, &job->parts[i]);
    if (!image->files.count)
        guard_fail(image->guard, ERROR_REFUSED, "is a static archive that is empty of Mach-O files; use another build");

    if (image->files.items[0].kind == PACK_KIND_OBJECTS) {
        fill_common_header(image);
        fixups_link_objects(image);
    } else {
        fill_linked_header(image);
        link_edit_send_ahead(image, &job->errand);
        map_linked_file(image);
        link_facts_add(image);
    }
    metadata_read(image);
    metadata_annotate(image);
    if (job->reading == CODE_READ_WHOLE)
        code_read(image);
    else if (job->reading == CODE_READ_BRIEFLY)
        code_read_briefly(image);
    if (job->parts->resource_words)
        words_add_fact(image, job->parts->resource_words);
    if (job->count > 1)
        list_member_files(image, job->parts, job->count);
}

void describe_pack_image(Arena *arena, const PackImage *image, Bytes encoded, Description *description)
{
    *description = (Description){
        .encoded = encoded,
        .kind = image->kind,
        .arch = arena_strdup(arena, image->arch),
        .install_name = arena_strdup(arena, image->install_name),
        .platform = arena_strdup(arena, image->platform),
        .second_platform = "",
        .minimum_os = image->minimum_os,
        .sdk = image->sdk,
    };
    VEC_EACH (library, &image->libraries) {
        const char *name = arena_strdup(arena, pack_string(image, library->name));
        VEC_PUSH(arena, &description->libraries, {name, library->flags});
    }
    VEC_EACH (path, &image->run_paths)
        VEC_PUSH(arena, &description->run_paths, arena_strdup(arena, pack_string(image, *path)));
}

static void keep_result(Arena *arena, const MappedImage *image, Description *description)
{
    const MachO *first = &image->files.items[0];
    describe_pack_image(arena, &image->pack, pack_image_encode(arena, &image->pack), description);
    description->second_platform = first->second_platform;
    VEC_EACH (variable, &first->environment)
        VEC_PUSH(arena, &description->environment, arena_strdup(arena, *variable));
}

static int run_job(void *context)
{
    Job *job = context;
    int r = guard_run(job->image.guard, read_image, job);
    if (r == 0)
        keep_result(job->arena, &job->image, job->description);
    return r;
}

Description description_copy(Arena *arena, const Description *description)
{
    Description copy = {
        .encoded = {arena_copy(arena, description->encoded.data, description->encoded.size), description->encoded.size},
        .kind = description->kind,
        .arch = arena_strdup(arena, description->arch),
        .install_name = arena_strdup(arena, description->install_name),
        .platform = arena_strdup(arena, description->platform),
        .second_platform = arena_strdup(arena, description->second_platform),
        .minimum_os = description->minimum_os,
        .sdk = description->sdk,
    };
    VEC_EACH (library, &description->libraries)
        VEC_PUSH(arena, &copy.libraries, {arena_strdup(arena, library->name), library->flags});
    VEC_EACH (path, &description->run_paths)
        VEC_PUSH(arena, &copy.run_paths, arena_strdup(arena, *path));
    VEC_EACH (variable, &description->environment)
        VEC_PUSH(arena, &copy.environment, arena_strdup(arena, *variable));
    return copy;
}

int describe_image(Arena *arena, const Part *parts, size_t count, CodeReading reading, Description *description,
                   Error *error)
{
    assert(count > 0);
    Arena scratch = {0};
    Guard guard = {.budget = LEAST_WORK, .error = error};
    for (size_t i = 0; i < count; i++)
        guard.budget += WORK_PER_BYTE * (uint64_t)parts[i].content.size;

    Job job = {parts, count, reading, arena, description, {.arena = &scratch, .guard = &guard}};
    Arena *arenas[] = {arena, &scratch};
    int r = arenas_run(arenas, COUNT_OF(arenas), run_job, &job, error);
    if (r == -ERROR_SYSTEM)
        r = error_set(error, ERROR_LIMIT, "%s needs more than the scanner's limit of %d GiB of memory", parts->name,
                      (int)(LIMIT_SCANNER_MEMORY / GIB));
    link_edit_release(&job.errand);
    arena_free(&scratch);
    return r;
}
