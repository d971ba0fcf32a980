/** The exponents of a search: one prime or range, several, or a file of them. */
import type { Listed } from "@mfleet/gimps";
import { type Form, InputError, MERSENNE, parseExponentRange, type Range } from "@mfleet/math";
import type { Command } from "../../command.ts";
import { openInput, refuseResultsAmong } from "../../input.ts";
import { named } from "../../options/common.ts";
import { type Exponents, exponentsWith } from "../../options/form.ts";
import { refuseFile, tell } from "./gimps-files.ts";
import type { SearchSteps } from "./run-search.ts";

export interface ListOptions {
  readonly file?: string;
  readonly results?: string;
}

/** For a command with no `--form`. */
const parseMersenne = named("exponents", (text): Exponents => ({ range: parseExponentRange(text), named: [] }));

/** A command with a `limit` computes modulo 2^p - 1, and so takes no other form. */
export function addExponents(command: Command, limit?: number): Command {
  const parse = limit ? parseMersenne : exponentsWith(parseExponentRange);
  const collect = (text: string, earlier: Exponents[] = []): Exponents[] => {
    earlier.push(parse(text));
    return earlier;
  };
  return command
    .argument("[exponents...]", `primes P, or P..P for the primes in a range${limit ? `, to ${limit}` : ""}`, collect)
    .option("--file <file>", "exponents, one a line or in a column named exponent or p; - is standard input");
}

/** A lone prime or range is a field of the search. Anything more goes to the ledger, which then gives the fields. */
export async function readExponents(
  given: readonly Exponents[],
  { file, results }: ListOptions,
  form: Form = MERSENNE,
): Promise<{ exponents?: Range; complete?: SearchSteps["complete"] }> {
  if (!file && given.length === 0) throw new InputError("give an exponent or a range of them, or --file FILE");
  refuseResultsAmong([file], results);
  if (!file && given.length === 1) return { exponents: given[0]?.range };
  const [{ ExponentListReader, ListChecker }, { SelectionFields }] = await Promise.all([
    import("@mfleet/gimps"),
    import("@mfleet/protocol"),
  ]);
  const [checker, reader] = [new ListChecker(form), new ExponentListReader(form)];
  const typed = given.map(({ range }) => named("exponents", () => checker.ofRange(range))(""));
  const bytes = file ? await openInput(file) : undefined;

  async function* batches(): AsyncGenerator<Listed[]> {
    yield typed;
    if (!file || !bytes) return;
    try {
      yield* reader.readAll(bytes);
    } catch (error) {
      refuseFile(file)(error);
    }
    tell(file, reader.notices());
  }
  return {
    async complete(service) {
      const fields = SelectionFields.encode(await service.searches.select(batches()));
      return { ...fields, notices: reader.notices() };
    },
  };
}

/** For an option that is of one number. */
export function loneExponent(given: readonly Exponents[], option: string): bigint {
  const [first, second] = given;
  if (!first || second || first.range.from < first.range.to)
    throw new InputError(`${option} takes one exponent, and not a range or a list`);
  return first.range.from;
}
