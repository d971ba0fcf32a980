/** Proof files in and out. */
import { MAX_LARGE_EXPONENT, residueBytesOf } from "@mfleet/math";
import { LargeExponent, MAX_PROOF_POWER, proofNameOf, TakenProof } from "@mfleet/protocol";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Coordinator } from "../coordinator.ts";
import { fileOf, streamFileBodies } from "./bodies.ts";
import { sendDownload } from "./download.ts";
import { ById, refusals } from "./route-parts.ts";

const tags = ["proofs"];
/** B and the middles of the largest, and one more residue's worth for its header. */
const MAX_PROOF_BYTES = (MAX_PROOF_POWER + 2) * residueBytesOf(MAX_LARGE_EXPONENT);

export const proofRoutes: FastifyPluginAsyncZod<{
  coordinator: Coordinator;
  maxBodyBytes?: number | undefined;
}> = async (app, { coordinator: { proofs, searches }, maxBodyBytes = MAX_PROOF_BYTES }) => {
  streamFileBodies(app, maxBodyBytes);

  const upload = {
    tags,
    summary: "Read a proof file into the fields that POST /searches takes for the kind verify",
    consumes: ["application/octet-stream"],
    body: z.unknown().meta({ type: "string", format: "binary" }),
    response: { 200: TakenProof, ...refusals },
  };
  app.post("/proofs", { schema: upload }, ({ body }) => proofs.upload(fileOf(body)));

  const download = {
    tags,
    summary: "The proof file of one of its tests, once that is verified",
    params: ById.extend({ p: LargeExponent }),
    response: refusals,
  };
  app.get("/searches/:id/proofs/:p", { schema: download }, async ({ params: { id, p } }, reply) =>
    sendDownload(reply, proofNameOf(searches.get(id), p), proofs.download(id, p)),
  );
};
