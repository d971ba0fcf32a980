import { mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cellsOf, type Service } from "@mfleet/client";
import { hasProof, proofNameOf, type SearchView } from "@mfleet/protocol";

/** The file gets its name only once it is whole and on the disk, as AutoPrimeNet uploads any that it sees. */
export async function saveProof(service: Service, search: SearchView, p: bigint, dir: string): Promise<void> {
  const path = join(dir, proofNameOf(search, p));
  const draft = `${path}.mfleet`;
  await mkdir(dir, { recursive: true });
  const file = await open(draft, "w");
  try {
    await writeFile(file, service.proofs.download(search.id, p))
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Of each test that the search has a row for. Gives how many. */
export async function saveProofs(service: Service, search: SearchView, dir: string): Promise<number> {
  // All are read first, or a server's answer would wait on the proofs.
  const exponents: bigint[] = [];
  for await (const { rows } of service.searches.pages(search.id, "rows"))
    for (const [p = ""] of cellsOf(rows)) if (hasProof(p)) exponents.push(BigInt(p));
  for (const p of exponents) await saveProof(service, search, p, dir);
  return exponents.length;
}
