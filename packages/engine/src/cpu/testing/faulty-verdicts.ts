/** A machine's real test routines, with a switch on each instruction between the ladder's end and the verdict. */
import { toValue } from "@mfleet/codegen";
import { digitsOf, ladderOf, MemoryMap, Q_WORDS, RULE_WORDS, ruleWordsOf, testRoutine } from "@mfleet/kernels";

/** Whole blocks of the ladder. */
export const CANDIDATES = 768;

const SWITCH = { name: "fault", shape: "scalar", min: 0n, max: 2n ** 32n - 1n };

/** Adds a parameter that chooses a fault, from 1: a result is stuck at 0 or -1, is an operand, or is off by one. */
function withFaults(routine) {
  const faults = ["none"];
  function switched(statement) {
    const { result, operation, operands } = statement;
    if (statement.kind !== "compute" || result.shape !== "lanes") return [statement];
    const statements = [];
    const compute = (operation, operands, shape = "lanes") => {
      const value = { name: `${result.name}f${statements.length}`, shape, min: -1n, max: 2n ** 63n };
      statements.push({ kind: "compute", result: value, operation, operands });
      return value;
    };
    const right = compute(operation, operands);
    const offByOne = operation.startsWith("float") ? [] : [1, -1].map((by) => compute("add", [right, toValue(by)]));
    const chosen = [toValue(0), toValue(-1), ...operands, ...offByOne].reduce((otherwise, wrong, index) => {
      const number = faults.push(`${result.name} = ${operation}, fault ${index}`) - 1;
      return compute("select", [compute("equal", [SWITCH, toValue(number)], "scalar"), wrong, otherwise]);
    }, right);
    return [...statements, { kind: "compute", result, operation: "copy", operands: [chosen] }];
  }
  const rewrite = (body) =>
    body.some(({ operation }) => operation === "anyLane")
      ? body.flatMap(switched)
      : body.map((statement) => (statement.body ? { ...statement, body: rewrite(statement.body) } : statement));
  return { routine: { ...routine, parameters: [...routine.parameters, SWITCH], body: rewrite(routine.body) }, faults };
}

/** For each layout its faults, and a function that gives the offsets of the hits among CANDIDATES k under one of them. */
export async function compileFaultyVerdicts(machine, layouts, witnessBits, salt) {
  const map = new MemoryMap();
  const memory = {
    progression: map.array(2 * Q_WORDS, 32),
    rule: map.array(RULE_WORDS.length, 32),
    survivors: map.array(CANDIDATES, 32, { min: 0n, max: BigInt(CANDIDATES) }),
  };
  const built = layouts.map((layout) => withFaults(testRoutine(machine, layout, memory, map)));
  const module = await machine.compile(
    built.map(({ routine }) => routine),
    { memoryBytes: map.bytes },
  );
  const rule = ruleWordsOf(witnessBits, salt);
  memory.rule.wordsIn(module).set(RULE_WORDS.map((word) => rule[word]));
  const [progression, survivors] = [memory.progression.wordsIn(module), memory.survivors.wordsIn(module)];
  const offsets = survivors.map((_, offset) => offset);

  return layouts.map((layout, index) => ({
    layout,
    faults: built[index].faults,
    hitsOf(p, firstK, fault) {
      progression.set([2n * p * firstK + 1n, 2n * p].flatMap((n) => digitsOf(n, 32, Q_WORDS)));
      survivors.set(offsets);
      const { startPower, doublingsFirst, doublingsSecond } = ladderOf(p, layout);
      const count = module.routines[index](CANDIDATES, startPower, doublingsFirst, doublingsSecond, fault);
      return [...survivors.subarray(0, count)];
    },
  }));
}
