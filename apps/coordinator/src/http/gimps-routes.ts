/** Work files in, and GIMPS's result and work files out. */

import { MAX_REPORTER_LENGTH } from "@mfleet/gimps";
import { FACTOR_BITS, formOf, type Range } from "@mfleet/math";
import {
  commonFields,
  Estimate,
  FactorSpec,
  FormField,
  HandOffSummary,
  Priority,
  parseInput,
  SearchView,
  StopAfter,
  WorkFile,
  WorkType,
} from "@mfleet/protocol";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Coordinator } from "../coordinator.ts";
import { summarize } from "../exponents/hand-off.ts";
import { fileOf, streamFileBodies, textFileBody } from "./bodies.ts";
import { sendDownload } from "./download.ts";
import { isViewer } from "./roles.ts";
import { ById, ByRange, markSubmitted, type Routes, refusals, SubmitHeaders, whileConnected } from "./route-parts.ts";

const tags = ["gimps"];

const WorkFileSettings = z.strictObject({
  form: FormField,
  name: commonFields.name,
  priority: z.coerce.number().pipe(Priority).optional(),
  stopAfter: StopAfter.optional(),
  skipKnown: z.stringbool().optional(),
  skipSearched: z.stringbool().optional(),
  assumeLowerLevels: z.stringbool().optional(),
});

export const gimpsUploadRoutes: FastifyPluginAsyncZod<{ coordinator: Coordinator; maxFileBytes: number }> = async (
  app,
  { coordinator, maxFileBytes },
) => {
  streamFileBodies(app, maxFileBytes);

  async function searchOf(body: unknown, settings: z.output<typeof WorkFileSettings>): Promise<FactorSpec> {
    const { source, notices } = await coordinator.searches.takeWorkFile(fileOf(body), formOf(settings));
    return parseInput(FactorSpec, { kind: "factor", ...source, ...settings, notices });
  }

  const upload = { tags, ...textFileBody, querystring: WorkFileSettings };

  const submit = {
    ...upload,
    summary: "Start one search from the Factor= lines of a worktodo.txt",
    headers: SubmitHeaders,
    response: { 201: SearchView, ...refusals },
  };
  app.post("/worktodo", { schema: submit }, async ({ body, query, headers }, reply) => {
    const spec = await searchOf(body, query);
    const submitted = coordinator.searches.submit(spec, { idempotencyKey: headers["idempotency-key"] });
    markSubmitted(reply, submitted);
    return submitted.search;
  });

  const estimate = {
    ...upload,
    summary: "The work and likely time of a worktodo.txt, without starting it",
    response: { 200: Estimate, ...refusals },
  };
  app.post("/worktodo/estimate", { schema: estimate }, async ({ body, query }) =>
    coordinator.searches.estimate(await searchOf(body, query)),
  );

  const workFile = {
    tags,
    ...textFileBody,
    summary: "Read a worktodo.txt of any length into the fields that POST /searches takes",
    querystring: z.object({ form: FormField }),
    response: { 200: WorkFile, ...refusals },
  };
  app.post("/work-files", { schema: workFile }, ({ body, query }) =>
    coordinator.searches.takeWorkFile(fileOf(body), formOf(query)),
  );
};

const ReporterName = z.string().max(MAX_REPORTER_LENGTH).optional();

const NextWork = z.strictObject({
  form: FormField.describe("GIMPS has work lines only for mersenne"),
  type: WorkType.default("factor"),
  bits: z.coerce.number().int().min(2).max(FACTOR_BITS).optional().describe("Where Factor= lines end: one level on"),
});

export const gimpsExportRoutes: Routes = async (app, { coordinator }) => {
  const download = { tags, params: ById, response: refusals };

  const results = {
    ...download,
    summary: "Finished bit levels, PRP tests or P-1 runs as results.json.txt",
    querystring: z.strictObject({ user: ReporterName, computer: ReporterName }),
  };
  app.get("/searches/:id/results.json.txt", { schema: results }, async (request, reply) => {
    const options = { ...request.query, hidesIds: isViewer(request) };
    return sendDownload(reply, "results.json.txt", coordinator.searches.resultsFile(request.params.id, options));
  });

  const worktodo = { ...download, summary: "Open exponents as Factor=, PRP= or Pfactor= lines", querystring: NextWork };
  const summary = {
    ...worktodo,
    summary: "How many lines that worktodo.txt holds, and why others are left out",
    response: { 200: HandOffSummary, ...refusals },
  };
  for (const [path, params] of [
    ["/searches/:id", ById],
    ["/ranges/:range", ByRange],
  ] as const) {
    const sourceOf = (given: z.output<typeof params>): string | Range => ("id" in given ? given.id : given.range);
    app.get(`${path}/worktodo.txt`, { schema: { ...worktodo, params } }, async (request, reply) =>
      sendDownload(reply, "worktodo.txt", coordinator.exponents.handOff(sourceOf(request.params), request.query)),
    );
    app.get(`${path}/worktodo`, { schema: { ...summary, params } }, async (request, reply) =>
      summarize(coordinator.exponents.handOff(sourceOf(request.params), request.query), whileConnected(reply)),
    );
  }
};
