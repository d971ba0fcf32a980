/** The exponents of `factor` and `deepen`: one prime or range, several, or a file of them. */
import type { Listed } from "@mfleet/gimps";
import { type Form, parseExponentRange, type Range } from "@mfleet/math";
import type { Command } from "../../command.ts";
import { openInput } from "../../input.ts";
import { named } from "../../options/common.ts";
import { type Exponents, exponentsWith } from "../../options/form.ts";
import { refuseFile, tell } from "./gimps-files.ts";
import type { SearchSteps } from "./run-search.ts";

export interface ListOptions {
  readonly file?: string;
}

export function addExponents(command: Command): Command {
  const parse = exponentsWith(parseExponentRange);
  const collect = (text: string, earlier: Exponents[] = []): Exponents[] => {
    earlier.push(parse(text));
    return earlier;
  };
  return command
    .argument("[exponents...]", "primes P, or P..P for the primes in a range", collect)
    .option("--file <file>", "exponents, one a line or in a column named exponent or p; - is standard input");
}

/** A lone prime or range is a field of the search. Anything more goes to the ledger, which then gives the fields. */
export async function readExponents(
  given: readonly Exponents[],
  { file }: ListOptions,
  form: Form,
): Promise<{ exponents?: Range; complete?: SearchSteps["complete"] }> {
  if (!file && given.length < 2) return { exponents: given[0]?.range };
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
