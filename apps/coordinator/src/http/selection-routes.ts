import { ExponentListReader } from "@mfleet/gimps";
import { formOf, InputError } from "@mfleet/math";
import { FormField, SelectionFields, TakenSelection } from "@mfleet/protocol";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Coordinator } from "../coordinator.ts";
import { fileOf, streamFileBodies, textFileBody } from "./bodies.ts";
import { refusals } from "./route-parts.ts";

export const selectionRoutes: FastifyPluginAsyncZod<{ coordinator: Coordinator; maxFileBytes: number }> = async (
  app,
  { coordinator: { searches }, maxFileBytes },
) => {
  streamFileBodies(app, maxFileBytes);

  const schema = {
    tags: ["searches"],
    ...textFileBody,
    summary: "Read a list of exponents into the fields that POST /searches takes",
    querystring: z.strictObject({
      form: FormField,
      key: z.string().min(1).max(200).optional().describe("For a list in parts: random, and the same for each"),
      part: z.enum(["first", "next", "last"]).optional().describe("Only the last is answered with a `source`"),
    }),
    response: { 200: TakenSelection, ...refusals },
  };
  app.post("/selections", { schema }, async ({ body, query }) => {
    const { key, part } = query;
    if (!key !== !part) throw new InputError("give both key and part, or neither");
    const reader = new ExponentListReader(formOf(query));
    const batches = reader.readAll(fileOf(body));
    const fields = await (key && part ? searches.selectPart(batches, { key, part }) : searches.select(batches));
    return { source: fields && SelectionFields.encode(fields), notices: reader.notices() };
  });
};
