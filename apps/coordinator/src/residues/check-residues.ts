import { join } from "node:path";
import { exponentsIn, idOfFile, idsIn, ifAbsent, residuesIn } from "./residue-files.ts";

/** Reads every residue of a data folder, even one in use, and changes nothing. `damaged` are files that belie their names. */
export async function checkResidues(dataDir: string): Promise<{ count: number; damaged: string[] }> {
  const found = { count: 0, damaged: [] as string[] };
  for (const p of exponentsIn(residuesIn(dataDir))) {
    const folder = join(residuesIn(dataDir), `${p}`);
    for (const id of idsIn(folder)) {
      // A coordinator may have removed it meanwhile.
      const trueId = await idOfFile(join(folder, id)).catch(ifAbsent);
      if (trueId) found.count++;
      if (trueId && trueId !== id) found.damaged.push(join(folder, id));
    }
  }
  return found;
}
