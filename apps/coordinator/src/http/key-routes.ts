import { IssuedKey, KeyFilter, KeyList, KeyView, NewKey, RevokedKey } from "@mfleet/protocol";
import { z } from "zod";
import { ListingQuery, sendListing } from "./listing.ts";
import { type Routes, refusals } from "./route-parts.ts";

const tags = ["access"];
const ByName = z.object({ name: z.string() });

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

  const release = {
    tags,
    summary: "Let a quarantined key's workers work again",
    params: ByName,
    response: { 200: KeyView, ...refusals },
  };
  app.post("/keys/:name/release", { schema: release }, async ({ params }) => keys.release(params.name));

  const revoke = {
    tags,
    summary: "Revoke a key, on its open connections too",
    params: ByName,
    querystring: z.strictObject({ redo: z.stringbool().default(false).describe("Search its work again") }),
    response: { 200: RevokedKey, ...refusals },
  };
  app.delete("/keys/:name", { schema: revoke }, async ({ params, query }) => keys.revoke(params.name, query.redo));
};
