/* As much of libcuda.so.1 as asks things of the system. NODES is the folder that stands for /dev.
   It has two cards, and numbers them the other way round from their slots, as CUDA may. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fail(const char *what) { perror(what); return 304; }

static int slot(void) {
    const char *chosen = getenv("CUDA_VISIBLE_DEVICES");
    if (!chosen || *chosen == '0' || !strncmp(chosen, "GPU-01", 6)) return 1;
    return *chosen == '1' || !strncmp(chosen, "GPU-00", 6) ? 0 : -1;
}

static int open_node(const char *node) {
    if (access(node, F_OK) && !mknod(node, S_IFREG, 0)) {
        if (chown(node, -1, GROUP) || chmod(node, MODE)) return -1;
    }
    return open(node, O_RDWR);
}

int cuInit(unsigned flags) {
    char name[64];
    if (slot() < 0) return 100;
    if (open_node(NODES "/nvidiactl") < 0) return fail("nvidiactl");
    if (open_node(NODES "/nvidia-uvm") < 0) return fail("nvidia-uvm");
    if (syscall(SYS_memfd_create, "driver", 0) < 0) return fail("memfd_create");
    snprintf(name, sizeof name, "/proc/self/task/%d/comm", gettid());
    if (open(name, O_WRONLY | O_TRUNC) < 0) return fail(name);
    if (open("/proc/stat", O_RDONLY) < 0) return fail("/proc/stat");
    return 0;
}

int cuDeviceGet(int *device, int ordinal) { *device = slot(); return 0; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, device, 16); return 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { memset(uuid, device + 16 * MIG, 16); return 0; }
