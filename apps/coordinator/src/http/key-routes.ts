import { IssuedKey, KeyFilter, KeyList, NewKey, RevokedKey } from "@mfleet/protocol";
import { z } from "zod";
import { ListingQuery, sendListing } from "./listing.ts";
import { type Routes, refusals } from "./route-parts.ts";

const tags = ["access"];

export const keyRoutes: Routes = async (app, { coordinator: { keys } }) => {
  const list = {
    tags,
    summary: "List keys, oldest first, with what each has done",
    querystring: ListingQuery.extend(KeyFilter.shape),
    response: { 200: KeyList, ...refusals },
  };
  app.get("/keys", { schema: list }, async ({ query }, reply) => sendListing(reply, "keys", keys.find(query), query));

  const add = { tags, summary: "Make a key", body: NewKey, response: { 201: IssuedKey, ...refusals } };
  app.post("/keys", { schema: add }, async ({ body }, reply) => reply.code(201).send(keys.add(body)));

  const revoke = {
    tags,
    summary: "Revoke a key, on its open connections too",
    params: z.object({ name: z.string() }),
    querystring: z.strictObject({ redo: z.stringbool().default(false).describe("Search its work again") }),
    response: { 200: RevokedKey, ...refusals },
  };
  app.delete("/keys/:name", { schema: revoke }, async ({ params, query }) => keys.revoke(params.name, query.redo));
};
