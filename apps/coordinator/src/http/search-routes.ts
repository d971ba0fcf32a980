import { Estimate, Priority, SearchList, SearchMap, SearchSpec, SearchState, SearchView } from "@mfleet/protocol";
import { pacer } from "@mfleet/searches";
import { z } from "zod";
import { listLongAssignments } from "./long-assignments.ts";
import { ById, markSubmitted, pageQuery, type Routes, refusals, SubmitHeaders } from "./route-parts.ts";

const tags = ["searches"];
const oneSearch = { tags, params: ById, response: { 200: SearchView, ...refusals } };

const SpecWithExample = SearchSpec.meta({
  example: { kind: "factor", exponents: { from: "138000000", to: "138010000" }, bits: { from: 1, to: 48 } },
});

const CHANGES = {
  pause: "Hand out no more of its work",
  resume: "Carry on with a paused or failed search",
  cancel: "End it for good, keeping what it found",
} as const;

export const searchRoutes: Routes = async (app, { coordinator }) => {
  const preValidation = listLongAssignments(coordinator);
  const submit = {
    tags,
    summary: "Start a search",
    headers: SubmitHeaders,
    querystring: z.object({
      reuse: z.stringbool().optional().describe("Give an identical search, resumed if need be, in place of a new one"),
    }),
    body: SpecWithExample,
    response: { 201: SearchView, ...refusals },
  };
  app.post("/searches", { schema: submit, preValidation }, async ({ body, headers, query: { reuse } }, reply) => {
    const submitted = coordinator.searches.submit(body, { idempotencyKey: headers["idempotency-key"], reuse });
    markSubmitted(reply, submitted);
    return submitted.search;
  });

  const estimate = {
    tags,
    summary: "The work and likely time of a search, without starting it",
    body: SpecWithExample,
    response: { 200: Estimate, ...refusals },
  };
  app.post("/estimates", { schema: estimate, preValidation }, async ({ body }) => coordinator.searches.estimate(body));

  const list = {
    tags,
    summary: "List searches, newest first",
    querystring: z.strictObject({ state: SearchState.optional(), ...pageQuery(50, 500) }),
    response: { 200: SearchList, ...refusals },
  };
  app.get("/searches", { schema: list }, async ({ query: { state, limit, after } }) => {
    // One at a time, since the view of a search that 10,000 workers shared takes milliseconds.
    const found: SearchView[] = [];
    for (const pace = pacer(); found.length <= limit; await pace()) {
      const [search] = coordinator.searches.list({ state, limit: 1, before: found.at(-1)?.id ?? after });
      if (!search) break;
      found.push(search);
    }
    const searches = found.slice(0, limit);
    return { searches, next: found.length > limit ? (searches.at(-1)?.id ?? null) : null };
  });

  app.get("/searches/:id", { schema: { ...oneSearch, summary: "A search's state and progress" } }, async ({ params }) =>
    coordinator.searches.get(params.id),
  );

  const reprioritize = { ...oneSearch, summary: "Change its priority", body: z.strictObject({ priority: Priority }) };
  app.patch("/searches/:id", { schema: reprioritize }, async ({ params, body }) =>
    coordinator.searches.setPriority(params.id, body.priority),
  );

  const removal = { ...oneSearch, summary: "Delete it, keeping its verified factors and the depth that it reached" };
  app.delete("/searches/:id", { schema: removal }, ({ params }) => coordinator.searches.delete(params.id));

  for (const change of ["pause", "resume", "cancel"] as const) {
    app.post(`/searches/:id/${change}`, { schema: { ...oneSearch, summary: CHANGES[change] } }, async ({ params }) =>
      coordinator.searches[change](params.id),
    );
  }

  const map = { ...oneSearch, summary: "Exponent against bit level", response: { 200: SearchMap, ...refusals } };
  app.get("/searches/:id/map", { schema: map }, async ({ params }) => coordinator.searches.map(params.id));
};
