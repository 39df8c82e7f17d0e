/* objcd-scan: writes one image pack to stdout and exits 0, or one message to stderr and exits 2. */
#include "bounds.h"
#include "sandbox.h"
#include "scan.h"
#include "wire.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: objcd-scan [OPTION]... PATH... > PACK\n"
    "Reads Mach-O files, bundles, folders and archives, and writes an image pack. objcctl and objcd run it for you.\n"
    "\n"
    "  --arch A         the architecture to read; by default arm64, arm64e, x86_64 or the only one\n"
    "  --world-arch A   the architecture that the world holds, and so the default\n"
    "  --platform P     what to take from an xcframework, such as ios, ios-simulator or macos\n"
    "  --no-deps        do not look for the libraries that the inputs link\n"
    "  --every-process  also describe extensions, helpers and plug-ins, each as a process of its own\n"
    "  --refs           also read which function refers to each selector, class and imported symbol\n"
    "  --search DIR     also record the libraries and object files under DIR, as not loaded\n"
    "  --dsym PATH      also record the symbols of the dSYMs under PATH\n"
    "  --stdin NAME     read the one input from stdin, and call it NAME\n"
    "  --parent PID     end when the parent process, PID, does";

typedef struct {
    Arena arena;
    Error error;
    int count;
    char **words;
    bool filtered;
    ScanOptions options;
    PackTexts search, dsyms;
    const char *stdin_name, *parent, *answer;
} Run;

static int parse_options(Run *run)
{
    static const struct option OPTIONS[] = {
        {"arch", required_argument, NULL, 'a'},
        {"world-arch", required_argument, NULL, 'w'},
        {"platform", required_argument, NULL, 'p'},
        {"no-deps", no_argument, NULL, 'n'},
        {"every-process", no_argument, NULL, 'e'},
        {"refs", no_argument, NULL, 'r'},
        {"search", required_argument, NULL, 's'},
        {"stdin", required_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {"parent", required_argument, NULL, 'P'},
        {"dsym", required_argument, NULL, 'd'},
        {0},
    };
    for (int option; (option = getopt_long(run->count, run->words, ":", OPTIONS, NULL)) != -1;)
        switch (option) {
        case 'a':
            run->options.arch = optarg;
            break;
        case 'w':
            run->options.world_arch = optarg;
            break;
        case 'p':
            run->options.platform = optarg;
            break;
        case 'n':
            run->options.no_deps = true;
            break;
        case 'e':
            run->options.every_process = true;
            break;
        case 'r':
            run->options.refs = true;
            break;
        case 's':
            VEC_PUSH(&run->arena, &run->search, optarg);
            break;
        case 'd':
            VEC_PUSH(&run->arena, &run->dsyms, optarg);
            break;
        case 'i':
            run->stdin_name = optarg;
            break;
        case 'P':
            run->parent = optarg;
            break;
        case 'h':
        case 'v':
            run->answer = option == 'h' ? USAGE : "objcd-scan " OBJCD_VERSION;
            return 0;
        default:
            return error_set(&run->error, ERROR_INVALID, "%s %s; see objcd-scan --help", run->words[optind - 1],
                             option == ':' ? "needs a value" : "is not an option");
        }
    bool has_paths = optind < run->count || run->search.count || run->dsyms.count;
    if (run->stdin_name && (has_paths || !*text_leaf(run->stdin_name)))
        return error_set(&run->error, ERROR_INVALID,
                         "an image from stdin needs a name that is not a folder's, and no other input");
    return has_paths || run->stdin_name ? 0 : error_set(&run->error, ERROR_INVALID, "%s", USAGE);
}

static int open_path(Run *run, File *disk, const char *path, Files *files)
{
    File *file;
    int r = run->stdin_name ? file_open_descriptor(&run->arena, STDIN_FILENO, path, &file, &run->error)
                            : file_open_given(&run->arena, disk, path, &file, &run->error);
    if (r == 0)
        VEC_PUSH(&run->arena, files, file);
    return r;
}

static int finish_output(Error *error)
{
    return fflush(stdout) || ferror(stdout) ? error_set_errno(error, ERROR_STORE, "cannot write the scanner's output")
                                            : 0;
}

static int write_bytes(void *stream, const char *data, size_t size)
{
    return fwrite(data, 1, size, stream) == size ? 0 : -1;
}

static int write_pack(Run *run)
{
    File *disk = file_new_disk(&run->arena);
    Pack pack = {0};
    int r = run->stdin_name ? open_path(run, disk, run->stdin_name, &run->options.inputs) : 0;
    for (int i = optind; r == 0 && i < run->count; i++)
        r = open_path(run, disk, run->words[i], &run->options.inputs);
    for (uint32_t i = 0; r == 0 && i < run->search.count; i++)
        r = open_path(run, disk, run->search.items[i], &run->options.search);
    for (uint32_t i = 0; r == 0 && i < run->dsyms.count; i++)
        r = open_path(run, disk, run->dsyms.items[i], &run->options.dsyms);
    if (!run->filtered)
        VEC_PUSH(&run->arena, &pack.warnings,
                 "the scanner ran without its system-call filter, which this kernel lacks");
    if (r < 0 || (r = scan(&run->arena, &run->options, &pack, &run->error)) < 0)
        return r;
    Value document = pack_to_value(&run->arena, &pack);
    if (wire_size(document) > LIMIT_PACK_BYTES)
        return error_set(&run->error, ERROR_LIMIT,
                         "the inputs are over the limit of %d MiB for an image pack; give fewer at once",
                         (int)(LIMIT_PACK_BYTES / MIB));
    wire_pack(&(msgpack_packer){stdout, write_bytes}, document);
    return finish_output(&run->error);
}

static int run_command(void *context)
{
    Run *run = context;
    int r = parse_options(run);
    if (r < 0)
        return r;
    if (run->answer) {
        puts(run->answer);
        return finish_output(&run->error);
    }
    if (isatty(STDOUT_FILENO))
        return error_set(&run->error, ERROR_INVALID,
                         "an image pack is not for a terminal; use objcctl pack PATH -o FILE");
    uint64_t parent;
    if (run->parent && !(text_to_number(run->parent, &parent) && sandbox_end_with((pid_t)parent)))
        return error_set(&run->error, ERROR_INVALID, "%s is not the scanner's parent process", run->parent);
    run->filtered = sandbox_enter();
    return write_pack(run);
}

int main(int count, char **words)
{
    static Run run;
    run.count = count;
    run.words = words;
    int r = arena_run(&run.arena, run_command, &run, &run.error);
    if (r == -ERROR_SYSTEM && file_in_hand)
        fprintf(stderr, "%s: %s\n", file_in_hand, run.error.message);
    else if (r < 0)
        fprintf(stderr, "%s\n", run.error.message);
    _exit(r < 0 ? EXIT_REFUSED : 0); /* exit handlers, such as the leak checker's, cannot run in the sandbox */
}
