// Reads PTX with one statement to a line. It checks names and sizes; the rest of the grammar is left to ptxas.
#define _GNU_SOURCE
#include <ctype.h>
#include <search.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "ptx.h"

enum { MAX_SYMBOLS = 1 << 17, MAX_WORDS = 4 + 3 * MAX_PARAMETERS };

// A register, or with no bytes a label, whose place is its instruction.
typedef struct { char *name; u32 place, bytes; } Symbol;

// The driver's lock lets one thread parse at a time.
static struct {
  Program *program;
  struct hsearch_data table;
  Symbol symbols[MAX_SYMBOLS];
  u32 symbolCount, line, registerCapacity;
  char error[256];
  jmp_buf failure;
} parser;

static _Noreturn void fail(const char *what, const char *name) {
  snprintf(parser.error, sizeof parser.error, "line %u; error: %s '%s'", parser.line, what, name);
  longjmp(parser.failure, 1);
}

static Symbol *find(const char *name) {
  ENTRY *found;
  return hsearch_r((ENTRY){(char *)name}, FIND, &found, &parser.table) ? found->data : NULL;
}

static Symbol *define(const char *name, u32 place, u32 bytes) {
  if (find(name)) fail("a second definition of", name);
  if (parser.symbolCount == MAX_SYMBOLS) fail("the stand-in has no room for", name);
  Symbol *symbol = &parser.symbols[parser.symbolCount++];
  *symbol = (Symbol){strdup(name), place, bytes};
  ENTRY *entered;
  hsearch_r((ENTRY){symbol->name, symbol}, ENTER, &entered, &parser.table);
  return symbol;
}

static u32 declare(const char *name, u32 bytes, u64 value) {
  Program *program = parser.program;
  u32 place = program->registerBytes;
  program->registerBytes += WARP_LANES * bytes;
  if (program->registerBytes > parser.registerCapacity)
    program->registers = realloc(program->registers, parser.registerCapacity = 2 * program->registerBytes);
  for (int lane = 0; lane < WARP_LANES; lane++) memcpy(program->registers + place + lane * bytes, &value, bytes);
  return define(name, place, bytes)->place;
}

// Such as `.b32 %name`, or `.f32 %name<4>` for four.
static void declareRegisters(const char *type, const char *names) {
  const u64 poison = POISON * 0x0101010101010101u;
  u32 bytes = strcmp(type, ".pred") == 0 ? 4 : atoi(type + 2) / 8, count;
  char stem[128], name[144];
  if (bytes != 4 && bytes != 8) fail("the stand-in does not know the type", type);
  if (sscanf(names, "%127[^<]<%u>", stem, &count) < 2) declare(names, bytes, poison);
  else while (count--) sprintf(name, "%s%u", stem, count), declare(name, bytes, poison);
}

// A whole number, or the bits of a float after 0f or 0d.
static u32 constant(const char *text, u32 bytes) {
  char name[64], *end;
  bool isFloat = text[0] == '0' && (text[1] == 'f' || text[1] == 'd');
  u64 value = isFloat ? strtoull(text + 2, &end, 16) : strtoull(text, &end, 0);
  if (*end || (bytes == 4 && value >> 32 && ~value >> 31)) fail("a bad constant", text);
  snprintf(name, sizeof name, "%s in %u", text, bytes);
  return find(name) ? find(name)->place : declare(name, bytes, value);
}

static u32 operand(const char *text, u32 bytes) {
  if (isdigit(*text) || *text == '-') return constant(text, bytes);
  Symbol *symbol = find(text);
  if (!symbol) fail("unknown symbol", text);
  if (symbol->bytes != bytes) fail("an operand of the wrong size", text);
  return symbol->place;
}

static Instruction readInstruction(char **words) {
  Instruction instruction = {.line = parser.line};
  if (**words == '@') {
    instruction.isNegated = words[0][1] == '!';
    instruction.guard = operand(*words++ + 1 + instruction.isNegated, 4);
  }
  const Opcode *opcode = findOpcode(*words);
  if (!opcode) fail("the stand-in does not know the instruction", *words);
  instruction.opcode = *opcode;
  u32 count = opcode->action == BRANCH;
  while (count < MAX_OPERANDS && opcode->bytes[count]) count++;
  for (u32 index = 0; index < count; index++) {
    if (!*++words) fail("too few operands for", opcode->name);
    char *plus = strchr(*words, '+');
    if (plus) instruction.addressOffset = atoi(plus + 1), *plus = 0;
    instruction.operands[index] = operand(*words, opcode->bytes[index]);
  }
  if (words[1]) fail("too many operands for", opcode->name);
  return instruction;
}

static void readDirective(char **words, int count) {
  Program *program = parser.program;
#define IS(name) (strcmp(words[0], name) == 0)
  if (IS(".reg") && count == 3) declareRegisters(words[1], words[2]);
  else if (IS(".target") && count == 2) program->target = atoi(words[1] + strlen("sm_"));
  else if (IS(".reqntid") && count == 4) program->requiredLanes = atoi(words[1]);
  else if (IS(".extern")) declare(words[count - 1], 4, SHARED_START);
  else if (IS(".visible") && count % 3 == 0) {
    snprintf(program->entry, sizeof program->entry, "%s", words[2]);
    for (int word = 5; word < count; word += 3) program->parameters[program->parameterCount++] = declare(words[word], 8, 0);
  } else if (!IS(".version") && !IS(".address_size") && !IS(".minnctapersm")) fail("the stand-in does not know the directive", words[0]);
}

// The first pass takes the declarations and labels, and the second the instructions.
static void readLines(char *text, bool isFirstPass) {
  Program *program = parser.program;
  program->instructionCount = parser.line = 0;
  for (char *line; (line = strsep(&text, "\n"));) {
    parser.line++;
    char *words[MAX_WORDS + 1], *rest, *comment = strstr(line, "//");
    if (comment) *comment = 0;
    int count = 0;
    while ((words[count] = strtok_r(count ? NULL : line, " ,;()[]{}", &rest)))
      if (++count == MAX_WORDS) fail("too many words after", words[0]);
    if (count == 0) continue;
    if (**words == '.') {
      if (isFirstPass) readDirective(words, count);
      continue;
    }
    u32 place = program->instructionCount++;
    char *colon = strchr(*words, ':');
    if (!isFirstPass) program->instructions[place] = colon ? (Instruction){{"a label", LABEL}} : readInstruction(words);
    else if (colon) *colon = 0, define(*words, place, 0);
  }
}

Program *parsePtx(const char *text, char *log, size_t logBytes) {
  char *const copies[] = {strdup(text), strdup(text)};
  parser.program = calloc(1, sizeof(Program));
  parser.symbolCount = parser.registerCapacity = 0;
  hcreate_r(2 * MAX_SYMBOLS, &parser.table);
  if (setjmp(parser.failure) == 0) {
    const char *special[] = {"the carry", "%tid.x", "%ctaid.x", "%ctaid.y"};
    for (int index = 0; index < 4; index++) declare(special[index], 4, POISON);
    readLines(copies[0], true);
    parser.program->instructions = calloc(parser.program->instructionCount, sizeof(Instruction));
    readLines(copies[1], false);
  } else {
    snprintf(log, logBytes, "%s", parser.error);
    freeProgram(parser.program);
    parser.program = NULL;
  }
  hdestroy_r(&parser.table);
  while (parser.symbolCount) free(parser.symbols[--parser.symbolCount].name);
  free(copies[0]), free(copies[1]);
  return parser.program;
}

void freeProgram(Program *program) {
  free(program->instructions), free(program->registers), free(program);
}
