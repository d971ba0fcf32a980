/** The process of the periodic check: prints the damage, if any, in the ledger file that it is given. */
import { DamageError } from "./errors.ts";
import { checkLedger } from "./ledger/storage/data-folder.ts";

try {
  checkLedger(process.argv[2] ?? "");
} catch (error) {
  if (!(error instanceof DamageError)) throw error;
  process.stdout.write(error.finding);
}
