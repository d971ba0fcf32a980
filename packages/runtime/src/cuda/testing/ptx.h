// An interpreter for the PTX that mfleet prints, and for no more of the language than that.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;

enum { WARP_LANES = 32, MAX_OPERANDS = 5, MAX_PARAMETERS = 32 };
// What fresh memory and registers are filled with.
enum { POISON = 0xa5 };
// Where a block's shared memory begins, so that an address must come from its symbol.
enum { SHARED_START = 1024 };

// A register holds its value for each lane of a warp, and is known by its place in the warp's register file.
// Constants and parameters are registers too. These come first.
enum { CARRY = 0, LANE = 128, GROUP_X = 256, GROUP_Y = 384 };

typedef enum { COMPUTE, LOAD, STORE, ATOMIC_ADD, ATOMIC_OR, LABEL, BRANCH, BARRIER, RETURN } Action;

typedef struct {
  const char *name;
  Action action;
  // Of each operand, in the order of the text. 0 ends the list.
  int bytes[MAX_OPERANDS];
  // Each bit of `lanes` lets one lane write its result.
  void (*compute)(char *registers, const u32 *operands, u32 lanes);
} Opcode;

typedef struct {
  Opcode opcode;
  u32 operands[MAX_OPERANDS], addressOffset, line;
  // The register of `@p` or `@!p`, or 0.
  u32 guard;
  bool isNegated;
} Instruction;

typedef struct {
  char entry[64];
  u32 target, requiredLanes, parameterCount, parameters[MAX_PARAMETERS];
  u32 instructionCount, registerBytes;
  Instruction *instructions;
  // As a warp starts with them.
  char *registers;
} Program;

typedef struct {
  u32 grid[2], lanes, sharedBytes;
  u64 parameters[MAX_PARAMETERS];
  // NULL unless all the bytes are in one allocation.
  void *(*findGlobal)(u64 address, u64 bytes);
} Launch;

// NULL for one that is not in the table.
const Opcode *findOpcode(const char *name);
// NULL, with the reason in the log, for text that it does not wholly understand.
Program *parsePtx(const char *text, char *log, size_t logBytes);
void freeProgram(Program *program);
// False, with the reason on standard error, if the kernel faults.
bool runProgram(const Program *program, const Launch *launch);
