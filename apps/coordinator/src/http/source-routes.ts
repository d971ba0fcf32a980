/** Imports, and the sources that the ledger believes. */
import { ImportReader, type Rejection } from "@mfleet/gimps";
import { formOf } from "@mfleet/math";
import {
  AssumeLowerLevels,
  FactorImport,
  FormField,
  ImportEnd,
  MAX_LISTED_REJECTIONS,
  MAX_SOURCE_NAME,
  SourceList,
  WithdrawnSource,
} from "@mfleet/protocol";
import { pacer } from "@mfleet/searches";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Coordinator } from "../coordinator.ts";
import { fileOf, streamFileBodies, textFileBody } from "./bodies.ts";
import { ById, type Routes, refusals } from "./route-parts.ts";

const tags = ["sources"];

const Layout = z.enum(["p,q", "p,k"]).describe("Of two bare columns. mersenne.ca's files are p,k.");
const ImportKey = z.string().min(1).max(64);

const ImportQuery = z.strictObject({
  layout: Layout.optional(),
  form: FormField,
  name: z.string().min(1).max(MAX_SOURCE_NAME).default("an upload").describe("Of its source, such as the file's name"),
  assumeLowerLevels: z
    .stringbool()
    .optional()
    .describe(AssumeLowerLevels.description ?? ""),
  key: ImportKey.optional().describe("Random, and the same for each part of a file that is sent in parts"),
});

async function importFile(
  { sources }: Coordinator,
  file: AsyncIterable<Uint8Array>,
  query: z.output<typeof ImportQuery>,
): Promise<FactorImport> {
  const rejected: Rejection[] = [];
  const onRejected = (rejection: Rejection): unknown =>
    rejected.length < MAX_LISTED_REJECTIONS && rejected.push(rejection);
  const [form, { layout, name, assumeLowerLevels, key }] = [formOf(query), query];
  const reader = new ImportReader({
    ...{ form, format: layout, assumeLowerLevels, onRejected },
    ...{ formOption: "form", formatOption: "layout", assumeOption: "assumeLowerLevels" },
  });
  const imported = await sources.import(reader.readAll(file, pacer()), { form, name, key });
  const { taken, ...rest } = reader.finish();
  const { factor: verified, depth: depths, assumed, pminus1, test: tests } = taken;
  return { verified, ...imported, depths, assumed, pminus1, tests, rejected, ...rest };
}

export const importRoutes: FastifyPluginAsyncZod<{ coordinator: Coordinator; maxFileBytes: number }> = async (
  app,
  { coordinator, maxFileBytes },
) => {
  streamFileBodies(app, maxFileBytes);

  const imports = {
    tags,
    ...textFileBody,
    summary: "Import factors, depths, and the outcomes of P-1 and primality tests",
    querystring: ImportQuery,
    response: { 200: FactorImport, ...refusals },
  };
  app.post("/imports", { schema: imports }, ({ body, query }) => importFile(coordinator, fileOf(body), query));
};

export const sourceRoutes: Routes = async (app, { coordinator: { sources } }) => {
  const end = {
    tags,
    summary: "End an import that was sent in parts",
    params: z.object({ key: ImportKey }),
    response: { 200: ImportEnd, ...refusals },
  };
  app.post("/imports/:key/end", { schema: end }, async ({ params }) => ({
    source: await sources.endImport(params.key),
  }));

  const list = {
    tags,
    summary: "Each import, work file or feed that the ledger believes",
    response: { 200: SourceList },
  };
  app.get("/sources", { schema: list }, async () => ({ sources: sources.list() }));

  const withdraw = {
    tags,
    summary: "Stop believing a source. Its verified factors stay.",
    params: ById,
    response: { 200: WithdrawnSource, ...refusals },
  };
  app.post("/sources/:id/withdraw", { schema: withdraw }, ({ params }) => sources.withdraw(params.id));
};
