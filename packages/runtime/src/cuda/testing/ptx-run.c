// Runs a grid, a block at a time. Each warp runs alone as far as its next barrier, so a missing barrier shows.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "ptx.h"

typedef struct {
  const Program *program;
  const Launch *launch;
  char *shared;
  // For each instruction, the lanes of the running warp that have branched ahead and wait there.
  u32 *waiting;
} Block;

static bool fault(const Instruction *instruction, const char *what) {
  fprintf(stderr, "stand-in driver: %s on line %u: %s\n", instruction->opcode.name, instruction->line, what);
  return false;
}

static bool accessMemory(const Block *block, const Instruction *instruction, char *registers, u32 lanes) {
  const Action action = instruction->opcode.action;
  const bool isPair = instruction->opcode.bytes[2] && (action == LOAD || action == STORE);
  const u32 *operands = instruction->operands, words = instruction->opcode.bytes[4] ? 4 : isPair ? 2 : 1;
  const u32 addressAt = action == STORE ? 0 : words;
  const bool isGlobal = instruction->opcode.bytes[addressAt] == 8;
#define OPERAND(type, index) ((type *)(registers + operands[index]))[lane]
  for (; lanes; lanes &= lanes - 1) {
    const int lane = __builtin_ctz(lanes);
    const u64 address = (isGlobal ? OPERAND(u64, addressAt) : OPERAND(u32, addressAt)) + instruction->addressOffset;
    const bool isInShared = address >= SHARED_START && address + 4 * words <= SHARED_START + block->launch->sharedBytes;
    u32 *memory = isGlobal     ? block->launch->findGlobal(address, 4 * words)
                  : isInShared ? (u32 *)(block->shared + address - SHARED_START)
                               : NULL;
    if (!memory) return fault(instruction, "the address is out of bounds");
    if (address & (4 * words - 1)) return fault(instruction, "the address is misaligned");
    if (action == LOAD) for (u32 word = 0; word < words; word++) OPERAND(u32, word) = memory[word];
    else if (action == STORE) for (u32 word = 0; word < words; word++) memory[word] = OPERAND(u32, 1 + word);
    else {
      const u32 before = *memory;
      *memory = action == ATOMIC_ADD ? before + OPERAND(u32, 2) : before | OPERAND(u32, 2);
      OPERAND(u32, 0) = before;
    }
  }
  return true;
}

static u32 lanesAllowedBy(const Instruction *instruction, const char *registers) {
  const u32 *flags = (const u32 *)(registers + instruction->guard);
  u32 lanes = 0;
  for (u32 lane = 0; lane < WARP_LANES; lane++) lanes |= (flags[lane] & 1) << lane;
  return instruction->isNegated ? ~lanes : lanes;
}

// Moves `*next` past the warp's next barrier, or to the end. Where lanes part, those further back run first.
static bool runWarp(const Block *block, char *registers, u32 allLanes, u32 *next) {
  const u32 end = block->program->instructionCount;
  u32 active = allLanes, place = *next;
  while (place < end) {
    const Instruction *instruction = &block->program->instructions[place++];
    const u32 lanes = instruction->guard ? active & lanesAllowedBy(instruction, registers) : active;
    if (instruction->opcode.action == COMPUTE) {
      instruction->opcode.compute(registers, instruction->operands, lanes);
      continue;
    }
    switch (instruction->opcode.action) {
      case LABEL: break;
      case RETURN: active &= ~lanes; break;
      case BARRIER:
        *next = place;
        return lanes == allLanes || fault(instruction, "only some lanes of a warp reach it");
      case BRANCH: {
        // Just past the label, so that lanes join only after an instruction that is not arithmetic.
        const u32 target = instruction->operands[0] + 1;
        active &= ~lanes;
        block->waiting[target] |= lanes;
        if (lanes && target < place) block->waiting[place] |= active, active = 0, place = target;
        break;
      }
      default: if (!accessMemory(block, instruction, registers, lanes)) return false;
    }
    while (!active && !block->waiting[place] && place < end) place++;
    active |= block->waiting[place];
    block->waiting[place] = 0;
  }
  *next = end;
  return true;
}

static bool runBlock(const Block *block, char *registers) {
  const Program *program = block->program;
  memset(block->shared, POISON, block->launch->sharedBytes);
  for (u32 start = 0, stop = 0; start < program->instructionCount; start = stop)
    for (u32 first = 0; first < block->launch->lanes; first += WARP_LANES) {
      const u32 left = block->launch->lanes - first, allLanes = left < WARP_LANES ? (1u << left) - 1 : ~0u;
      u32 next = start;
      if (!runWarp(block, registers + (size_t)first / WARP_LANES * program->registerBytes, allLanes, &next)) return false;
      if (first > 0 && next != stop)
        return fault(&program->instructions[(next < stop ? next : stop) - 1], "only some warps reach it");
      stop = next;
    }
  return true;
}

bool runProgram(const Program *program, const Launch *launch) {
  const size_t warps = (launch->lanes + WARP_LANES - 1) / WARP_LANES, bytes = program->registerBytes;
  const Block block = {program, launch, malloc(launch->sharedBytes), calloc(program->instructionCount + 1, sizeof(u32))};
  char *registers = aligned_alloc(128, warps * bytes);
#define FILL(type, place, value)                            \
  for (u32 lane = 0; lane < warps * WARP_LANES; lane++) \
  ((type *)(registers + lane / WARP_LANES * bytes + place))[lane % WARP_LANES] = value
  for (size_t warp = 0; warp < warps; warp++) memcpy(registers + warp * bytes, program->registers, bytes);
  for (u32 index = 0; index < program->parameterCount; index++) FILL(u64, program->parameters[index], launch->parameters[index]);
  FILL(u32, LANE, lane);
  bool isSound = true;
  // Last block first: a card promises no order.
  for (u64 group = (u64)launch->grid[0] * launch->grid[1]; isSound && group--;) {
    FILL(u32, GROUP_X, group % launch->grid[0]);
    FILL(u32, GROUP_Y, group / launch->grid[0]);
    isSound = runBlock(&block, registers);
  }
  free(registers), free(block.shared), free(block.waiting);
  return isSound;
}
