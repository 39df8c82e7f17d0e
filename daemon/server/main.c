/* objcd's command line, and the state of its process. */
#include "log.h"
#include "server.h"

#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_ERROR = 2, ON_DEMAND_IDLE_SECONDS = 300 };

typedef struct {
    const char *socket, *state_dir;
    bool on_demand, has_idle_seconds;
    uint64_t idle_seconds;
} Options;

static void print_help(void)
{
    printf("usage: objcd [OPTION...]\n\n"
           "Serves the Objective-C runtime's class tables to objcctl, libobjcd and msgpack-rpc clients.\n"
           "Clients start it when they need it; run it yourself to choose where it lives or what it allows.\n\n"
           "  --socket PATH       listen here; default $OBJCD_SOCKET, else $XDG_RUNTIME_DIR/objcd/socket,\n"
           "                      else /tmp/objcd-UID/socket\n"
           "  --state-dir DIR     keep the worlds here; default $OBJCD_STATE_DIR, else $XDG_STATE_HOME/objcd,\n"
           "                      else ~/.local/state/objcd\n"
           "  --on-demand         start in the background unless one is running, and print the live socket\n"
           "  --idle-seconds N    exit after so long with no client; default 0 (never), or %d with --on-demand\n"
           "  --limit NAME=N      set one of the limits below\n"
           "  --help, --version\n\n"
           "Limits, with their defaults:\n",
           ON_DEMAND_IDLE_SECONDS);
    for (int i = 0; i < QUOTA_COUNT; i++)
        printf("  %-17s %11" PRIu64 "  %s\n", QUOTAS[i].name, QUOTAS[i].standard, QUOTAS[i].summary);
    printf("\nExample: objcd --socket /tmp/ci/socket --state-dir /tmp/ci/state --limit worlds=100\n");
}

static int parse_options(int argc, char **argv, Options *options, Quotas *quotas, Error *error)
{
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'}, {"state-dir", required_argument, NULL, 'd'},
        {"on-demand", no_argument, NULL, 'o'},    {"idle-seconds", required_argument, NULL, 'i'},
        {"limit", required_argument, NULL, 'l'},  {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        switch (option) {
        case 's':
            options->socket = optarg;
            break;
        case 'd':
            if (!*(options->state_dir = optarg))
                return error_set(error, ERROR_INVALID, "the state folder's path is empty");
            break;
        case 'o':
            options->on_demand = true;
            break;
        case 'i':
            if (!(options->has_idle_seconds = text_to_number(optarg, &options->idle_seconds)))
                return error_set(error, ERROR_INVALID, "--idle-seconds takes a whole number, not %s", optarg);
            break;
        case 'l':
            if (quotas_set(quotas, optarg, error) < 0)
                return -ERROR_INVALID;
            break;
        case 'h':
            print_help();
            exit(fflush(stdout) ? EXIT_ERROR : 0);
        case 'V':
            puts("objcd " OBJCD_VERSION);
            exit(fflush(stdout) ? EXIT_ERROR : 0);
        case ':':
            return error_set(error, ERROR_INVALID, "%s needs a value; see objcd --help", argv[optind - 1]);
        default:
            return error_set(error, ERROR_INVALID, "no option %s; see objcd --help", argv[optind - 1]);
        }
    }
    if (optind < argc)
        return error_set(error, ERROR_INVALID, "objcd takes no operand such as %s; commands are objcctl's",
                         argv[optind]);
    if (options->on_demand && !options->has_idle_seconds)
        options->idle_seconds = ON_DEMAND_IDLE_SECONDS;
    return 0;
}

/* Returns the number of descriptors that it may have. */
static uint64_t prepare_process(void)
{
    /* libuv aborts if a descriptor of its own is one of the first three. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    umask(077);
    /* The workers take turns at the same jobs, so a heap for each would only multiply what lies free. */
    mallopt(M_ARENA_MAX, 2);
    /* Left to itself, glibc learns to keep ever larger blocks in the heap, where spools would leave resident holes. */
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

int main(int argc, char **argv)
{
    static Startup startup;
    static Quotas quotas = {.spool_folder = startup.state_dir.text};
    static Server server = {&startup, &quotas};
    Options options = {0};
    Error error;
    int report = 0;
    uint64_t descriptors = prepare_process();
    if (parse_options(argc, argv, &options, &quotas, &error) < 0 ||
        startup_locate(&startup, options.socket, options.state_dir, &error) < 0 ||
        (options.on_demand && (report = detach(&error)) < 0)) {
        log_line(LOG_ERR, "%s", error.message);
        return EXIT_ERROR;
    }
    quotas_settle(&quotas, descriptors);
    server.idle_seconds = options.idle_seconds;
    server.detached = options.on_demand;

    int r = startup_claim(&startup, options.on_demand, &error);
    bool running_already = r == -ERROR_REFUSED;
    if (r == 0 && options.on_demand)
        detached_open_log(&startup);
    if (r < 0 || (r = server_open(&server, &error)) < 0) {
        log_line(LOG_ERR, "%s", error.message);
        store_close(server.store);
        startup_release(&startup);
    }
    if (options.on_demand)
        detached_report(report, startup.socket.text, r < 0 && !running_already ? &error : NULL);
    if (r < 0)
        return EXIT_ERROR;
    /* exit() would wait for libuv's threads. */
    if (!server_run(&server))
        _exit(0);
    return 0;
}
