import { Overview, RatePoint, RevocableWork, WorkerFilter, WorkerList, WorkerView } from "@mfleet/protocol";
import { z } from "zod";
import { ListingQuery, sendListing } from "./listing.ts";
import { forViewer, sharedOverview } from "./overview.ts";
import { isViewer } from "./roles.ts";
import { ById, type Routes, refusals } from "./route-parts.ts";

const tags = ["fleet"];

const ORDERS = [
  ["quarantine", "Give a worker no more work, and search again what it covered since it was last known good"],
  ["release", "Let a quarantined worker work again"],
  ["pause", "Let a worker finish its units, and give it no more"],
  ["resume", "Give a paused worker work again"],
  ["forget", "Take a worker that has stopped off the list. Its work stands."],
] as const;

export const fleetRoutes: Routes = async (app, { coordinator }) => {
  const latest = sharedOverview(coordinator);
  const overview = { tags, summary: "The fleet, its searches and the latest factors", response: { 200: Overview } };
  app.get("/overview", { schema: overview }, async (request) => (isViewer(request) ? forViewer(latest()) : latest()));

  const rates = {
    tags,
    summary: "The fleet's GHz-days a day over time",
    querystring: z.strictObject({ minutes: z.coerce.number().int().min(1).max(10_080).default(180) }),
    response: { 200: z.object({ points: z.array(RatePoint) }), ...refusals },
  };
  app.get("/rates", { schema: rates }, async ({ query }) => ({
    points: coordinator.workers.rateHistory(query.minutes),
  }));

  const workers = {
    tags,
    summary: "List workers",
    querystring: ListingQuery.extend(WorkerFilter.shape),
    response: { 200: WorkerList, ...refusals },
  };
  app.get("/workers", { schema: workers }, async ({ query }, reply) => {
    const census = coordinator.workers.census();
    return sendListing(reply, "workers", { items: census.find(query), viewsOf: (ids) => census.views(ids) }, query);
  });

  const revocable = {
    tags,
    summary: "What a quarantine of a worker would take back now",
    params: ById,
    response: { 200: RevocableWork, ...refusals },
  };
  app.get("/workers/:id/stake", { schema: revocable }, async ({ params }) =>
    coordinator.workers.revocableWork(params.id),
  );

  for (const [order, summary] of ORDERS) {
    const schema = { tags, summary, params: ById, response: { 200: WorkerView, ...refusals } };
    app.post(`/workers/:id/${order}`, { schema }, async ({ params }) => coordinator.workers[order](params.id));
  }
};
