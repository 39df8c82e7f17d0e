/* The fact that lists the files of an image of objects, and the names of that image's members. */
#include "member_files.h"

static const PackTable TABLES[] = {
    PACK_TABLE(MemberFiles, files, "ss"),
    {0},
};

const FactKind FACT_MEMBER_FILES = {
    .name = "member_files",
    .contents = "list of files",
    .remedy = "read the files again",
    .size = sizeof(MemberFiles),
    .layout = {offsetof(MemberFiles, strings), TABLES},
};

/* Takes one more component into `tail`, which is an end of `key`. The whole key stays as it is. */
static const char *longer_tail(const char *key, const char *tail)
{
    if (tail > key)
        tail--;
    while (tail > key && tail[-1] != '/')
        tail--;
    return tail;
}

const char **member_files_choose_names(Arena *arena, const char *const *keys, uint32_t count)
{
    const char **names = ARENA_ARRAY(arena, const char *, count);
    for (uint32_t i = 0; i < count; i++)
        names[i] = text_leaf(keys[i]);

    /* Each round lengthens the names that are still shared. */
    bool lengthened = true;
    while (lengthened) {
        Map users = {0};
        for (uint32_t i = 0; i < count; i++)
            map_at(arena, &users, names[i])->number++;
        lengthened = false;
        for (uint32_t i = 0; i < count; i++) {
            if (map_get(&users, names[i]).number == 1 || names[i] == keys[i])
                continue;
            names[i] = longer_tail(keys[i], names[i]);
            lengthened = true;
        }
    }
    return names;
}

static const char *end_of_file_name(const char *member)
{
    const char *parenthesis = text_ends_with(member, ")") ? strrchr(member, '(') : NULL;
    return parenthesis ?: member + strlen(member);
}

const char *member_file_name(Arena *arena, const char *member)
{
    return arena_copy(arena, member, (size_t)(end_of_file_name(member) - member));
}

const char *member_bare_name(const char *member)
{
    const char *start = end_of_file_name(member);
    while (start > member && start[-1] != '/')
        start--;
    return start;
}
