#include "describe.h"

#include "bounds.h"
#include "fixups.h"
#include "format.h"
#include "member_files.h"
#include "metadata.h"
#include "slices.h"

enum { WORK_PER_BYTE = 32, LEAST_WORK = 1 << 20 };

typedef struct {
    const Part *parts;
    size_t count;
    bool refs;
    MappedImage image;
} Job;

static void add_file(MappedImage *image, View file, const char *member, uint32_t member_flags)
{
    MachO macho;
    macho_parse(image->arena, file, &macho);
    const MachO *first = image->files.count ? image->files.items : &macho;
    if (macho.kind != PACK_KIND_OBJECTS && (member_flags || first != &macho))
        guard_fail(image->guard, ERROR_INPUT, "is a linked image among object files; give it as a file of its own");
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
        add_file(image, member->content, arena_printf(image->arena, "%s(%s)", part->leaf, member->name),
                 PACK_MEMBER_ARCHIVED);
    }
}

static void load_linked(MappedImage *image, const MachO *macho)
{
    PackImage *pack = &image->pack;
    pack->install_name = macho->install_name;
    pack->uuid = macho->uuid;
    pack->base_address = macho->base_address;
    pack->flags |= macho->flags & MH_WEAK_DEFINES ? PACK_IMAGE_WEAK_DEFINES : 0;
    VEC_EACH (library, &macho->libraries)
        VEC_PUSH(image->arena, &pack->libraries, {image_name(image, library->name), library->flags});
    VEC_EACH (path, &macho->run_paths)
        VEC_PUSH(image->arena, &pack->run_paths, image_name(image, *path));
    VEC_EACH (segment, &macho->segments) {
        View content = segment->content;
        content.size = content.size < segment->size ? content.size : segment->size;
        image_add_region(image, segment->address, content);
        if (segment->address + segment->size > pack->end_address)
            pack->end_address = segment->address + segment->size;
    }
    image_sort_regions(image);
    VEC_RESERVE(image->arena, &pack->methods, macho_most_functions(macho));
    if (macho->chained_fixups.size)
        fixups_apply_chains(image, macho);
    else if (macho->binds.data)
        fixups_apply_opcodes(image, macho);
    else
        fixups_apply_external_relocations(image, macho);
}

static void list_member_files(Image *image, const Part *parts, size_t count)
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
    const MachO *first = image->files.items;
    image->pack.arch = first->arch;
    image->pack.platform = first->platform;
    image->pack.install_name = image->pack.uuid = "";
    image->pack.kind = first->kind;
    image->pack.word_size = image->word_size = first->word_size;
    if (first->kind == PACK_KIND_OBJECTS)
        fixups_link_objects(image);
    else
        load_linked(image, first);
    metadata_read(image);
    metadata_annotate(image);
    if (job->count > 1)
        list_member_files(image, job->parts, job->count);
}

static int run_job(void *context)
{
    Job *job = context;
    return guard_run(job->image.guard, read_image, job);
}

void describe_pack_image(Arena *arena, const PackImage *image, Bytes encoded, Description *description)
{
    *description = (Description){
        .encoded = encoded,
        .arch = arena_strdup(arena, image->arch),
        .platform = arena_strdup(arena, image->platform),
        .install_name = arena_strdup(arena, image->install_name),
        .kind = image->kind,
    };
    VEC_EACH (library, &image->libraries)
        VEC_PUSH(arena, &description->libraries, arena_strdup(arena, pack_string(image, library->name)));
    VEC_EACH (path, &image->run_paths)
        VEC_PUSH(arena, &description->run_paths, arena_strdup(arena, pack_string(image, *path)));
}

int describe_image(Arena *arena, const Part *parts, size_t count, bool refs, Description *description, Error *error)
{
    Arena scratch = {0};
    Guard guard = {.budget = LEAST_WORK, .error = error};
    Job job = {parts, count, refs, {.arena = &scratch, .guard = &guard}};
    for (size_t i = 0; i < count; i++)
        guard.budget += WORK_PER_BYTE * (uint64_t)parts[i].content.size;
    int r = arena_run(&scratch, run_job, &job, error);
    if (r == -ERROR_SYSTEM)
        r = error_set(error, ERROR_LIMIT, "%s needs more than the scanner's limit of %d GiB of memory", parts->name,
                      (int)(LIMIT_SCANNER_MEMORY / GIB));
    if (r == 0)
        describe_pack_image(arena, &job.image.pack, pack_image_encode(arena, &job.image.pack), description);
    arena_free(&scratch);
    return r;
}
