import { Command } from "../command.ts";
import { openInput } from "../input.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { refuseFile } from "./search/gimps-files.ts";
import { runSearch, type SearchSteps } from "./search/run-search.ts";

async function verify(path: string, options: SearchOptions): Promise<void> {
  const bytes = await openInput(path);
  const complete: SearchSteps["complete"] = async (service) =>
    (await service.proofs.upload(bytes).catch(refuseFile(path))).source;
  await runSearch({ kind: "verify" }, { ...options, forSteps: true }, { complete });
}

export function verifyCommand(): Command {
  const command = new Command("verify")
    .description("Verify the proof of a PRP test, from any GIMPS program; exits with 0 only if it is sound")
    .argument("<file>", "the proof; - is standard input");
  return addSearchOptions(command)
    .examples({
      "verify proof/110503.proof": "Its exponent, result and residue, for a small share of the test's time",
      "verify 136279841-10.proof --server http://rig1:8080": "On a fleet, whose ledger then has the verdict",
    })
    .action(verify);
}
