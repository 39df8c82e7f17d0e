/*
 * objcd-scan: the one program that parses binaries and archives, which it does in a sandbox.
 *
 * It writes one image pack, or with --system one system file, to stdout and exits 0. Or it writes one message to stderr
 * and exits 2, or as --exact-status says. A system has no room for warnings, so those go to stderr, a line each. So
 * does its progress, in lines that start with a carriage return.
 */
#include "bounds.h"
#include "os.h"
#include "sandbox.h"
#include "scan.h"
#include "scan_status.h"
#include "system/scan_system.h"
#include "wire.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: objcd-scan [OPTION]... PATH... > PACK\n"
    "       objcd-scan --system [--arch A] [--progress] PATH > SYSTEM\n"
    "Reads Mach-O files, bundles, folders and archives, and writes an image pack. objcctl and objcd run it for you.\n"
    "\n"
    "  --arch A         the architecture to read; by default arm64, arm64e, x86_64 or the only one\n"
    "  --world-arch A   the architecture that the world holds, and so the default\n"
    "  --platform P     what to take from an xcframework, such as ios, ios-simulator or macos\n"
    "  --no-deps        do not look for the libraries that the inputs link\n"
    "  --every-process  also describe extensions, helpers and plug-ins, each as a process of its own\n"
    "  --refs           also read which function refers to each selector, class and imported symbol\n"
    "  --no-names       with --refs, leave out the names in strings and resources, which only `unused` needs\n"
    "  --brief          with --refs, read only what the rules of `check` need\n"
    "  --link-map FILE  take from the linker's map which library each part of its image came from\n"
    "  --search DIR     also record the libraries and object files under DIR, as not loaded\n"
    "  --dsym PATH      also record the symbols of the dSYMs under PATH\n"
    "  --stdin NAME     read the one input from stdin, and call it NAME\n"
    "  --system         read a dyld shared cache or a root folder, and write a system\n"
    "  --progress       with --system, count the libraries on stderr\n"
    "  --exact-status   on an error, exit with 16 plus its code in place of 2\n"
    "  --parent PID     end when the parent process, PID, does\n";

static const char NO_FILTER[] = "the scanner ran without its system-call filter, which this kernel lacks";

static const struct option OPTIONS[] = {
    {"arch", required_argument, NULL, 'a'},
    {"world-arch", required_argument, NULL, 'w'},
    {"platform", required_argument, NULL, 'p'},
    {"no-deps", no_argument, NULL, 'n'},
    {"every-process", no_argument, NULL, 'e'},
    {"refs", no_argument, NULL, 'r'},
    {"no-names", no_argument, NULL, 'N'},
    {"brief", no_argument, NULL, 'b'},
    {"link-map", required_argument, NULL, 'm'},
    {"search", required_argument, NULL, 's'},
    {"dsym", required_argument, NULL, 'd'},
    {"stdin", required_argument, NULL, 'i'},
    {"exact-status", no_argument, NULL, 'x'},
    {"system", no_argument, NULL, 'S'},
    {"progress", no_argument, NULL, 'G'},
    {"parent", required_argument, NULL, 'P'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

typedef struct {
    Arena arena;
    Error error;
    int word_count;
    char **words;

    /* From the command line. */
    ScanOptions options;
    PackTexts paths;
    PackTexts search;
    PackTexts dsyms;
    PackTexts link_maps;
    const char *stdin_name;
    const char *parent;
    bool exact_status;
    bool reads_system;
    bool shows_progress;
    const char *answer; /* to --help or --version, which is then all that is printed */

    bool filtered; /* the sandbox has its system-call filter */
} Run;

static int take_option(Run *run, int option)
{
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
    case 'N':
        run->options.no_names = true;
        break;
    case 'b':
        run->options.brief = true;
        break;
    case 'm':
        VEC_PUSH(&run->arena, &run->link_maps, optarg);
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
    case 'S':
        run->reads_system = true;
        break;
    case 'G':
        run->shows_progress = true;
        break;
    case 'x':
        run->exact_status = true;
        sandbox_set_time_out_status(scan_status_of_error(ERROR_LIMIT));
        break;
    case 'P':
        run->parent = optarg;
        break;
    case 'h':
        run->answer = USAGE;
        break;
    case 'v':
        run->answer = "objcd-scan " OBJCD_VERSION "\n";
        break;
    default:
        return error_set(&run->error, ERROR_INVALID, "%s %s; see objcd-scan --help", run->words[optind - 1],
                         option == ':' ? "needs a value" : "is not an option");
    }
    return 0;
}

static int check_inputs(Run *run)
{
    uint32_t count = run->paths.count + run->search.count + run->dsyms.count;
    if (run->stdin_name && (count || run->link_maps.count || !*text_leaf(run->stdin_name)))
        return error_set(&run->error, ERROR_INVALID,
                         "an image from stdin needs a name that is not a folder's, and no other input");
    if (run->reads_system && (run->paths.count != 1 || count != 1))
        return error_set(&run->error, ERROR_INVALID, "--system takes one path: a shared cache or a root folder");
    if (!count && !run->stdin_name)
        return error_set(&run->error, ERROR_INVALID, "%.*s", (int)strlen(USAGE) - 1, USAGE);
    return 0;
}

static int parse_command_line(Run *run)
{
    while (!run->answer) {
        int option = getopt_long(run->word_count, run->words, ":", OPTIONS, NULL);
        if (option == -1)
            break;
        int r = take_option(run, option);
        if (r < 0)
            return r;
    }
    for (int i = optind; i < run->word_count; i++)
        VEC_PUSH(&run->arena, &run->paths, run->words[i]);
    return run->answer ? 0 : check_inputs(run);
}

static int open_paths(Run *run, File *disk, const PackTexts *paths, Files *files)
{
    VEC_EACH (path, paths) {
        File *file;
        int r = file_open_given(&run->arena, disk, *path, &file, &run->error);
        if (r < 0)
            return r;
        VEC_PUSH(&run->arena, files, file);
    }
    return 0;
}

static int open_stdin(Run *run)
{
    File *file;
    int r = file_open_descriptor(&run->arena, STDIN_FILENO, run->stdin_name, &file, &run->error);
    if (r == 0)
        VEC_PUSH(&run->arena, &run->options.inputs, file);
    return r;
}

static int open_inputs(Run *run)
{
    if (run->stdin_name)
        return open_stdin(run);
    File *disk = file_new_disk(&run->arena);
    int r = open_paths(run, disk, &run->paths, &run->options.inputs);
    if (r == 0)
        r = open_paths(run, disk, &run->search, &run->options.search);
    if (r == 0)
        r = open_paths(run, disk, &run->dsyms, &run->options.dsyms);
    if (r == 0)
        r = open_paths(run, disk, &run->link_maps, &run->options.link_maps);
    return r;
}

/* Not stdio, which gives up on a pipe that does not block. A pack comes in many small pieces, so they are gathered. */
static struct {
    char pending[64 * KIB];
    size_t size;
    bool failed;
} output;

static void write_now(const void *data, size_t size)
{
    if (!output.failed)
        output.failed = !os_write_all(STDOUT_FILENO, data, size);
}

static void flush_output(void)
{
    write_now(output.pending, output.size);
    output.size = 0;
}

static int write_bytes(void *unused, const char *data, size_t size)
{
    (void)unused;
    if (size > sizeof output.pending - output.size)
        flush_output();
    if (size > sizeof output.pending) {
        write_now(data, size);
    } else if (size) {
        memcpy(output.pending + output.size, data, size);
        output.size += size;
    }
    return 0;
}

static int finish_output(Error *error)
{
    flush_output();
    return output.failed ? error_set_errno(error, ERROR_STORE, "cannot write the scanner's output") : 0;
}

static int write_pack(Run *run)
{
    Pack pack = {0};
    if (!run->filtered)
        VEC_PUSH(&run->arena, &pack.warnings, NO_FILTER);
    int r = scan(&run->arena, &run->options, &pack, &run->error);
    if (r < 0)
        return r;

    Value document = pack_to_value(&run->arena, &pack);
    if (wire_size(document) > LIMIT_PACK_BYTES)
        return error_set(&run->error, ERROR_LIMIT,
                         "the inputs are over the limit of %d MiB for an image pack; give fewer at once",
                         (int)(LIMIT_PACK_BYTES / MIB));
    wire_pack(&(msgpack_packer){NULL, write_bytes}, document);
    return finish_output(&run->error);
}

static void print_progress(uint32_t done, uint32_t total)
{
    if (done < total)
        fprintf(stderr, "\rlibrary %u of %u\n", done + 1, total);
    else
        fprintf(stderr, "\rindexing\n");
}

static int write_system(Run *run)
{
    SystemScan scan = {run->options.inputs.items[0], run->options.arch, run->shows_progress ? print_progress : NULL};
    if (!run->filtered)
        VEC_PUSH(&run->arena, &scan.warnings, NO_FILTER);
    Bytes system;
    int r = scan_system(&run->arena, &scan, &system, &run->error);
    if (r < 0)
        return r;

    VEC_EACH (warning, &scan.warnings)
        fprintf(stderr, "%s\n", *warning);
    write_bytes(NULL, system.data, system.size);
    return finish_output(&run->error);
}

static int run_command(void *context)
{
    Run *run = context;
    int r = parse_command_line(run);
    if (r < 0)
        return r;
    if (run->answer) {
        write_bytes(NULL, run->answer, strlen(run->answer));
        return finish_output(&run->error);
    }
    if (isatty(STDOUT_FILENO))
        return error_set(&run->error, ERROR_INVALID, "%s is not for a terminal; use objcctl %s PATH -o FILE",
                         run->reads_system ? "a system" : "an image pack", run->reads_system ? "system" : "pack");
    uint64_t parent;
    if (run->parent && !(text_to_number(run->parent, &parent) && sandbox_end_with((pid_t)parent)))
        return error_set(&run->error, ERROR_INVALID, "%s is not the scanner's parent process", run->parent);

    /* No input is opened before this. */
    run->filtered = sandbox_enter();
    r = open_inputs(run);
    if (r < 0)
        return r;
    return run->reads_system ? write_system(run) : write_pack(run);
}

int main(int count, char **words)
{
    static Run run;
    os_tune_heap_for_short_run();
    run.word_count = count;
    run.words = words;
    int r = arena_run(&run.arena, run_command, &run, &run.error);
    if (r == -ERROR_SYSTEM && file_in_hand)
        fprintf(stderr, "%s: %s\n", file_in_hand, run.error.message);
    else if (r < 0)
        fprintf(stderr, "%s\n", run.error.message);
    int status = run.exact_status ? scan_status_of_error(run.error.code) : EXIT_REFUSED;
    _exit(r < 0 ? status : 0); /* exit handlers, such as the leak checker's, cannot run in the sandbox */
}
