/*
 * The contract between exitlab and its workload program, which is /init in a Linux guest or a
 * process on the host.
 *
 * They share one block of memory, and take turns. The program rings the doorbell when it has
 * started and after each reply; when the doorbell returns, there is a new request.
 */
#pragma once

#include "guest/abi.h"

/*
 * In a guest the block is ordinary RAM, and so scattered. Before it first rings, the program writes
 * the physical address of each piece, divided by the size of a piece, to LINUX_MMIO_PIECE.
 */
#define LINUX_MMIO_DOORBELL ABI_MMIO_DOORBELL
#define LINUX_MMIO_PIECE (ABI_DEVICE_BASE + 0x30)
#define LINUX_PIECE_BYTES 4096
#define LINUX_BLOCK_PIECES ((sizeof(struct linux_block) - 1) / LINUX_PIECE_BYTES + 1)

/*
 * On the host this is argv[0]. Three descriptors follow: a socket to ring on, the block, and a pipe
 * that closes when exitlab ends.
 */
#define LINUX_HOST_NAME "exitlab-workload"

/*
 * A guest that cannot map /dev/mem prints this on its console, with the physical address of a page
 * in hex. The monitor takes that page out of RAM, and answers in it as at ABI_DEVICE_BASE.
 */
#define LINUX_WINDOW_REQUEST "exitlab-window "

#define LINUX_WORDS_BYTES 0x10000
#define LINUX_TEXT_BYTES 1024
#define LINUX_OUTPUT_BYTES 0x10000

#define LINUX_PLACEMENTS(X) \
    X(TASKS_FREE, "scheduler") X(TASKS_TOGETHER, "together") X(TASKS_APART, "apart")
ABI_ENUM(linux_placement, LINUX_PLACEMENTS);

#define LINUX_UNMAPPINGS(X) X(BY_MADVISE, "madvise") X(BY_MPROTECT, "mprotect")
ABI_ENUM(linux_unmapping, LINUX_UNMAPPINGS);

enum linux_order {
    ORDER_DESCRIBE = 1, /* `sharing`, for one CPU */
    ORDER_PREPARE,      /* starts the workload of `setup`, and describes the kernel in `text` */
    ORDER_SAMPLE,       /* `samples` */
    ORDER_COUNT,        /* `counters` and CPU time, since the start */
    ORDER_OUTPUT,       /* `text`, from the latest run of the user's command */
};

struct linux_request {
    uint32_t order, cpu;
    uint64_t unrecorded;     /* samples to take and drop first */
    uint64_t samples, ticks; /* a batch ends at whichever it reaches first */
    uint64_t repeat;         /* operations in a sample */
};

struct linux_setup {
    char workload[32];
    uint64_t counter_hz;
    uint64_t idle_ns, threads, chain_bytes, huge_pages, placement, unmapping;
    char thp[2][32]; /* the host's `enabled` and `defrag`, for a guest to take over */
    uint32_t cpu_count;
    uint16_t cpus[ABI_MAX_VCPUS]; /* as this kernel numbers them; the samples are the first's */
};

/* The user's command. It is written only for linux.exec. */
struct linux_command {
    char root[256];    /* on the host, a folder to remove at the end; empty in a guest */
    char folder[512];  /* where it runs */
    char pattern[256]; /* finds its own figure; or empty */
    uint32_t word_count, variable_count;
    char words[LINUX_WORDS_BYTES]; /* its file, its words and its variables, each with its zero */
};

enum linux_failure {
    FAILURE_OF_WORKLOAD = 1, /* `text` says why */
    FAILURE_STATUS,          /* the command ended badly; from here on `text` is its output */
    FAILURE_NO_MATCH,
    FAILURE_NO_NUMBER,
};

/* What a CPU can share with others. */
enum linux_sharing {
    SHARES_CORE,
    SHARES_CLUSTER,
    SHARES_SOCKET,
    SHARES_L2,
    SHARES_L3,
    SHARES_NODE,
    SHARING_KINDS
};

struct linux_reply {
    uint64_t failed; /* an enum linux_failure, after which the program answers no more */
    uint64_t count;  /* of samples, or of all the bytes of which `text` holds the last */
    uint64_t status; /* as waitpid() gives it */
    uint64_t cpu_ns, own_cpu_ns;    /* of the whole workload, and of the thread that samples */
    uint64_t resumed_at, called_at; /* the counter before a batch, and after it */
    uint64_t counters[GUEST_COUNTERS];
    double figures;                  /* the sum of the command's own figures, since the start */
    uint64_t stopped;                /* whether a signal has the command stopped just now */
    char left[64];                   /* the name of a process that the command left behind */
    char sharing[SHARING_KINDS][64]; /* CPU lists from sysfs; empty where it has none */
};

struct linux_block {
    struct linux_request request;
    struct linux_reply reply;
    struct linux_setup setup;
    struct linux_command command;
    union {
        struct abi_sample samples[ABI_BATCH_SAMPLES];
        char text[LINUX_OUTPUT_BYTES];
    };
};
