// An OpenCL layer that makes PoCL's devices pose as cards, and gives them faults. They still really compute.
//
// POSING_CARDS names a file of one letter for each device, read whenever it matters. Device i is at bus i + 1.
//   d discrete   i integrated   - gone from the list   b its compiler refuses   w it counts no survivor
//   s it launches no workgroup of over 128 lanes
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Places in the loader's table of functions.
enum { GET_DEVICE_IDS = 2, GET_DEVICE_INFO = 3, CREATE_CONTEXT = 4, CREATE_PROGRAM_WITH_SOURCE = 26, FLUSH = 46, LAUNCH = 59 };
enum { MAX_DEVICES = 8, MAX_ENTRIES = 256 };

static void *const *real;
static void *table[MAX_ENTRIES];
static void *devices[MAX_DEVICES];
static int opened;

static char state_of(int index) {
  char letters[MAX_DEVICES] = {0};
  FILE *file = fopen(getenv("POSING_CARDS"), "r");
  if (file) fread(letters, 1, MAX_DEVICES, file), fclose(file);
  return letters[index];
}

static int index_of(void *device) {
  int index = 0;
  while (devices[index] != device) index++;
  return index;
}

static int answer(const void *value, size_t bytes, void *into, size_t *size) {
  if (into) memcpy(into, value, bytes);
  if (size) *size = bytes;
  return 0;
}

static int get_device_ids(void *platform, uint64_t type, uint32_t most, void **into, uint32_t *count) {
  uint32_t all;
  int status = ((int (*)(void *, uint64_t, uint32_t, void **, uint32_t *))real[GET_DEVICE_IDS])(platform, type, MAX_DEVICES, devices, &all);
  if (status) return status;
  *count = 0;
  for (uint32_t index = 0; index < all && *count < most; index++)
    if (state_of(index) != '-') into[(*count)++] = devices[index];
  return 0;
}

static int get_device_info(void *device, uint32_t what, size_t room, void *into, size_t *size) {
  int index = index_of(device);
  switch (what) {
    case 0x1000: return answer(&(uint64_t){4}, 8, into, size);
    case 0x1023: return answer(&(uint64_t){16384}, 8, into, size);
    case 0x102b: return answer("Posing card", 12, into, size);
    case 0x1030: return answer("cl_khr_pci_bus_info", 20, into, size);
    case 0x1035: return answer(&(uint32_t){state_of(index) == 'i'}, 4, into, size);
    case 0x410f: return answer((uint32_t[]){0, index + 1, 0, 0}, 16, into, size);
    default: return ((int (*)(void *, uint32_t, size_t, void *, size_t *))real[GET_DEVICE_INFO])(device, what, room, into, size);
  }
}

static void *create_context(void *properties, uint32_t count, void **list, void *notify, void *data, int *status) {
  opened = index_of(list[0]);
  return ((void *(*)(void *, uint32_t, void **, void *, void *, int *))real[CREATE_CONTEXT])(properties, count, list, notify, data, status);
}

static void *create_program(void *context, uint32_t count, const char **sources, size_t *lengths, int *status) {
  char state = state_of(opened);
  const char *parts[] = {state == 'b' ? "#error refused by the posing compiler\n" : state == 'w' ? "#undef popcount\n#define popcount(a) 0\n" : "", sources[0]};
  return ((void *(*)(void *, uint32_t, const char **, size_t *, int *))real[CREATE_PROGRAM_WITH_SOURCE])(context, 2, parts, NULL, status);
}

static int flush(void *queue) {
  return state_of(opened) == '-' ? -5 : ((int (*)(void *))real[FLUSH])(queue);
}

static int launch(void *queue, void *kernel, uint32_t axes, size_t *offset, size_t *global, size_t *local, uint32_t count, void *after, void *event) {
  if (state_of(opened) == 's' && local[0] > 128) return -5;
  return ((int (*)(void *, void *, uint32_t, size_t *, size_t *, size_t *, uint32_t, void *, void *))real[LAUNCH])(queue, kernel, axes, offset, global, local, count, after, event);
}

int clGetLayerInfo(uint32_t what, size_t room, void *into, size_t *size) {
  return what == 0x4240 ? answer(&(uint32_t){100}, 4, into, size) : -30;
}

int clInitLayer(uint32_t entries, void *const *below, uint32_t *count, void ***ours) {
  real = below;
  table[GET_DEVICE_IDS] = get_device_ids;
  table[GET_DEVICE_INFO] = get_device_info;
  table[CREATE_CONTEXT] = create_context;
  table[CREATE_PROGRAM_WITH_SOURCE] = create_program;
  table[FLUSH] = flush;
  table[LAUNCH] = launch;
  *count = entries;
  *ours = table;
  return 0;
}
