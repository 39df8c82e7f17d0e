/* The first bytes of each kind of file that people give by mistake or on purpose, and the advice for each. */
#include "format.h"

#include "pack.h"

typedef struct {
    Format format;
    size_t offset;
    const char *magic;
    size_t size;
} Signature;

#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const Signature SIGNATURES[] = {
    {FORMAT_MACHO, AT(0, "\xcf\xfa\xed\xfe")},
    {FORMAT_MACHO, AT(0, "\xce\xfa\xed\xfe")},
    {FORMAT_BIG_ENDIAN, AT(0, "\xfe\xed\xfa\xce")},
    {FORMAT_BIG_ENDIAN, AT(0, "\xfe\xed\xfa\xcf")},
    {FORMAT_FAT, AT(0, "\xca\xfe\xba\xbe")},
    {FORMAT_FAT, AT(0, "\xca\xfe\xba\xbf")},
    {FORMAT_STATIC_ARCHIVE, AT(0, "!<arch>\n")},
    {FORMAT_THIN_ARCHIVE, AT(0, "!<thin>\n")},
    {FORMAT_CONTAINER, AT(257, "ustar")},
    {FORMAT_BITCODE, AT(0, "BC\xc0\xde")},
    {FORMAT_BITCODE, AT(0, "\xde\xc0\x17\x0b")},
    {FORMAT_LFS_POINTER, AT(0, "version https://git-lfs")},
    {FORMAT_ELF, AT(0, "\177ELF")},
    {FORMAT_WINDOWS, AT(0, "MZ")},
    {FORMAT_TEXT_STUB, AT(0, "--- !tapi")},
    {FORMAT_TEXT_STUB, AT(0, "---\narchs:")},
    {FORMAT_SHARED_CACHE, AT(0, "dyld_v1")},
    {FORMAT_INSTALLER, AT(0, "xar!")},
    {FORMAT_OTHER_ARCHIVE, AT(0, "7z\xbc\xaf")},
    {FORMAT_OTHER_ARCHIVE, AT(0, "Rar!")},
    {FORMAT_SCRIPT, AT(0, "#!")},
};

static const Signature ZIP_SIGNATURES[] = {
    {FORMAT_CONTAINER, AT(0, "PK\3\4")},
    {FORMAT_CONTAINER, AT(0, "PK\5\6")},
};

/* gzip, bzip2, xz and zstd. */
static const Signature COMPRESSION_SIGNATURES[] = {
    {FORMAT_CONTAINER, AT(0, "\x1f\x8b")},
    {FORMAT_CONTAINER, AT(0, "BZh")},
    {FORMAT_CONTAINER, AT(0, "\3757zXZ")},
    {FORMAT_CONTAINER, AT(0, "\x28\xb5\x2f\xfd")},
};

static const char *const REFUSALS[] = {
    [FORMAT_EMPTY] = "is empty; build, copy or download it again",
    [FORMAT_BIG_ENDIAN] = "is a PowerPC Mach-O file; use an Arm or Intel build",
    [FORMAT_BITCODE] = "is LLVM bitcode, not machine code; use the linked binary, or compile without -flto",
    [FORMAT_LFS_POINTER] = "is a Git LFS pointer, not the file itself; run git lfs pull",
    [FORMAT_ELF] = "is an ELF file, not Mach-O; use the build for iOS or macOS",
    [FORMAT_WINDOWS] = "is a Windows program, not Mach-O; use the build for iOS or macOS",
    [FORMAT_JAVA_CLASS] = "is a Java class, not Mach-O; use the build for iOS or macOS",
    [FORMAT_TEXT_STUB] = "is a .tbd text stub, which lists symbols but no methods; use the library that it stands for",
    [FORMAT_SHARED_CACHE] = "is a dyld shared cache; give it with --base, to answer an app against it",
    [FORMAT_THIN_ARCHIVE] = "is a GNU thin archive, which only names its members; use the object files",
    [FORMAT_INSTALLER] = "is an installer package; unpack it, and use the app or library inside",
    [FORMAT_OTHER_ARCHIVE] = "is a 7z or RAR archive; unpack it, or use a zip or tar archive",
    [FORMAT_SCRIPT] = "is a script, not a Mach-O file; use the binary that it starts",
};

/* A Java class has a fat file's magic, and then a version of 45 or more where that has its count of slices. */
static bool is_java_class(const uint8_t *head, size_t size)
{
    enum { FIRST_JAVA_VERSION = 45 };
    if (size < 8 || head[3] != 0xbe)
        return false;
    return head[4] || head[5] || head[6] || head[7] >= FIRST_JAVA_VERSION;
}

static bool is_json_stub(Bytes head)
{
    static const char *const KEYS[] = {"\"tapi_tbd_version\"", "\"main_library\""};
    size_t size = head.size < FORMAT_HEAD_BYTES ? head.size : FORMAT_HEAD_BYTES;
    if (*(const char *)head.data != '{')
        return false;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (memmem(head.data, size, KEYS[i], strlen(KEYS[i])))
            return true;
    return false;
}

static const Signature *find_signature(Bytes head, const Signature *signatures, size_t count)
{
    for (const Signature *signature = signatures; signature < signatures + count; signature++) {
        if (head.size < signature->offset + signature->size)
            continue;
        if (memcmp((const char *)head.data + signature->offset, signature->magic, signature->size) == 0)
            return signature;
    }
    return NULL;
}

bool format_is_zip(Bytes head)
{
    return find_signature(head, ZIP_SIGNATURES, COUNT_OF(ZIP_SIGNATURES));
}

bool format_is_compressed(Bytes head)
{
    return find_signature(head, COMPRESSION_SIGNATURES, COUNT_OF(COMPRESSION_SIGNATURES));
}

Format format_of(Bytes head)
{
    if (!head.size)
        return FORMAT_EMPTY;
    if (format_is_zip(head) || format_is_compressed(head))
        return FORMAT_CONTAINER;
    const Signature *known = find_signature(head, SIGNATURES, COUNT_OF(SIGNATURES));
    if (known && known->format == FORMAT_FAT && is_java_class(head.data, head.size))
        return FORMAT_JAVA_CLASS;
    if (known)
        return known->format;
    if (pack_has_magic(head))
        return FORMAT_PACK;
    return is_json_stub(head) ? FORMAT_TEXT_STUB : FORMAT_OTHER;
}

const char *format_refusal(Format format)
{
    if ((size_t)format < COUNT_OF(REFUSALS) && REFUSALS[format])
        return REFUSALS[format];
    return "is not a Mach-O file; use an executable, library, object file, bundle, zip, tar or image pack";
}
