// A stand-in for NVIDIA's libcuda.so.1, for tests: the calls that mfleet makes, with kernels run by ptx.h.
//
// It is as strict as the driver's manual allows. Queued work runs only after the host has been told that it is not
// ready, and no handle or address is given out twice, so whatever is freed or overwritten too early shows.
//
// STAND_IN_CARDS lists the compute capability of each card, such as "86 35". A card of 0 no longer answers.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include "ptx.h"

#define STATUSES(X)                                                                                             \
  X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(NO_DEVICE, 100) X(INVALID_DEVICE, 101)        \
  X(INVALID_CONTEXT, 201) X(INVALID_PTX, 218) X(INVALID_HANDLE, 400) X(NOT_FOUND, 500) X(NOT_READY, 600)        \
  X(ILLEGAL_ADDRESS, 700) X(LAUNCH_FAILED, 719) X(UNKNOWN, 999)
#define AS_CONSTANT(name, value) name = value,
enum { SUCCESS, STATUSES(AS_CONSTANT) };

enum { MAX_CARDS = 8, MAX_LANES = 1024, USUAL_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 99 << 10 };
// So small a card gets a short self-test.
static const u64 MEMORY_BYTES = 256 << 20;
// A handle or a device's address is an object's number times 2^40, which no 32-bit index can cross.
enum { NUMBER_SHIFT = 40 };

typedef enum { FREED, STREAM, MODULE, EVENT, DEVICE_MEMORY, HOST_MEMORY } Kind;

typedef struct Work {
  struct Work *next;
  enum { UPLOAD, DOWNLOAD, COPY, KERNEL, MARK } kind;
  // The device's address, the module or the event.
  u64 handle, bytes;
  char *host;
  // Of a copy within the device.
  u64 source;
  Launch launch;
} Work;

// A card and its primary context.
typedef struct {
  int capability, users;
  // Once a kernel has faulted, every call in the context gives this.
  int stickyStatus;
} Card;

typedef struct {
  Kind kind;
  Card *card;
  // Of memory.
  char *memory;
  // Of memory, or the shared memory that a module's kernel may be launched with.
  u64 bytes;
  Program *program;
  // Of a stream.
  Work *queue;
  // Of an event: the stream in which it waits, and then when it was reached.
  u64 stream;
  double reachedMs;
} Object;

static Card cards[MAX_CARDS];
static int cardCount;
static Object objects[1 << 20];
static u64 objectCount = 1;
static _Thread_local Card *current;
// The card whose work is being run.
static Card *running;
static bool isHung;
static int allocationsToFail;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define LOCK __attribute__((cleanup(unlock))) int lock = pthread_mutex_lock(&mutex)
#define NEED(condition, status) if (!(condition)) return status
#define NEED_CARD(device) LOCK; NEED(cardCount, NOT_INITIALIZED); NEED(device >= 0 && device < cardCount, INVALID_DEVICE)
#define NEED_CONTEXT LOCK; NEED(current && current->users, INVALID_CONTEXT); NEED(!current->stickyStatus, current->stickyStatus)
// These calls take their context from the object.
#define NEED_OBJECT(name, handle, kind) \
  LOCK; Object *name = find(handle, kind, NULL); NEED(name, INVALID_HANDLE); NEED(!name->card->stickyStatus, name->card->stickyStatus)

static Object *find(u64 handle, Kind kind, const Card *card) {
  Object *object = &objects[handle >> NUMBER_SHIFT < objectCount ? handle >> NUMBER_SHIFT : 0];
  return object->kind == kind && (!card || object->card == card) ? object : NULL;
}

static int create(u64 *handle, Object object) {
  NEED(objectCount < sizeof objects / sizeof *objects, OUT_OF_MEMORY);
  object.card = current;
  objects[objectCount] = object;
  *handle = objectCount++ << NUMBER_SHIFT;
  return SUCCESS;
}

static int destroy(Object *object) {
  NEED(object, INVALID_HANDLE);
  if (object->program) freeProgram(object->program);
  free(object->memory);
  for (Work *work; (work = object->queue); free(work)) object->queue = work->next;
  *object = (Object){FREED};
  return SUCCESS;
}

static void *findGlobal(u64 address, u64 bytes) {
  const Object *object = find(address, DEVICE_MEMORY, running);
  const u64 offset = address % (1ull << NUMBER_SHIFT);
  return object && offset + bytes <= object->bytes ? object->memory + offset : NULL;
}

static Object *findPinned(const char *address, u64 bytes) {
  for (Object *object = objects + objectCount; --object > objects;)
    if (object->kind == HOST_MEMORY && address >= object->memory && address + bytes <= object->memory + object->bytes) return object;
  return NULL;
}

static int perform(const Work *work) {
  if (work->kind == MARK) {
    Object *event = find(work->handle, EVENT, running);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (event) event->stream = 0, event->reachedMs = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  } else if (work->kind == KERNEL) {
    const Object *module = find(work->handle, MODULE, running);
    NEED(module, LAUNCH_FAILED);
    NEED(runProgram(module->program, &work->launch), ILLEGAL_ADDRESS);
  } else if (work->kind == COPY) {
    char *to = findGlobal(work->handle, work->bytes), *from = findGlobal(work->source, work->bytes);
    NEED(to && from && to != from, ILLEGAL_ADDRESS);
    memcpy(to, from, work->bytes);
  } else {
    char *device = findGlobal(work->handle, work->bytes);
    NEED(device && findPinned(work->host, work->bytes), ILLEGAL_ADDRESS);
    memcpy(work->kind == UPLOAD ? device : work->host, work->kind == UPLOAD ? work->host : device, work->bytes);
  }
  return SUCCESS;
}

// False if it can do no more.
static bool advance(Object *stream) {
  if (!stream || !stream->queue || isHung || stream->card->stickyStatus) return false;
  Work *work = stream->queue;
  stream->queue = work->next;
  running = stream->card;
  running->stickyStatus = perform(work);
  free(work);
  return true;
}

static int enqueue(u64 handle, Work work) {
  Object *stream = find(handle, STREAM, current);
  NEED(stream, INVALID_HANDLE);
  Work **last = &stream->queue;
  while (*last) last = &(*last)->next;
  *last = memcpy(malloc(sizeof work), &work, sizeof work);
  return SUCCESS;
}

// Faults, for tests to cause.

void standInFailAllocations(int count) { allocationsToFail = count; }
void standInHang(bool shouldHang) { isHung = shouldHang; }

void standInLoseContexts(void) {
  LOCK;
  for (int card = 0; card < cardCount; card++) if (cards[card].users) cards[card].stickyStatus = LAUNCH_FAILED;
}

// Of contexts in use, and all that they hold.
int standInCountObjects(void) {
  LOCK;
  int count = 0;
  for (int card = 0; card < cardCount; card++) count += cards[card].users;
  for (u64 number = 1; number < objectCount; number++) count += objects[number].kind != FREED;
  return count;
}

// Cards and contexts.

int cuGetErrorName(int status, const char **name) {
#define AS_CASE(constant, value) case value: *name = "CUDA_ERROR_" #constant; return SUCCESS;
  switch (status) { STATUSES(AS_CASE) }
  *name = NULL;
  return INVALID_VALUE;
}

int cuInit(u32 flags) {
  LOCK;
  NEED(flags == 0, INVALID_VALUE);
  const char *list = getenv("STAND_IN_CARDS") ? getenv("STAND_IN_CARDS") : "86";
  if (cardCount == 0)
    for (int used; cardCount < MAX_CARDS && sscanf(list, "%d%n", &cards[cardCount].capability, &used) == 1; list += used) cardCount++;
  return cardCount ? SUCCESS : NO_DEVICE;
}

int cuDriverGetVersion(int *version) { return *version = 12040, SUCCESS; }
int cuDeviceGetCount(int *count) { NEED_CARD(0); return *count = cardCount, SUCCESS; }
int cuDeviceGet(int *device, int ordinal) { NEED_CARD(ordinal); return *device = ordinal, SUCCESS; }
int cuDeviceTotalMem_v2(u64 *bytes, int device) { NEED_CARD(device); return *bytes = MEMORY_BYTES, SUCCESS; }
int cuDeviceGetUuid_v2(char *uuid, int device) { NEED_CARD(device); return memset(uuid, 0x51 + device, 16), SUCCESS; }

int cuDeviceGetName(char *name, int length, int device) {
  NEED_CARD(device);
  NEED(cards[device].capability, UNKNOWN);
  snprintf(name, length, "Stand-in for a CUDA card");
  return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  NEED_CARD(device);
  switch (attribute) {
    case 1 /* MAX_THREADS_PER_BLOCK */: return *value = MAX_LANES, SUCCESS;
    case 8 /* MAX_SHARED_MEMORY_PER_BLOCK */: return *value = USUAL_SHARED_BYTES, SUCCESS;
    case 18 /* INTEGRATED */: case 34 /* PCI_DEVICE_ID */: case 50 /* PCI_DOMAIN_ID */: return *value = 0, SUCCESS;
    case 33 /* PCI_BUS_ID */: return *value = 1 + device, SUCCESS;
    case 75 /* COMPUTE_CAPABILITY_MAJOR */: return *value = cards[device].capability / 10, SUCCESS;
    case 76 /* COMPUTE_CAPABILITY_MINOR */: return *value = cards[device].capability % 10, SUCCESS;
    case 97 /* MAX_SHARED_MEMORY_PER_BLOCK_OPTIN */: return *value = MOST_SHARED_BYTES, SUCCESS;
  }
  return INVALID_VALUE;
}

int cuDevicePrimaryCtxSetFlags_v2(int device, u32 flags) { NEED_CARD(device); return flags < 32 ? SUCCESS : INVALID_VALUE; }
int cuDevicePrimaryCtxRetain(Card **context, int device) { NEED_CARD(device); return (*context = &cards[device])->users++, SUCCESS; }

// The last release resets the context.
int cuDevicePrimaryCtxRelease_v2(int device) {
  NEED_CARD(device);
  NEED(cards[device].users, INVALID_CONTEXT);
  if (--cards[device].users) return SUCCESS;
  for (u64 number = 1; number < objectCount; number++) if (objects[number].card == &cards[device]) destroy(&objects[number]);
  return cards[device].stickyStatus = SUCCESS;
}

int cuCtxSetCurrent(Card *context) {
  NEED(!context || (context >= cards && context < cards + cardCount), INVALID_CONTEXT);
  return current = context, SUCCESS;
}

// Memory.

static int allocate(u64 *handle, Kind kind, u64 bytes) {
  NEED(bytes > 0, INVALID_VALUE);
  if (allocationsToFail > 0) return allocationsToFail--, OUT_OF_MEMORY;
  NEED(bytes <= MEMORY_BYTES, OUT_OF_MEMORY);
  return create(handle, (Object){kind, .memory = memset(malloc(bytes), POISON, bytes), .bytes = bytes});
}

int cuMemAlloc_v2(u64 *address, u64 bytes) { NEED_CONTEXT; return allocate(address, DEVICE_MEMORY, bytes); }
int cuMemFree_v2(u64 address) { NEED_CONTEXT; return destroy(find(address, DEVICE_MEMORY, current)); }
int cuMemFreeHost(char *address) { NEED_CONTEXT; return destroy(findPinned(address, 1)); }

int cuMemHostAlloc(char **address, u64 bytes, u32 flags) {
  NEED_CONTEXT;
  u64 handle;
  const int status = allocate(&handle, HOST_MEMORY, bytes);
  if (status == SUCCESS) *address = find(handle, HOST_MEMORY, current)->memory;
  return status;
}

// A driver also takes memory that is not pinned, but then makes the host wait.
static int copy(u64 stream, Work work) {
  NEED_CONTEXT;
  running = current;
  NEED(findGlobal(work.handle, work.bytes) && findPinned(work.host, work.bytes), INVALID_VALUE);
  return enqueue(stream, work);
}

int cuMemcpyHtoDAsync_v2(u64 to, char *from, u64 bytes, u64 stream) { return copy(stream, (Work){NULL, UPLOAD, to, bytes, from}); }
int cuMemcpyDtoHAsync_v2(char *to, u64 from, u64 bytes, u64 stream) { return copy(stream, (Work){NULL, DOWNLOAD, from, bytes, to}); }
int cuMemcpyDtoDAsync_v2(u64 to, u64 from, u64 bytes, u64 stream) { NEED_CONTEXT; return enqueue(stream, (Work){NULL, COPY, to, bytes, .source = from}); }

// Kernels. A module has one, which shares its handle.

int cuModuleLoadDataEx(u64 *module, const char *text, u32 optionCount, const int *options, void **values) {
  NEED_CONTEXT;
  char *log = NULL;
  size_t logBytes = 0;
  for (u32 index = 0; index < optionCount; index++) {
    if (options[index] == 5 /* ERROR_LOG_BUFFER */) log = values[index];
    else if (options[index] == 6 /* ERROR_LOG_BUFFER_SIZE_BYTES */) logBytes = (size_t)values[index];
    else return INVALID_VALUE;
  }
  Program *program = parsePtx(text, log, logBytes);
  NEED(program, INVALID_PTX);
  if (program->target > (u32)current->capability) return freeProgram(program), INVALID_PTX;
  return create(module, (Object){MODULE, .program = program, .bytes = USUAL_SHARED_BYTES});
}

int cuModuleUnload(u64 module) { NEED_CONTEXT; return destroy(find(module, MODULE, current)); }

int cuModuleGetFunction(u64 *kernel, u64 handle, const char *name) {
  NEED_OBJECT(module, handle, MODULE);
  NEED(strcmp(module->program->entry, name) == 0, NOT_FOUND);
  return *kernel = handle, SUCCESS;
}

int cuFuncSetAttribute(u64 kernel, int attribute, u32 value) {
  NEED_OBJECT(module, kernel, MODULE);
  NEED(attribute == 8 /* MAX_DYNAMIC_SHARED_SIZE_BYTES */ && value <= MOST_SHARED_BYTES, INVALID_VALUE);
  return module->bytes = value, SUCCESS;
}

int cuLaunchKernel(u64 kernel, u32 gridX, u32 gridY, u32 gridZ, u32 lanes, u32 blockY, u32 blockZ, u32 sharedBytes,
                   u64 stream, u64 **parameters, void **extra) {
  NEED_CONTEXT;
  const Object *module = find(kernel, MODULE, current);
  NEED(module, INVALID_HANDLE);
  NEED(gridX > 0 && gridX < 1u << 31 && gridY > 0 && gridY < 1 << 16 && gridZ == 1, INVALID_VALUE);
  NEED(lanes == module->program->requiredLanes && lanes > 0 && lanes <= MAX_LANES && blockY == 1 && blockZ == 1, INVALID_VALUE);
  NEED(sharedBytes <= module->bytes && !extra, INVALID_VALUE);
  Work work = {NULL, KERNEL, kernel, .launch = {{gridX, gridY}, lanes, sharedBytes, .findGlobal = findGlobal}};
  for (u32 index = 0; index < module->program->parameterCount; index++) work.launch.parameters[index] = *parameters[index];
  return enqueue(stream, work);
}

// Streams and events.

int cuStreamCreate(u64 *stream, u32 flags) { NEED_CONTEXT; return create(stream, (Object){STREAM}); }
int cuStreamDestroy_v2(u64 handle) { NEED_OBJECT(stream, handle, STREAM); while (advance(stream)); return destroy(stream); }
int cuStreamQuery(u64 handle) { NEED_OBJECT(stream, handle, STREAM); return stream->queue ? (advance(stream), NOT_READY) : SUCCESS; }
int cuEventCreate(u64 *event, u32 flags) { NEED_CONTEXT; return create(event, (Object){EVENT}); }
int cuEventDestroy_v2(u64 handle) { NEED_OBJECT(event, handle, EVENT); return destroy(event); }

int cuEventRecord(u64 handle, u64 stream) {
  NEED_CONTEXT;
  Object *event = find(handle, EVENT, current);
  NEED(event, INVALID_HANDLE);
  event->stream = stream;
  return enqueue(stream, (Work){NULL, MARK, handle});
}

int cuEventQuery(u64 handle) {
  NEED_OBJECT(event, handle, EVENT);
  if (!event->stream) return SUCCESS;
  while (event->stream && advance(find(event->stream, STREAM, NULL)));
  return NOT_READY;
}

int cuEventElapsedTime(float *ms, u64 startHandle, u64 endHandle) {
  NEED_OBJECT(start, startHandle, EVENT);
  const Object *end = find(endHandle, EVENT, start->card);
  NEED(end, INVALID_HANDLE);
  NEED(!start->stream && !end->stream, NOT_READY);
  NEED(start->reachedMs && end->reachedMs, INVALID_HANDLE);
  return *ms = end->reachedMs - start->reachedMs, SUCCESS;
}
